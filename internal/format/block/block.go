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
	bzip2writer "github.com/dsnet/compress/bzip2"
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

// A stream is a compressor that can be used again.
type stream interface {
	io.WriteCloser
	Reset(io.Writer)
}

// The state of a compressor is large, so idle writers hold none. The options are valid.
var compressors = map[format.Codec]*sync.Pool{
	format.Gzip:    {New: func() any { w, _ := gzip.NewWriterLevel(nil, 6); return w }},
	format.Deflate: {New: func() any { w, _ := flate.NewWriter(nil, 6); return w }},
	format.Zstd: {New: func() any {
		w, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20), zstd.WithZeroFrames(true))
		return w
	}},
}

var zstdReaders = sync.Pool{New: func() any {
	r, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20))
	return r
}}

// Compress returns src compressed, in buf if that has room. Deflate has no zlib header.
func Compress(codec format.Codec, buf, src []byte) ([]byte, error) {
	out := bytes.NewBuffer(buf[:0])
	var w io.WriteCloser
	switch codec {
	case format.Uncompressed:
		return append(buf[:0], src...), nil
	case format.Snappy:
		return s2.EncodeSnappyBetter(sized(buf, s2.MaxEncodedLen(len(src))), src), nil
	case format.LZ4:
		buf = sized(buf, lz4.CompressBlockBound(len(src)))
		n, err := lz4.CompressBlock(src, buf, nil)
		return buf[:n], err
	case format.Zstd:
		encoder := compressors[codec].Get().(*zstd.Encoder)
		defer compressors[codec].Put(encoder)
		return encoder.EncodeAll(src, buf[:0]), nil
	case format.Gzip, format.Deflate:
		s := compressors[codec].Get().(stream)
		defer compressors[codec].Put(s)
		s.Reset(out)
		w = s
	case format.Bzip2:
		w, _ = bzip2writer.NewWriter(out, nil) // only options can fail
	default:
		return nil, fmt.Errorf("cannot compress with %s", codec)
	}
	_, err := w.Write(src)
	err = errors.Join(err, w.Close())
	return out.Bytes(), err
}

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
		r = flate.NewReader(r)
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

func sized(buf []byte, n int) []byte { return slices.Grow(buf[:0], n)[:n] }

// QuickSnappy is Compress with Snappy at twice the speed, for about a tenth more bytes.
func QuickSnappy(buf, src []byte) []byte {
	return s2.EncodeSnappy(sized(buf, s2.MaxEncodedLen(len(src))), src)
}
