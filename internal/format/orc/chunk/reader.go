package chunk

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"ladle/internal/format/block"
)

// ErrShort reports a stream that ends before its values do.
var ErrShort = errors.New("a stream ends too early")

// A Reader expands one stream, a chunk at a time. The zero Reader is an empty stream.
type Reader struct {
	codec  Codec
	limit  int // on an expanded chunk
	source io.Reader
	left   int64 // in source
	packed []byte
	buf    []byte
	at     int // in buf
}

// NewReader reads a stream of the given stored length from source. No chunk of
// it may expand past limit bytes.
func NewReader(source io.Reader, length int64, codec Codec, limit int) *Reader {
	return &Reader{codec: codec, limit: limit, source: source, left: length}
}

// Peek returns the next bytes: at least n, unless the stream ends first. They
// last until the next Peek.
func (r *Reader) Peek(n int) ([]byte, error) {
	for len(r.buf)-r.at < n && r.left > 0 {
		if r.at > 0 {
			r.buf, r.at = append(r.buf[:0], r.buf[r.at:]...), 0
		}
		if err := r.expand(); err != nil {
			return nil, err
		}
	}
	return r.buf[r.at:], nil
}

// Keep consumes all that Peek returned but the last n bytes.
func (r *Reader) Keep(n int) { r.at = len(r.buf) - n }

// AppendTo appends the next n bytes to dst, which grows only as they prove to exist.
func (r *Reader) AppendTo(dst []byte, n int) ([]byte, error) {
	for n > 0 {
		data, err := r.Peek(1)
		if err != nil {
			return dst, err
		}
		if len(data) == 0 {
			return dst, ErrShort
		}
		data = data[:min(n, len(data))]
		dst, r.at, n = append(dst, data...), r.at+len(data), n-len(data)
	}
	return dst, nil
}

func (r *Reader) expand() (err error) {
	if r.codec == None {
		r.buf, err = r.take(r.buf, int(min(r.left, int64(r.limit))))
		return err
	}
	if r.packed, err = r.take(r.packed[:0], headerSize); err != nil {
		return err
	}
	word := int(r.packed[0]) | int(r.packed[1])<<8 | int(r.packed[2])<<16
	if word&1 == 1 {
		r.buf, err = r.take(r.buf, word>>1)
		return err
	}
	if r.packed, err = r.take(r.packed[:0], word>>1); err != nil {
		return err
	}
	expanded, err := block.Expand(blockCodecs[r.codec], r.buf, r.packed, r.limit)
	if err != nil {
		return fmt.Errorf("a compressed chunk has %w", err)
	}
	r.buf = expanded
	return nil
}

// take appends n stored bytes to dst.
func (r *Reader) take(dst []byte, n int) ([]byte, error) {
	if int64(n) > r.left {
		return dst, ErrShort
	}
	r.left -= int64(n)
	dst = slices.Grow(dst, n)[:len(dst)+n]
	_, err := io.ReadFull(r.source, dst[len(dst)-n:])
	if errors.Is(err, io.EOF) {
		err = ErrShort
	}
	return dst, err
}
