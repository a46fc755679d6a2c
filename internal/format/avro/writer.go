package avro

import (
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"slices"

	"ladle/internal/batch"
	"ladle/internal/format"
	"ladle/internal/format/block"
	"ladle/internal/format/calendar"
)

// blockSize is where a block ends, as in Java. Snappy is fastest below 64 KiB.
const blockSize = 64_000

type writer struct {
	out      io.Writer
	codec    format.Codec
	sync     [syncSize]byte
	encoders []encoder

	rows         int64
	block, small []byte
	framed       []byte // waits to be written, and starts as the header
}

// NewWriter starts a file with the layout's avro.schema.literal, or else a schema derived from the columns.
func (Format) NewWriter(out io.Writer, schema batch.Schema, layout format.Layout) (format.Writer, error) {
	codec, err := chooseCodec(layout)
	if err != nil {
		return nil, err
	}
	literal, err := Literal(schema, layout)
	if err != nil {
		return nil, err
	}
	root, err := parseRecord(literal)
	if err != nil {
		return nil, err
	}
	w := &writer{out: out, codec: codecs[codec]}
	if w.encoders, err = bindRow(root, schema); err != nil {
		return nil, err
	}
	rand.Read(w.sync[:])
	keys := calendar.Plain(hiveProleptic)
	keys[schemaKey], keys[codecKey] = literal, codec
	w.framed = appendHeader(nil, keys, w.sync[:])
	return w, nil
}

func appendHeader(dst []byte, keys calendar.Keys, sync []byte) []byte {
	dst = appendLong(append(dst, magic...), int64(len(keys)))
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		dst = appendBytes(appendBytes(dst, []byte(key)), []byte(keys[key]))
	}
	return append(append(dst, 0), sync...)
}

func (w *writer) Write(b *batch.Batch) error {
	attach(w.encoders, b.Columns)
	for row := range b.Rows {
		encoded, column, err := appendFields(w.block, w.encoders, row)
		if err != nil {
			return &batch.ValueError{Column: column, Row: row, Err: err}
		}
		if w.block, w.rows = encoded, w.rows+1; len(w.block) >= blockSize {
			if err := w.endBlock(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *writer) endBlock() (err error) {
	if len(w.block) > maxBlockSize {
		return fmt.Errorf("a row of about %d MiB is too large for an Avro block, which holds 1 GiB", len(w.block)>>20)
	}
	if w.rows > 0 {
		if w.small, err = w.compress(); err != nil {
			return err
		}
		w.framed = append(appendBytes(appendLong(w.framed, w.rows), w.small), w.sync[:]...)
	}
	_, err = w.out.Write(w.framed)
	w.rows, w.block, w.framed = 0, w.block[:0], w.framed[:0]
	return err
}

func (w *writer) compress() ([]byte, error) {
	if w.codec != format.Snappy {
		return block.Compress(w.codec, w.small, w.block)
	}
	return binary.BigEndian.AppendUint32(block.QuickSnappy(w.small, w.block), crc32.ChecksumIEEE(w.block)), nil
}

func (w *writer) Close() error { return w.endBlock() }
