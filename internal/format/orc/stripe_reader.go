package orc

import (
	"bufio"
	"bytes"
	"fmt"
	"io"

	"ladle/internal/batch"
	"ladle/internal/format/orc/chunk"
)

const (
	// readAhead is shared among the streams of a stripe, each taking at most maxWindow.
	readAhead = 16 << 20
	maxWindow = 1 << 20
	minWindow = 4 << 10
	// maxBatchBytes bounds what damaged or absurd lengths can make one batch hold.
	maxBatchBytes = 1 << 30
)

var errTooLarge = fmt.Errorf("a row or dictionary claims more than %d GiB", maxBatchBytes>>30)

// A storedColumn is what a stripe holds for one column.
type storedColumn struct {
	wanted         bool
	encoding       uint64
	dictionarySize uint64
	streams        [secondaryStream + 1]*chunk.Reader // by kind
}

// stream returns an empty stream for one that the writer left out.
func (c *storedColumn) stream(kind int) *chunk.Reader {
	if c.streams[kind] == nil {
		return &chunk.Reader{}
	}
	return c.streams[kind]
}

// An extent is where a stream lies in the file.
type extent struct {
	column, kind   uint64
	offset, length int64
}

type stripeReader struct {
	file     *file
	part     int
	stored   []storedColumn // by id
	zoneName string

	rows    int64 // still to read
	names   []string
	present *intReader // of the rows themselves; hardly ever there
	columns []*columnReader
	slots   int   // the vectors that a row has a place in
	sizes   []int // of the next rows
	room    int   // bytes that the batch may still take
}

// Read opens one stripe, and fetches only the streams of the listed columns.
func (f *file) Read(part int, columns []int) (batch.Reader, error) {
	r := &stripeReader{file: f, part: part, rows: f.stripes[part].rows, stored: make([]storedColumn, countColumns(f.root))}
	if err := r.open(columns); err != nil {
		return nil, r.explain(err)
	}
	return r, nil
}

func (r *stripeReader) explain(err error) error {
	return r.file.explain(fmt.Errorf("stripe %d: %w", r.part+1, err))
}

func (r *stripeReader) open(columns []int) error {
	if len(columns) == 0 || r.rows == 0 {
		return nil
	}
	schema := r.file.schema
	firstIDs := make([]int, len(schema)+1)
	if r.file.root.Kind == batch.Struct {
		firstIDs[0], r.stored[0].wanted = 1, true
	}
	for i, f := range schema {
		firstIDs[i+1] = firstIDs[i] + countColumns(f.Type)
	}
	for _, c := range columns {
		for id := firstIDs[c]; id < firstIDs[c+1]; id++ {
			r.stored[id].wanted = true
			r.slots++
		}
	}
	extents, err := r.readFooter()
	if err == nil {
		err = r.openStreams(extents)
	}
	if err != nil {
		return err
	}
	if firstIDs[0] > 0 {
		r.present = newPresence(&r.stored[0])
	}
	r.room = maxBatchBytes
	opened := map[int]*columnReader{}
	for _, c := range columns {
		if opened[c] != nil {
			return fmt.Errorf("column %q is asked for twice", schema[c].Name)
		}
		if opened[c], err = r.newColumn(schema[c].Type, firstIDs[c]); err != nil {
			return fmt.Errorf("column %q: %w", schema[c].Name, err)
		}
		r.columns, r.names = append(r.columns, opened[c]), append(r.names, schema[c].Name)
	}
	return nil
}

