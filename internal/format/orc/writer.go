package orc

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"ladle/internal/batch"
	"ladle/internal/format"
	"ladle/internal/format/orc/chunk"
)

const (
	// writerID is no other writer's, so readers apply none of their workarounds.
	// All but the Java writer count their versions from six.
	writerID      = 76
	writerVersion = 6

	// maxStripeStats keeps memory from growing with the file. It takes gigabytes of a very wide table to reach.
	maxStripeStats = 8 << 20
)

type writer struct {
	options
	schema batch.Schema
	sink   io.Writer
	out    *bufio.Writer // keeps the first error until Flush
	offset int

	envelope *Envelope // nil for a plain file

	*workspace
	root    *columnWriter
	row     batch.Vector    // the batch as a struct
	columns []*columnWriter // by id

	rows, rowsInStripe, rowsInGroup int

	stripes       message // the footer's entries
	stripeStats   message // the file's metadata section
	noStripeStats bool
	fileStats     []*statistics // by column id
}

// NewWriter starts an ORC file. It writes nothing before the first stripe is full.
func (Format) NewWriter(out io.Writer, schema batch.Schema, layout format.Layout) (format.Writer, error) {
	return newWriter(out, schema, layout, nil)
}

func newWriter(out io.Writer, schema batch.Schema, layout format.Layout, envelope *Envelope) (format.Writer, error) {
	o, err := parseOptions(layout)
	if err != nil {
		return nil, err
	}
	if err := checkType(rowType(schema), 0); err != nil {
		return nil, err
	}
	w := &writer{options: o, schema: schema, sink: out, envelope: envelope}
	columns := countColumns(w.rootType())
	if columns > maxColumns {
		return nil, fmt.Errorf("the table has %d columns, nested ones included, and an ORC file takes at most %d", columns, maxColumns)
	}
	w.chunkSize = fitChunkSize(o.chunkSize, columns)
	if !w.borrowColumns() {
		w.buildColumns()
	}
	for _, c := range w.columns {
		w.fileStats = append(w.fileStats, &statistics{of: c.group.of})
	}
	return w, nil
}

func rowType(schema batch.Schema) batch.Type { return batch.Type{Kind: batch.Struct, Fields: schema} }

// fitChunkSize shrinks the chunks of a wide table, since a writer or reader holds
// one for each stream, and there are about two streams to a column.
func fitChunkSize(size, columns int) int {
	for size > 4<<10 && 2*columns*size > defaultStripeSize/2 {
		size /= 2
	}
	return size
}

func (w *writer) buildColumns() {
	w.workspace = &workspace{arena: chunk.Arena{Codec: w.codec, Thorough: w.thorough, Size: w.chunkSize}}
	w.columns = nil
	w.root = w.newColumn(w.rootType(), w.threshold)
}

// thresholdFor gives the dictionary threshold of a top-level column.
func (w *writer) thresholdFor(name string) float64 {
	if slices.Contains(w.direct, strings.ToLower(name)) {
		return 0
	}
	return w.threshold
}

