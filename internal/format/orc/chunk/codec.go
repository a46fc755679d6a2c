// Package chunk holds ORC's compressed streams: chunks of bounded size that are
// compressed one by one, so that a reader can start at any of them.
package chunk

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// A Codec is a compression method, numbered as in a file's postscript.
type Codec uint64

// The codecs that this package reads and writes.
const (
	None   Codec = 0
	Zlib   Codec = 1
	Snappy Codec = 2
	LZ4    Codec = 4
	Zstd   Codec = 5
)

const (
	// MaxSize is the largest length that a chunk's header can state.
	MaxSize    = 1<<23 - 1
	headerSize = 3
)

// A compressor returns src compressed, in buf if that has room.
type compressor func(buf, src []byte) []byte

// compressors pools the large state of each codec among all files, for its fast and its thorough setting.
var compressors = [Zstd + 1][2]sync.Pool{}

func compress(codec Codec, thorough bool, buf, src []byte) []byte {
	pool := &compressors[codec][0]
	if thorough {
		pool = &compressors[codec][1]
	}
	c, ok := pool.Get().(compressor)
	if !ok {
		c = newCompressor(codec, thorough)
	}
	defer pool.Put(c)
	return c(buf[:0], src)
}

func newCompressor(codec Codec, thorough bool) compressor {
	switch codec {
	case Zlib:
		level := 3
		if thorough {
			level = 7
		}
		// The fast levels store data without repeats as it is, however uneven its bytes.
		deflate, huffman := newDeflater(level), newDeflater(flate.HuffmanOnly)
		return func(buf, src []byte) []byte {
			if buf = deflate(buf, src); len(buf) < len(src) {
				return buf
			}
			return huffman(buf[:0], src)
		}
	case Snappy:
		encode := s2.EncodeSnappy
		if thorough {
			encode = s2.EncodeSnappyBetter // a tenth smaller, at less than half the speed
		}
		return func(buf, src []byte) []byte { return encode(buf[:cap(buf)], src) }
	case LZ4:
		var c lz4.Compressor
		return func(buf, src []byte) []byte {
			buf = slices.Grow(buf, lz4.CompressBlockBound(len(src)))
			n, _ := c.CompressBlock(src, buf[:cap(buf)]) // it cannot fail with that much room
			return buf[:n]
		}
	default:
		level := zstd.SpeedDefault
		if thorough {
			level = zstd.SpeedBetterCompression
		}
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(level), zstd.WithEncoderConcurrency(1),
			zstd.WithWindowSize(256<<10), zstd.WithEncoderCRC(false), zstd.WithAllLitEntropyCompression(true)) // the options are valid
		return func(buf, src []byte) []byte { return encoder.EncodeAll(src, buf) }
	}
}

func newDeflater(level int) compressor {
	var out bytes.Buffer
	w, _ := flate.NewWriter(&out, level) // the level is valid
	return func(buf, src []byte) []byte {
		out = *bytes.NewBuffer(buf)
		w.Reset(&out)
		_, _ = w.Write(src) // a bytes.Buffer takes everything
		_ = w.Close()
		return out.Bytes()
	}
}

var (
	errTooLarge = errors.New("it expands past the size that the file declares")

	inflaters    = sync.Pool{New: func() any { return flate.NewReader(nil) }}
	zstdDecoders = sync.Pool{New: newZstdDecoder}
)

func newZstdDecoder() any {
	decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(MaxSize+1)) // the options are valid
	return decoder
}

// decompress appends what src expands to, which must be at most limit bytes.
func decompress(codec Codec, dst, src []byte, limit int) (out []byte, err error) {
	start := len(dst)
	switch codec {
	case Zlib:
		out, err = inflate(dst, src, limit)
	case Snappy:
		var n int
		if n, err = s2.DecodedLen(src); err != nil || n > limit {
			return dst, cmp.Or(err, errTooLarge)
		}
		out = slices.Grow(dst, n)[:start+n]
		_, err = s2.Decode(out[start:], src)
	case LZ4:
		const maxRatio = 255
		room := min(limit, maxRatio*len(src))
		out = slices.Grow(dst, room)
		room, err = lz4.UncompressBlock(src, out[start:start+room])
		out = out[:start+room]
	default:
		decoder := zstdDecoders.Get().(*zstd.Decoder)
		defer zstdDecoders.Put(decoder)
		out, err = decoder.DecodeAll(src, dst)
	}
	if err == nil && len(out)-start > limit {
		err = errTooLarge
	}
	return out, err
}

func inflate(dst, src []byte, limit int) ([]byte, error) {
	r := inflaters.Get().(io.Reader)
	defer inflaters.Put(r)
	if err := r.(flate.Resetter).Reset(bytes.NewReader(src), nil); err != nil {
		return dst, err
	}
	for end := len(dst) + limit; len(dst) <= end; {
		dst = slices.Grow(dst, 1)
		n, err := r.Read(dst[len(dst):cap(dst)])
		if dst = dst[:len(dst)+n]; errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return dst, err
		}
	}
	return dst, nil
}
