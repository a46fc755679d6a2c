// Package container holds what SequenceFiles and RCFiles share: the header, the
// sync marks between records, Hadoop's vints, and buffers compressed one by one.
package container

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"ladle/internal/format"
	"ladle/internal/format/codec"
	"ladle/internal/writable"
)

// MaxBlock is the size of the largest record, block or row group that is written or read.
// It leaves room for other rows beside the longest.
const MaxBlock = 272 << 20

// The first bytes of each kind of file, with its version.
const (
	SequenceMagic = "SEQ\x06"
	RCMagic       = "RCF\x01"
)

const (
	syncEscape = "\xff\xff\xff\xff"
	syncSize   = len(syncEscape) + 16
	maxHeader  = 1 << 20
)

var (
	// ErrDamaged is for contents that contradict each other.
	ErrDamaged = errors.New("the file is damaged")
	// ErrTooLarge is for a block above MaxBlock.
	ErrTooLarge = fmt.Errorf("a block of rows is larger than the limit of %d MiB, or the file is damaged", MaxBlock>>20)
	errCut      = errors.New("the file is cut short or damaged")
)

// A Header starts a file.
type Header struct {
	Magic      string
	Key, Value string // class names, which only SequenceMagic has
	Blocks     bool   // records are compressed in blocks, not one by one
	Codec      format.Codec
	Metadata   map[string]string
}

// Compressed reports whether the file has a codec.
func (h *Header) Compressed() bool { return h.Codec != "" && h.Codec != format.Uncompressed }

// IsRCFile also knows the RCFiles of early Hive, which have a SequenceFile's header.
func (h *Header) IsRCFile() bool {
	return h.Magic == RCMagic || h.Value == "org.apache.hadoop.hive.ql.io.RCFile$ValueBuffer"
}

// A Writer gathers the bytes of a file in Pending, and writes them on Flush.
type Writer struct {
	Header
	Pending []byte

	out        io.Writer
	sync       []byte
	compressor codec.Writer
	packed     bytes.Buffer
}

// NewWriter starts a file with its header.
func NewWriter(out io.Writer, h Header) (_ *Writer, err error) {
	w := &Writer{Header: h, out: out, sync: append([]byte(syncEscape), make([]byte, 16)...)}
	if h.Compressed() {
		if w.compressor, err = codec.NewWriter(&w.packed, h.Codec); err != nil {
			return nil, err
		}
	}
	rand.Read(w.sync[len(syncEscape):])
	p := []byte(h.Magic)
	if h.Magic == SequenceMagic {
		p = append(writable.AppendText(writable.AppendText(p, []byte(h.Key)), []byte(h.Value)), flag(h.Compressed()), flag(h.Blocks))
	} else {
		p = append(p, flag(h.Compressed()))
	}
	if h.Compressed() {
		p = writable.AppendText(p, []byte(codec.Class(h.Codec)))
	}
	p = binary.BigEndian.AppendUint32(p, uint32(len(h.Metadata)))
	for _, key := range slices.Sorted(maps.Keys(h.Metadata)) {
		p = writable.AppendText(writable.AppendText(p, []byte(key)), []byte(h.Metadata[key]))
	}
	w.Pending = slices.Concat(p, w.sync[len(syncEscape):])
	return w, nil
}

func flag(set bool) byte {
	if set {
		return 1
	}
	return 0
}

// Sync adds a mark, at which a reader can start.
func (w *Writer) Sync() { w.Pending = append(w.Pending, w.sync...) }

// Ints adds four-byte integers.
func (w *Writer) Ints(values ...int) {
	for _, n := range values {
		w.Pending = binary.BigEndian.AppendUint32(w.Pending, uint32(n))
	}
}

// Compress returns plain as the file stores it. The result lasts until the next call.
func (w *Writer) Compress(plain []byte) ([]byte, error) {
	if w.compressor == nil {
		return plain, nil
	}
	w.packed.Reset()
	w.compressor.Reset(&w.packed)
	_, err := w.compressor.Write(plain)
	err = errors.Join(err, w.compressor.Close())
	return w.packed.Bytes(), err
}

// Flush writes what is pending.
func (w *Writer) Flush() error {
	_, err := w.out.Write(w.Pending)
	w.Pending = w.Pending[:0]
	return err
}
