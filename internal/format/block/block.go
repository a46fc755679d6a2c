// Package block compresses and expands whole buffers, with no framing around
// them, for the formats that bring their own.
package block

import (
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/ulikunitz/xz"

	"ladle/internal/format"
)

// Codecs that Expand knows and Compress does not.
const (
	Brotli format.Codec = "brotli"
	XZ     format.Codec = "xz"
)

// maxRatio is more than Snappy or LZ4 can shrink anything.
const maxRatio = 256

var errTooLong = errors.New("it expands to more than the stated size")

var inflaters = sync.Pool{New: func() any { return flate.NewReader(nil) }}

var zstdReaders = sync.Pool{New: func() any {
	r, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20))
	return r
}}

// Expand appends what src holds to dst, and fails if that is over limit bytes.
// It allocates by what src really holds, so the limit may come from a damaged file.
func Expand(codec format.Codec, dst, src []byte, limit int) ([]byte, error) {
	out, err := expand(codec, dst, src, limit)
	if err == nil && len(out)-len(dst) > limit {
		err = errTooLong
	}
	if err != nil {
		return nil, fmt.Errorf("damaged %s data: %v", codec, err) //nolint:errorlint // a decoder's io.EOF is not the file's
	}
	return out, nil
}

func expand(codec format.Codec, dst, src []byte, limit int) ([]byte, error) {
	if codec == format.Uncompressed {
		return append(dst, src...), nil
	}
	if codec == format.Snappy || codec == format.LZ4 {
		return expandInPlace(codec, dst, src, min(limit, maxRatio*len(src)))
	}
	var (
		r   io.Reader = bytes.NewReader(src)
		err error
	)
	switch codec {
	case format.Gzip:
		r, err = gzip.NewReader(r)
	case format.Deflate:
		inflater := inflaters.Get().(io.Reader)
		defer inflaters.Put(inflater)
		r, err = inflater, inflater.(flate.Resetter).Reset(r, nil)
	case format.Bzip2:
		r = bzip2.NewReader(r)
	case format.Zstd:
		decoder := zstdReaders.Get().(*zstd.Decoder)
		defer zstdReaders.Put(decoder)
		r, err = decoder, decoder.Reset(r)
	case Brotli:
		r = brotli.NewReader(r)
	case XZ:
		r, err = xz.NewReader(r)
	default:
		err = errors.New("unknown codec")
	}
	if err != nil {
		return nil, err
	}
	out := bytes.NewBuffer(dst)
	_, err = out.ReadFrom(io.LimitReader(r, int64(limit)+1))
	return out.Bytes(), err
}

// expandInPlace serves the codecs that need all their room beforehand.
func expandInPlace(codec format.Codec, dst, src []byte, limit int) ([]byte, error) {
	if codec == format.LZ4 {
		dst = slices.Grow(dst, limit+1) // the library crashes on a nil buffer
		n, err := lz4.UncompressBlock(src, dst[len(dst):len(dst)+limit])
		return dst[:len(dst)+n], err
	}
	n, err := s2.DecodedLen(src)
	if err != nil {
		return nil, err
	}
	if n > limit {
		return nil, errTooLong
	}
	dst = slices.Grow(dst, n)
	_, err = s2.Decode(dst[len(dst):len(dst)+n], src)
	return dst[:len(dst)+n], err
}