func (w *writer) Write(b *batch.Batch) error {
	if zone := w.zone.suiting(b); zone != w.zone {
		if err := w.flushStripe(); err != nil {
			return err
		}
		w.zone = zone
	}
	w.row.Children = b.Columns
	defer func() { w.row.Children = nil }()
	for from, to := 0, 0; from < b.Rows; from = to {
		to = min(b.Rows, from+batch.MaxRows, from+w.stripeRows-w.rowsInStripe)
		if w.stride > 0 {
			to = min(to, from+w.stride-w.rowsInGroup)
			if w.rowsInGroup == 0 {
				w.startGroup()
			}
		}
		if !w.root.write(&w.row, from, to) {
			return w.findUnfit(w.opened(b))
		}
		w.rowsInStripe += to - from
		if w.rowsInGroup += to - from; w.rowsInGroup == w.stride {
			w.endGroup()
		}
		if w.rowsInStripe == w.stripeRows || w.held() >= w.stripeSize {
			if err := w.flushStripe(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *writer) startGroup() {
	for _, c := range w.columns {
		c.startGroup()
	}
}

func (w *writer) endGroup() {
	for _, c := range w.columns {
		c.endGroup(w.stride > 0)
	}
	w.rowsInGroup = 0
}

// start writes the file's header, once.
func (w *writer) start() {
	if w.out == nil {
		w.out = outputBuffers.Get().(*bufio.Writer)
		w.out.Reset(w.sink)
		w.offset, _ = w.out.WriteString(magic)
	}
}

func (w *writer) flushStripe() error {
	if w.rowsInStripe == 0 {
		return nil
	}
	w.start()
	if w.rowsInGroup > 0 {
		w.endGroup()
	}
	start := w.offset
	indexLength, footer := w.writeStreams()
	dataLength := w.offset - start - indexLength
	footerLength := w.writeMessage(footer.bytes(stripeFooterZone, []byte(w.zone.name())))
	w.stripes = w.stripes.nest(footerStripes, func(m message) message {
		return m.count(stripeOffset, start).count(stripeIndexLength, indexLength).count(stripeDataLength, dataLength).
			count(stripeFooterLength, footerLength).count(stripeRows, w.rowsInStripe)
	})
	w.recordStatistics()
	for _, c := range w.columns {
		c.reset()
	}
	w.rows, w.rowsInStripe = w.rows+w.rowsInStripe, 0
	if w.envelope != nil {
		w.envelope.StripeEnded(int64(w.rows))
	}
	w.arena.Release()
	if zone := w.zone; w.held() > w.stripeSize*3/4 { // the buffers kept for reuse would crowd out the rows
		w.buildColumns()
		w.zone = zone
	}
	return w.out.Flush()
}

// recordStatistics keeps a stripe's for the end of the file. Hive fails to merge
// a file where a stripe lacks a column's bounds, yet passes over one that has no
// statistics for its stripes, so it is all or none. Row groups keep theirs.
func (w *writer) recordStatistics() {
	const metadataStripes, stripeColumns = 1, 1
	w.stripeStats = w.stripeStats.nest(metadataStripes, func(m message) message {
		for id, c := range w.columns {
			m = m.nest(stripeColumns, func(m message) message { return c.stripe.append(m, ofStripe) })
			w.fileStats[id].merge(&c.stripe)
			_, _, bounded := c.stripe.textBounds(ofStripe)
			w.noStripeStats = w.noStripeStats || !bounded
		}
		return m
	})
	if w.noStripeStats = w.noStripeStats || len(w.stripeStats) > maxStripeStats; w.noStripeStats {
		w.stripeStats = nil
	}
}

// writeStreams writes a stripe's indexes and then its data, and lists them in its footer.
func (w *writer) writeStreams() (indexLength int, footer message) {
	list := func(id, kind, length int) {
		footer = footer.nest(stripeFooterStreams, func(m message) message {
			return m.count(streamKind, kind).count(streamColumn, id).count(streamLength, length)
		})
	}
	for id, c := range w.columns {
		c.finish()
		if w.stride > 0 {
			w.bytes = c.appendIndex(w.bytes[:0])
			length := w.writeMessage(w.bytes)
			list(id, rowIndexStream, length)
			indexLength += length
		}
		if c.bloom != nil {
			length := w.writeMessage(c.bloom.finish())
			list(id, bloomStream, length)
			indexLength += length
		}
	}
	for id, c := range w.columns {
		for _, s := range c.streams {
			length := s.Flush(w.out)
			list(id, s.kind, length)
			w.offset += length
		}
	}
	for _, c := range w.columns {
		footer = footer.nest(stripeFooterEncodings, c.appendEncoding)
	}
	return indexLength, footer
}

// writeMessage writes m compressed, and returns its stored length.
func (w *writer) writeMessage(m message) int {
	length := w.arena.WriteStream(w.out, m)
	w.offset += length
	return length
}

func (w *writer) Close() error {
	if w.root == nil {
		return errors.New("the ORC file is already closed")
	}
	if err := w.flushStripe(); err != nil {
		return err
	}
	w.start()
	footer := message{}.count(footerHeaderLength, len(magic)).count(footerContentLength, w.offset)
	footer = appendTypes(append(footer, w.stripes...), w.rootType(), 0).count(footerRows, w.rows)
	for _, s := range w.fileStats {
		footer = footer.nest(footerStatistics, func(m message) message { return s.append(m, ofFile) })
	}
	footer = w.envelope.appendMetadata(footer).count(footerStride, w.stride).count(footerWriter, writerID).
		count(footerCalendar, prolepticCalendar).bytes(footerSoftware, []byte("Ladle"))
	metadataLength := w.writeMessage(w.stripeStats)
	postscript := message{}.count(postscriptFooterLength, w.writeMessage(footer)).
		uint(postscriptCodec, uint64(w.codec)).count(postscriptChunkSize, w.chunkSize).packed(postscriptVersion, 0, 12).
		count(postscriptMetadataLength, metadataLength).count(postscriptWriterVersion, writerVersion).
		bytes(postscriptMagic, []byte(magic))
	_, _ = w.out.Write(append(postscript, byte(len(postscript))))
	err := w.out.Flush()
	w.recycle()
	return err
}