// readFooter fills r.stored, and returns the streams that are wanted.
func (r *stripeReader) readFooter() (extents []extent, err error) {
	s := r.file.stripes[r.part]
	footer, err := r.file.readAt(s.footerOffset, s.footerLength)
	if err == nil {
		footer, err = r.file.expand(footer)
	}
	if err != nil {
		return nil, err
	}
	offset, encodings := s.offset, 0
	err = message(footer).each(func(f field) error {
		if f.id == stripeFooterZone {
			r.zoneName = string(f.bytes)
		}
		if f.id != stripeFooterStreams && f.id != stripeFooterEncodings {
			return nil
		}
		n, err := f.bytes.numbers()
		if f.id == stripeFooterEncodings {
			if encodings < len(r.stored) {
				r.stored[encodings].encoding, r.stored[encodings].dictionarySize = n[encodingKind], n[encodingDictionarySize]
			}
			encodings++
			return err
		}
		e := extent{column: n[streamColumn], kind: n[streamKind], offset: offset, length: int64(n[streamLength])}
		if err != nil || n[streamLength] > uint64(s.footerOffset-offset) || len(extents) > len(r.stored)*rowIndexStream {
			return errMalformed
		}
		if offset += e.length; e.length > 0 && e.kind <= secondaryStream && e.column < uint64(len(r.stored)) && r.stored[e.column].wanted {
			extents = append(extents, e)
		}
		return nil
	})
	if err == nil && encodings < len(r.stored) {
		err = errMalformed
	}
	return extents, err
}

// openStreams reads small neighbours in one request, and large streams a window at a time.
func (r *stripeReader) openStreams(extents []extent) error {
	f := r.file
	window := int64(max(minWindow, min(maxWindow, readAhead/max(1, len(extents)))))
	open := func(e extent, source io.Reader) {
		r.stored[e.column].streams[e.kind] = chunk.NewReader(source, e.length, f.codec, f.chunkSize)
	}
	for len(extents) > 0 {
		first := extents[0]
		if first.length > window {
			open(first, bufio.NewReaderSize(io.NewSectionReader(f.in, first.offset, first.length), int(window)))
			extents = extents[1:]
			continue
		}
		n, end := 0, first.offset
		for ; n < len(extents) && extents[n].offset == end && extents[n].length <= window; n++ {
			end += extents[n].length
		}
		data, err := f.readAt(first.offset, end-first.offset)
		if err != nil {
			return err
		}
		for _, e := range extents[:n] {
			open(e, bytes.NewReader(data[e.offset-first.offset:]))
		}
		extents = extents[n:]
	}
	return nil
}

func (r *stripeReader) Read(b *batch.Batch) error {
	b.Reset()
	if r.rows == 0 {
		return io.EOF
	}
	n := r.nextBatchRows()
	r.room = maxBatchBytes
	err := eachRun(r.present, n, func(n int) error {
		for i, c := range r.columns {
			if err := c.read(b.Columns[i], n); err != nil {
				return fmt.Errorf("column %q: %w", r.names[i], err)
			}
		}
		return nil
	}, func() {
		for _, v := range b.Columns {
			v.AppendNull()
		}
	})
	if err != nil {
		return r.explain(err)
	}
	b.Rows, r.rows = n, r.rows-int64(n)
	return nil
}

// nextBatchRows looks ahead at the lengths of values, to end the batch near batch.MaxBytes.
func (r *stripeReader) nextBatchRows() int {
	const slotSize = 8
	fixed := slotSize * max(1, r.slots)
	sizes := sized(&r.sizes, int(min(r.rows, batch.MaxRows, int64(batch.MaxBytes/fixed+1))))
	clear(sizes)
	for _, c := range r.columns {
		c.weigh(sizes)
	}
	total := 0
	for i, size := range sizes {
		if total += fixed + size; total > batch.MaxBytes {
			return i + 1
		}
	}
	return len(sizes)
}

// spend counts items of the given size toward the batch, before they are allocated.
func (r *stripeReader) spend(items int64, size int) error {
	if uint64(items) > maxBatchBytes || int(items)*size > r.room {
		return errTooLarge
	}
	r.room -= int(items) * size
	return nil
}

func (r *stripeReader) Close() error {
	r.rows, r.stored, r.columns = 0, nil, nil
	return nil
}
