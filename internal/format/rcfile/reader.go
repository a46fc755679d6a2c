package rcfile

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"ladle/internal/batch"
	"ladle/internal/format"
	"ladle/internal/format/container"
	"ladle/internal/format/textrow"
	"ladle/internal/writable"
)

type file struct {
	*container.File
	schema     batch.Schema
	width      int // the columns in the file, which may be more or fewer than the table's
	newDecoder func() textrow.FieldDecoder
}

// Open takes the declared columns by position. Those that the file lacks are NULL.
func (Format) Open(in format.Input, declared batch.Schema, layout format.Layout) (format.File, error) {
	if err := checkLayout(layout); err != nil {
		return nil, err
	}
	groups, err := container.Open(in)
	if err != nil {
		return nil, err
	}
	f := &file{File: groups, schema: declared}
	if f.width, err = strconv.Atoi(f.Metadata[columnCount]); f.Magic != "" && (!f.IsRCFile() || err != nil || f.width < 1) {
		return nil, f.Explain(errors.New("it is not an RCFile, or its header is damaged"))
	}
	if f.newDecoder, err = f.decoders(layout); err != nil {
		return nil, err
	}
	return f, nil
}

func (f *file) decoders(layout format.Layout) (func() textrow.FieldDecoder, error) {
	if layout.SerDe == TextSerDe {
		dialect, err := textrow.NewLazy(layout.Properties, textrow.Fields)
		if err != nil {
			return nil, err
		}
		return dialect.FieldDecoder(f.schema)
	}
	zone, recorded := f.Metadata[Hive2Zone]
	if !recorded {
		zone = layout.Properties[Hive2Zone]
	}
	clock, err := newClock(zone)
	return func() textrow.FieldDecoder { return (&binaryDecoder{clock}).decodeField }, err
}

func (f *file) Schema() batch.Schema { return f.schema }

func (f *file) Read(part int, columns []int) (batch.Reader, error) {
	r := &reader{file: f, stream: f.Part(part), decode: f.newDecoder(), wanted: columns, stored: make([]*columnReader, len(f.schema))}
	for _, c := range columns {
		if c < f.width {
			r.stored[c] = new(columnReader)
		}
	}
	return r, nil
}

type reader struct {
	file   *file
	stream *container.Stream
	decode textrow.FieldDecoder
	wanted []int
	stored []*columnReader // by position; nil unless it is wanted and the file has it
	key    []byte
	left   int64 // rows in the group
}

type columnReader struct {
	data            []byte
	values, lengths writable.Cursor
	length, repeats int64
	current         []byte
}

func (c *columnReader) advance() {
	if c.repeats > 0 {
		c.repeats--
	} else if n := c.lengths.VInt(); n >= 0 {
		c.length = n
	} else {
		c.repeats = ^n - 1
	}
	c.current = c.values.Bytes(c.length)
}

func (c *columnReader) unfinished() bool {
	return c != nil && (c.repeats > 0 || len(c.values.Rest)+len(c.lengths.Rest) > 0)
}

func (r *reader) Read(b *batch.Batch) error {
	b.Reset()
	for size := 0; b.Rows < batch.MaxRows && size <= batch.MaxBytes && r.nextRow(); b.Rows++ {
		for i, position := range r.wanted {
			c := r.stored[position]
			if c == nil {
				b.Columns[i].AppendNull()
				continue
			}
			if err := r.decode(b.Columns[i], c.current); err != nil {
				return r.file.Explain(textrow.InColumn(r.file.schema[position].Name, err))
			}
			size += len(c.current) + 16
		}
	}
	if err := r.stream.Err(); err != nil || b.Rows > 0 {
		return err
	}
	return io.EOF
}

// nextRow reports whether there is one. If not, the stream knows whether that is an error.
func (r *reader) nextRow() bool {
	for r.left == 0 {
		if slices.ContainsFunc(r.stored, (*columnReader).unfinished) {
			r.stream.Fail(container.ErrDamaged)
		}
		if !r.stream.More() {
			return false
		}
		r.stream.Fail(r.readGroup())
		if r.stream.Err() != nil {
			r.left = 0
		}
	}
	r.left--
	for _, c := range r.stored {
		if c == nil {
			continue
		}
		if c.advance(); c.values.Failed || c.lengths.Failed {
			r.stream.Fail(container.ErrDamaged)
			return false
		}
	}
	return true
}

func (r *reader) readGroup() error {
	s := r.stream
	unclaimed, keySize, packedSize := s.Int(), s.Int(), s.Int()
	r.key = s.Buffer(r.key, packedSize)
	key, room := writable.Cursor{Rest: r.key}, int64(container.MaxBlock)
	r.left = key.VInt()
	for position := 0; position < r.file.width && !key.Failed; position++ {
		packedSize, size, lengths := key.VInt(), key.VInt(), key.Text()
		unclaimed -= packedSize
		if position >= len(r.stored) || r.stored[position] == nil {
			s.Skip(packedSize)
			continue
		}
		if room -= size; room < 0 {
			return container.ErrTooLarge
		}
		c := r.stored[position]
		data := s.Buffer(c.data, packedSize)
		if int64(len(data)) != size {
			return fmt.Errorf("%w: a column has %d bytes, not %d", container.ErrDamaged, len(data), size)
		}
		*c = columnReader{data: data, values: writable.Cursor{Rest: data}, lengths: writable.Cursor{Rest: lengths}}
	}
	if key.Failed || r.left < 0 || r.left > math.MaxInt32 || unclaimed != keySize {
		return container.ErrDamaged
	}
	return nil
}

func (r *reader) Close() error { return nil }
