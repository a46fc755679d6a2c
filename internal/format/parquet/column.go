package parquet

import (
	"io"
	"math/bits"
	"slices"

	pq "github.com/parquet-go/parquet-go/format"

	"ladle/internal/batch"
	"ladle/internal/format/dictionary"
)

const (
	// These two are parquet-java's.
	maxPageEntries    = 20_000
	maxDictionarySize = 1 << 20

	// retryAfter is how many row groups go without a dictionary after one did not pay.
	retryAfter = 7
)

// A column builds the chunks of one leaf of the schema.
type column struct {
	place
	physical pq.Type
	form     form

	// The open page has ids while the dictionary is in use, and plain bytes after that.
	defs, reps []byte
	ids        []int32
	plain      []byte
	values     int
	plainSize  int // of the values behind ids

	dictionary dictionary.Dictionary
	numbering  bool // the dictionary is in use
	resting    int  // row groups until it is tried again

	chunk chunk
}

// A chunk is what a column has finished of the current row group.
type chunk struct {
	dictionary, data     pages
	numbered, unnumbered int32 // data pages with and without the dictionary
	entries, nulls       int64
	bounds               bounds
}

// start begins a row group.
func (c *column) start(numbering bool) {
	c.chunk = chunk{dictionary: c.chunk.dictionary.emptied(), data: c.chunk.data.emptied()}
	c.numbering = numbering && c.physical != pq.Boolean && c.resting == 0
	c.resting = max(0, c.resting-1)
}

// write adds the rows of v, the top level of the column.
func (c *column) write(p *pager, v *batch.Vector, rows int) error {
	values, bad := c.form.load(c.leafOf(v), &p.values)
	if bad != nil {
		bad.Row = rowOf(v, c.route[1:], bad.Row)
	} else {
		bad = c.addLevels(v, rows)
	}
	if bad != nil {
		bad.Column = c.route[0]
		return bad
	}
	c.values += values.len()
	if c.numbering {
		c.number(values)
		if c.form.plainSize(c.entries()) > maxDictionarySize {
			return c.stopNumbering(p)
		}
	} else {
		c.chunk.bounds.observe(c.form, values)
		c.plain = c.form.appendPlain(c.plain, values)
	}
	if len(c.defs) >= maxPageEntries || c.pageSize() >= p.pageSize {
		return c.endPage(p)
	}
	return nil
}

func (c *column) number(v values) {
	start := len(c.ids)
	c.ids = slices.Grow(c.ids, v.len())[:start+v.len()]
	if c.form.inWords() {
		c.dictionary.NumberWords(c.ids[start:], v.words)
	} else {
		c.dictionary.NumberBytes(c.ids[start:], v.offsets, v.data)
	}
	c.plainSize += c.form.plainSize(v)
}

func (c *column) entries() (v values) {
	v.words, v.offsets, v.data = c.dictionary.Entries()
	return v
}

func (c *column) idWidth() int { return bits.Len(uint(max(c.dictionary.Len()-1, 1))) }

func (c *column) pageSize() int { return len(c.defs) + len(c.reps) + 4*len(c.ids) + len(c.plain) }

// pending is roughly what the column would add to the row group if that ended now.
func (c *column) pending() int { return c.pageSize() + c.form.plainSize(c.entries()) }

// held is the memory that the column takes, apart from finished pages.
func (c *column) held() int {
	return cap(c.defs) + cap(c.reps) + 4*cap(c.ids) + cap(c.plain) + c.dictionary.Held()
}

// shrink gives memory back until the column holds no more than limit.
func (c *column) shrink(p *pager, limit int) (err error) {
	if c.held() <= limit {
		return nil
	}
	if c.dictionary.Held() > limit/2 {
		err = c.stopNumbering(p)
		c.dictionary = dictionary.Dictionary{}
	}
	if err == nil && c.held() > limit {
		err = c.endPage(p)
		c.defs, c.reps, c.ids, c.plain = nil, nil, nil, nil
	}
	return err
}

