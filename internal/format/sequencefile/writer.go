// Package sequencefile writes and reads Hadoop SequenceFiles whose values are rows of delimited text.
package sequencefile

import (
	"encoding/binary"
	"io"

	"ladle/internal/batch"
	"ladle/internal/format"
	"ladle/internal/format/container"
	"ladle/internal/format/lines"
	"ladle/internal/format/textrow"
	"ladle/internal/writable"
)

const (
	longWritable  = "org.apache.hadoop.io.LongWritable"
	bytesWritable = "org.apache.hadoop.io.BytesWritable"
	textWritable  = "org.apache.hadoop.io.Text"
)

// blockSize is how much is gathered between sync marks, as in Hadoop.
const blockSize = 1 << 20

// Format is the SequenceFile. The key is the row's number in a plain file, and
// empty in a Hive table. Its writers are format.Marked, as those of text are.
type Format struct{}

// Extension is empty, since the header names the codec.
func (Format) Extension(format.Layout) string { return "" }

// The four buffers of a compressed block.
const (
	keyLengths = iota
	keys
	valueLengths
	values
	buffers
)

type writer struct {
	*textrow.Encoder
	file    *container.Writer
	number  uint64
	block   [buffers][]byte
	records int64 // in the block
}

// NewWriter starts a file, compressed in blocks if there is a codec.
func (Format) NewWriter(out io.Writer, schema batch.Schema, layout format.Layout) (format.Writer, error) {
	dialect, err := textrow.For(layout, textrow.Records)
	if err != nil {
		return nil, err
	}
	w := new(writer)
	if w.Encoder, err = dialect.Encoder(schema); err != nil {
		return nil, err
	}
	header := container.Header{Magic: container.SequenceMagic, Key: longWritable, Value: textWritable, Codec: layout.Codec}
	header.Blocks = header.Compressed()
	if layout.SerDe != "" {
		if err := lines.RefuseMargins(layout.Properties); err != nil {
			return nil, err
		}
		header.Key = bytesWritable
	}
	if w.file, err = container.NewWriter(out, header); err != nil {
		return nil, err
	}
	return w, nil
}

func (w *writer) Write(b *batch.Batch) error {
	rows, err := w.Rows(b)
	for i := 0; i < b.Rows && err == nil; i++ {
		if w.add(rows.At(i)); len(w.file.Pending)+len(w.block[values])+len(w.block[keys]) >= blockSize {
			if err = w.flush(); !w.file.Blocks {
				w.file.Sync()
			}
		}
	}
	return err
}

func (w *writer) add(row []byte) {
	var number [8]byte
	var length [9]byte
	key, prefix := number[:4], writable.AppendVInt(length[:0], int64(len(row)))
	if w.file.Key == longWritable {
		key = binary.BigEndian.AppendUint64(number[:0], w.number)
		w.number++
	}
	if !w.file.Blocks {
		w.file.Ints(len(key)+len(prefix)+len(row), len(key))
		w.file.Pending = append(append(append(w.file.Pending, key...), prefix...), row...)
		return
	}
	w.block[keyLengths] = writable.AppendVInt(w.block[keyLengths], int64(len(key)))
	w.block[keys] = append(w.block[keys], key...)
	w.block[valueLengths] = writable.AppendVInt(w.block[valueLengths], int64(len(prefix)+len(row)))
	w.block[values] = append(append(w.block[values], prefix...), row...)
	w.records++
}

func (w *writer) flush() error {
	if w.records > 0 {
		w.file.Sync()
		w.file.Pending, w.records = writable.AppendVInt(w.file.Pending, w.records), 0
		for i, plain := range w.block {
			packed, err := w.file.Compress(plain)
			if err != nil {
				return err
			}
			w.file.Pending, w.block[i] = writable.AppendText(w.file.Pending, packed), plain[:0]
		}
	}
	return w.file.Flush()
}

func (w *writer) Close() error { return w.flush() }
