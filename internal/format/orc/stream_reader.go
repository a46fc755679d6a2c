package orc

import (
	"ladle/internal/format/orc/chunk"
	"ladle/internal/format/orc/rle"
)

// An intReader yields the values of a run-length encoded stream of integers, bytes or bits.
type intReader struct {
	stream *chunk.Reader
	decode func(dst []int64, src []byte) (values []int64, rest []byte, err error)
	values []int64
	at     int   // in values
	err    error // why there are no more
}

func (c *storedColumn) ints(kind int, signed bool) *intReader {
	decode := rle.DecodeV2
	if c.encoding < directV2 {
		decode = rle.DecodeV1
	}
	return &intReader{stream: c.stream(kind), decode: func(dst []int64, src []byte) ([]int64, []byte, error) {
		return decode(dst, src, signed)
	}}
}

// newPresence returns nil for a column without NULLs.
func newPresence(c *storedColumn) *intReader {
	if c.streams[presentStream] == nil {
		return nil
	}
	return &intReader{stream: c.streams[presentStream], decode: rle.DecodeBits}
}

// peek returns the next n values, or all that can be had. They last until the next call.
func (r *intReader) peek(n int) []int64 {
	if len(r.values)-r.at < n {
		r.values, r.at = append(r.values[:0], r.values[r.at:]...), 0
		for len(r.values) < n && r.err == nil {
			r.err = r.decodeRun()
		}
	}
	return r.values[r.at:min(len(r.values), r.at+n)]
}

func (r *intReader) decodeRun() error {
	src, err := r.stream.Peek(rle.MaxRunBytes)
	if err != nil {
		return err
	}
	if len(src) == 0 {
		return chunk.ErrShort
	}
	values, rest, err := r.decode(r.values, src)
	if err == nil {
		r.values = values
		r.stream.Keep(len(rest))
	}
	return err
}

// next consumes n values, which last until the next call.
func (r *intReader) next(n int) ([]int64, error) {
	values := r.peek(n)
	if len(values) < n {
		return nil, r.err
	}
	r.at += n
	return values, nil
}

// eachRun walks n rows, calling values for each run of those present and null for each other.
func eachRun(present *intReader, n int, values func(n int) error, null func()) error {
	if present == nil {
		return values(n)
	}
	bits, err := present.next(n)
	for from, to := 0, 0; from < len(bits) && err == nil; from = to {
		if to++; bits[from] == 0 {
			null()
			continue
		}
		for to < len(bits) && bits[to] != 0 {
			to++
		}
		err = values(to - from)
	}
	return err
}