// endPage compresses the open page. The first with values decides whether the dictionary pays.
func (c *column) endPage(p *pager) error {
	if len(c.defs) == 0 {
		return nil
	}
	if c.numbering && c.chunk.numbered == 0 && c.values > 0 &&
		c.form.plainSize(c.entries())+len(c.ids)*c.idWidth()/8 >= c.plainSize {
		c.abandonDictionary()
	}
	header := pq.DataPageHeader{
		NumValues: int32(len(c.defs)), Encoding: pq.Plain, DefinitionLevelEncoding: pq.RLE, RepetitionLevelEncoding: pq.RLE,
		Statistics: pq.Statistics{NullCount: int64(len(c.defs) - c.values)},
	}
	// The quick kind misses the short runs of zeros that pad decimals, and leaves them a quarter larger.
	p.begin(c.physical == pq.FixedLenByteArray && len(c.ids) == 0)
	p.addLevels(c.reps, c.rep)
	p.addLevels(c.defs, c.def)
	switch {
	case len(c.ids) > 0:
		header.Encoding = plainDictionary
		p.addIDs(c.ids, c.idWidth())
		c.chunk.numbered++
	case c.physical == pq.Boolean:
		p.page = appendBits(p.page, c.plain)
		c.chunk.unnumbered++
	default:
		p.page = append(p.page, c.plain...)
		c.chunk.unnumbered++
	}
	c.chunk.entries += int64(len(c.defs))
	c.chunk.nulls += header.Statistics.NullCount
	c.defs, c.reps, c.ids, c.plain, c.values, c.plainSize = c.defs[:0], c.reps[:0], c.ids[:0], c.plain[:0], 0, 0
	return p.endDataPage(&c.chunk.data, header)
}

// abandonDictionary turns the open page, the only one to use the dictionary, into plain values.
func (c *column) abandonDictionary() {
	entries := c.entries()
	c.chunk.bounds.observe(c.form, entries)
	for _, id := range c.ids {
		c.plain = c.form.appendPlain(c.plain, entries.at(int(id)))
	}
	c.dictionary, c.ids, c.numbering, c.resting = dictionary.Dictionary{}, nil, false, retryAfter
}

// stopNumbering finishes the dictionary. Later pages of the chunk are plain.
func (c *column) stopNumbering(p *pager) error {
	if !c.numbering {
		return nil
	}
	if err := c.endPage(p); err != nil {
		return err
	}
	c.numbering = false
	entries := c.entries()
	if entries.len() == 0 {
		return nil
	}
	c.chunk.bounds.observe(c.form, entries)
	p.begin(false)
	p.page = c.form.appendPlain(p.page, entries)
	c.dictionary.Reset()
	return p.endDictionaryPage(&c.chunk.dictionary, entries.len())
}

// flush writes the chunk, which starts at offset in the file.
func (c *column) flush(p *pager, out io.Writer, offset int64) (pq.ColumnChunk, error) {
	if err := c.stopNumbering(p); err != nil {
		return pq.ColumnChunk{}, err
	}
	if err := c.endPage(p); err != nil {
		return pq.ColumnChunk{}, err
	}
	for _, piece := range slices.Concat(c.chunk.dictionary.pieces, c.chunk.data.pieces) {
		if _, err := out.Write(piece); err != nil {
			return pq.ColumnChunk{}, err
		}
	}
	return pq.ColumnChunk{MetaData: c.describe(p.codec, offset)}, nil
}

func (c *column) describe(codec pq.CompressionCodec, offset int64) pq.ColumnMetaData {
	k := &c.chunk
	m := pq.ColumnMetaData{
		Type: c.physical, PathInSchema: c.path, Codec: codec, NumValues: k.entries,
		TotalUncompressedSize: k.dictionary.expanded + k.data.expanded,
		TotalCompressedSize:   k.dictionary.stored + k.data.stored,
		DataPageOffset:        offset + k.dictionary.stored,
		Statistics:            k.bounds.statistics(c.form),
		Encoding:              []pq.Encoding{pq.RLE},
	}
	m.Statistics.NullCount = k.nulls
	// Readers filter by the dictionary alone when these show no plain page.
	if k.numbered > 0 {
		m.DictionaryPageOffset = offset
		m.Encoding = append(m.Encoding, plainDictionary)
		m.EncodingStats = append(m.EncodingStats,
			pq.PageEncodingStats{PageType: pq.DictionaryPage, Encoding: plainDictionary, Count: 1},
			pq.PageEncodingStats{PageType: pq.DataPage, Encoding: plainDictionary, Count: k.numbered})
	}
	if k.unnumbered > 0 {
		m.Encoding = append(m.Encoding, pq.Plain)
		m.EncodingStats = append(m.EncodingStats, pq.PageEncodingStats{PageType: pq.DataPage, Encoding: pq.Plain, Count: k.unnumbered})
	}
	return m
}
