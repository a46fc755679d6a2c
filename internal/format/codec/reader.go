package codec

import (
	"bufio"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"ladle/internal/format"
)

// maxWindow is the most that Hadoop's zstd decoder accepts too.
const maxWindow = 128 << 20

// A Reader decompresses a stream of one or more members. It holds nothing that needs closing.
type Reader struct {
	codec   format.Codec
	source  *bufio.Reader
	stream  io.Reader // what start returned; its buffers serve the next stream
	started bool
}

// NewReader reads what Hadoop's codec c wrote.
func NewReader(r io.Reader, c format.Codec) *Reader {
	return &Reader{codec: c, source: bufio.NewReaderSize(r, 4*chunkSize)}
}

// Reset turns to another stream.
func (r *Reader) Reset(source io.Reader) {
	r.source.Reset(source)
	r.started = false
}

func (r *Reader) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil && len(p) > 0 {
		if !r.started {
			if err = r.start(); err != nil {
				return 0, r.explain(noEOF(err))
			}
			r.started = true
		}
		n, err = r.stream.Read(p)
		if r.codec == format.Deflate && errors.Is(err, io.EOF) {
			// Only zlib's reader stops after one member.
			_, err = r.source.Peek(1)
			r.started = err != nil
		}
	}
	return n, r.explain(err)
}

func (r *Reader) explain(err error) error {
	if err == nil || errors.Is(err, io.EOF) || r.stream == r.source {
		return err
	}
	if strings.Contains(err.Error(), "randomized") {
		return errors.New("the bzip2 stream has a randomized block, an obsolete form that Hadoop gives very repetitive text: " +
			"rewrite the file with the bzip2 program, or with another codec")
	}
	return fmt.Errorf("cannot read the %s stream: %w", r.codec, err)
}

func (r *Reader) start() error {
	// Every codec writes something even for no data, so a file of no length has been cut.
	if _, err := r.source.Peek(1); err != nil && Class(r.codec) != "" {
		return err
	}
	switch z := r.stream.(type) {
	case *gzip.Reader:
		return z.Reset(r.source)
	case *zstd.Decoder:
		return z.Reset(r.source)
	case zlib.Resetter:
		return z.Reset(r.source, nil)
	case *blockReader:
		z.left, z.ready = 0, nil
		return nil
	}
	stream, err := r.open()
	if err == nil {
		r.stream = stream
	}
	return err
}

func (r *Reader) open() (io.Reader, error) {
	switch r.codec {
	case "", format.Uncompressed:
		return r.source, nil
	case format.Gzip:
		return gzip.NewReader(r.source)
	case format.Deflate:
		return zlib.NewReader(r.source)
	case format.Bzip2:
		return bzip2.NewReader(r.source), nil
	case format.Snappy, format.LZ4:
		return &blockReader{r: r.source, codec: r.codec}, nil
	case format.Zstd:
		return zstd.NewReader(r.source, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
	}
	return nil, unknown(r.codec)
}

// noEOF is for places where the data may not end.
func noEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
