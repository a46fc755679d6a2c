package rcfile

import (
	"errors"
	"io"
	"strconv"

	"ladle/internal/batch"
	"ladle/internal/format"
	"ladle/internal/format/container"
	"ladle/internal/format/lines"
	"ladle/internal/format/textrow"
	"ladle/internal/writable"
)

// A row group ends at Hive's size, or at a count that bounds a run of NULLs.
const (
	groupSize = 4 << 20
	groupRows = 1 << 20
)

type encoder interface {
	Fields(b *batch.Batch) ([]textrow.Cells, error)
}

type writer struct {
	encoder     encoder
	file        *container.Writer
	columns     []columnWriter
	rows, size  int
	key, values []byte
}

type columnWriter struct {
	data, lengths   []byte
	length, repeats int
}

// NewWriter starts a file.
func (Format) NewWriter(out io.Writer, schema batch.Schema, layout format.Layout) (format.Writer, error) {
	if err := checkLayout(layout); err != nil {
		return nil, err
	}
	if layout.Codec == format.Bzip2 {
		return nil, errors.New("an RCFile compressed with bzip2 shows no rows in Hive: use snappy, deflate or lz4")
	}
	if len(schema) == 0 {
		return nil, errors.New("an RCFile needs at least one column")
	}
	encoder, err := newEncoder(schema, layout)
	if err != nil {
		return nil, err
	}
	file, err := container.NewWriter(out, container.Header{
		Magic: container.RCMagic, Codec: layout.Codec,
		Metadata: map[string]string{columnCount: strconv.Itoa(len(schema)), Hive2Zone: layout.Properties[Hive2Zone]},
	})
	if err != nil {
		return nil, err
	}
	return &writer{encoder: encoder, file: file, columns: make([]columnWriter, len(schema))}, nil
}

func newEncoder(schema batch.Schema, layout format.Layout) (encoder, error) {
	if layout.SerDe == BinarySerDe {
		clock, err := newClock(layout.Properties[Hive2Zone])
		return &binaryEncoder{clock, make([]textrow.Cells, len(schema))}, err
	}
	dialect, err := textrow.NewLazy(layout.Properties, textrow.Fields)
	if err != nil {
		return nil, err
	}
	return dialect.Encoder(schema)
}

func (w *writer) Write(b *batch.Batch) error {
	fields, err := w.encoder.Fields(b)
	if err != nil {
		return err
	}
	for c, cells := range fields {
		w.size += len(cells.Data)
		w.columns[c].add(cells)
	}
	if w.size > lines.MaxRow {
		if err := textrow.CheckLengths(fields, b.Rows, 0); err != nil {
			return err
		}
	}
	if w.rows += b.Rows; w.size >= groupSize || w.rows >= groupRows {
		return w.flush()
	}
	return nil
}

// add writes a length once, and then the complement of the number of times that it repeats.
func (c *columnWriter) add(cells textrow.Cells) {
	c.data = append(c.data, cells.Data...)
	for i, end := range cells.Offsets[1:] {
		if length := end - cells.Offsets[i]; length == c.length && len(c.lengths) > 0 {
			c.repeats++
		} else {
			c.endRun()
			c.lengths, c.length = writable.AppendVInt(c.lengths, int64(length)), length
		}
	}
}

func (c *columnWriter) endRun() {
	if c.repeats > 0 {
		c.lengths, c.repeats = writable.AppendVInt(c.lengths, int64(^c.repeats)), 0
	}
}

func (w *writer) flush() error {
	if w.size > container.MaxBlock {
		return container.ErrTooLarge
	}
	w.key, w.values = writable.AppendVInt(w.key[:0], int64(w.rows)), w.values[:0]
	for i := range w.columns {
		c := &w.columns[i]
		packed, err := w.file.Compress(c.data)
		if err != nil {
			return err
		}
		c.endRun()
		w.values = append(w.values, packed...)
		w.key = writable.AppendVInt(writable.AppendVInt(w.key, int64(len(packed))), int64(len(c.data)))
		w.key = writable.AppendText(w.key, c.lengths)
		c.data, c.lengths = c.data[:0], c.lengths[:0]
	}
	packedKey, err := w.file.Compress(w.key)
	if err != nil {
		return err
	}
	w.rows, w.size = 0, 0
	w.file.Sync()
	w.file.Ints(len(w.key)+len(w.values), len(w.key), len(packedKey))
	w.file.Pending = append(append(w.file.Pending, packedKey...), w.values...)
	return w.file.Flush()
}

func (w *writer) Close() error {
	if w.rows > 0 {
		return w.flush()
	}
	return w.file.Flush()
}
