package sequencefile

import (
	"errors"
	"fmt"
	"io"

	"ladle/internal/batch"
	"ladle/internal/format"
	"ladle/internal/format/container"
	"ladle/internal/format/lines"
	"ladle/internal/format/textrow"
	"ladle/internal/writable"
)

type file struct {
	*container.File
	schema  batch.Schema
	decoder func(columns []int) lines.Decoder
}

// Open takes any key, and any of Hadoop's three kinds of compression. With no
// declared schema, the columns are the strings _c0, _c1... of the first row.
func (Format) Open(in format.Input, declared batch.Schema, layout format.Layout) (format.File, error) {
	dialect, err := textrow.For(layout, textrow.Records)
	if err == nil {
		err = lines.RefuseMargins(layout.Properties)
	}
	if err != nil {
		return nil, err
	}
	records, err := container.Open(in)
	if err != nil {
		return nil, err
	}
	if err := checkValues(records); err != nil {
		return nil, records.Explain(err)
	}
	if len(declared) == 0 {
		declared, err = textrow.Guess(dialect, func(decoder func([]int) lines.Decoder) (format.File, error) {
			return &file{File: records, decoder: decoder}, nil
		})
		if err != nil {
			return nil, err
		}
	}
	decoder, err := dialect.Decoder(declared)
	if err != nil {
		return nil, err
	}
	return &file{records, declared, decoder}, nil
}

func checkValues(f *container.File) error {
	switch {
	case f.IsRCFile():
		return errors.New("it is an RCFile, which can be read only through its Hive table")
	case f.Magic != "" && f.Value != textWritable && f.Value != bytesWritable:
		return fmt.Errorf("its values are of the Java class %.200q, which only that class can read (Sqoop generates one for each table): "+
			"import the data again, or convert it with Sqoop", f.Value)
	}
	return nil
}

func (f *file) Schema() batch.Schema { return f.schema }

func (f *file) Read(part int, columns []int) (batch.Reader, error) {
	return &reader{file: f, stream: f.Part(part), part: part, decode: f.decoder(columns)}, nil
}

type reader struct {
	file   *file
	stream *container.Stream
	decode lines.Decoder
	part   int
	number int // of the latest record in the part

	lengthData, valueData []byte
	lengths, values       writable.Cursor
	left                  int64 // records in the block
}

func (r *reader) Read(b *batch.Batch) error {
	b.Reset()
	for size := 0; b.Rows < batch.MaxRows && size <= batch.MaxBytes; {
		row, ok := r.next()
		if !ok {
			break
		}
		if err := r.decode(row, b); err != nil {
			return r.file.Explain(fmt.Errorf("record %d: %w", r.recordsBefore()+r.number, err))
		}
		if b.Rows > 0 {
			size += len(row) + 16*len(b.Columns)
		}
	}
	if err := r.stream.Err(); err != nil || b.Rows > 0 {
		return err
	}
	return io.EOF
}

// recordsBefore counts the records of the earlier parts. Only an error needs that.
func (r *reader) recordsBefore() (n int) {
	for part := range r.part {
		earlier := reader{file: r.file, stream: r.file.Part(part)}
		for ok := true; ok; {
			_, ok = earlier.next()
		}
		n += earlier.number
	}
	return n
}

// next returns the text of the next record. If there is none, the stream knows whether that is an error.
func (r *reader) next() (row []byte, ok bool) {
	var value writable.Cursor
	if r.file.Blocks {
		value.Rest, ok = r.nextInBlock()
	} else {
		value.Rest, ok = r.nextRecord()
	}
	if !ok {
		return nil, false
	}
	if r.file.Value == bytesWritable {
		row = value.Bytes(value.Int(4))
	} else {
		row = value.Text()
	}
	if value.Failed || len(value.Rest) > 0 {
		r.stream.Fail(container.ErrDamaged)
	}
	r.number++
	return row, r.stream.Err() == nil
}

func (r *reader) nextRecord() ([]byte, bool) {
	s := r.stream
	if !s.More() {
		return nil, false
	}
	length, keyLength := s.Int(), s.Int()
	s.Skip(keyLength)
	r.valueData = s.Buffer(r.valueData, length-keyLength)
	return r.valueData, true
}

func (r *reader) nextInBlock() ([]byte, bool) {
	for s := r.stream; r.left == 0; {
		if len(r.lengths.Rest)+len(r.values.Rest) > 0 {
			s.Fail(container.ErrDamaged)
		}
		if !s.More() {
			return nil, false
		}
		r.left = s.VInt()
		s.Skip(s.VInt()) // the lengths of the keys
		s.Skip(s.VInt()) // the keys
		r.lengthData = s.Buffer(r.lengthData, s.VInt())
		r.valueData = s.Buffer(r.valueData, s.VInt())
		r.lengths, r.values = writable.Cursor{Rest: r.lengthData}, writable.Cursor{Rest: r.valueData}
	}
	r.left--
	return r.values.Bytes(r.lengths.VInt()), true
}

func (r *reader) Close() error { return nil }
