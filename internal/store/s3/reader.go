package s3

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"sync"
	"syscall"

	sdk "github.com/aws/aws-sdk-go-v2/service/s3"

	"ladle/internal/store"
)

const (
	// A request costs as much time as megabytes do, so each that carries on from
	// another asks for more, up to maxSpan.
	minSpan, maxSpan = 64 << 10, 64 << 20
	// maxCursors is how many sequences of reads, such as columns, one file follows.
	maxCursors = 32
	// maxBreaks is how often in a row a reply may break off without giving a byte.
	maxBreaks = 3
)

var errReplaced = errors.New("it was replaced while it was being read")

// A file is one version of an object.
type file struct {
	fs   *fileSystem
	ctx  context.Context
	path string
	size int64
	etag *string

	mu   sync.Mutex
	idle []*cursor // the least recently used first
}

// A cursor is a reply that has been read as far as at, and runs to end.
type cursor struct {
	body          io.ReadCloser // nil once it is used up
	at, end, span int64
}

func (c *cursor) close() {
	if c.body != nil {
		c.body.Close()
		c.body = nil
	}
}

func (f *fileSystem) Open(ctx context.Context, path string) (store.File, error) {
	object, err := f.head(ctx, path)
	if err != nil {
		if entry, _ := f.Stat(ctx, path); entry.IsDir {
			err = syscall.EISDIR
		}
		return nil, f.explain("open", path, err)
	}
	return f.newFile(ctx, path, object), nil
}

func (f *fileSystem) newFile(ctx context.Context, path string, object *sdk.HeadObjectOutput) *file {
	return &file{fs: f, ctx: ctx, path: path, size: *object.ContentLength, etag: object.ETag}
}

func (f *file) Name() string { return f.fs.locate(f.path) }
func (f *file) Size() int64  { return f.size }

func (f *file) ReadAt(p []byte, offset int64) (n int, err error) {
	if offset < 0 {
		return 0, f.fs.explain("read", f.path, fs.ErrInvalid)
	}
	want := int(min(int64(len(p)), max(f.size-offset, 0)))
	c := f.take(offset)
	defer f.keep(c)
	for breaks := 0; n < want; {
		if c.body == nil {
			if err := f.request(c, int64(want-n)); err != nil {
				return n, f.fs.explain("read", f.path, err)
			}
		}
		got, err := io.ReadFull(c.body, p[n:min(int64(want), int64(n)+c.end-c.at)])
		if n, c.at = n+got, c.at+int64(got); err != nil || c.at == c.end {
			c.close()
		}
		if breaks++; got > 0 {
			breaks = 0
		} else if breaks == maxBreaks {
			return n, f.fs.explain("read", f.path, fmt.Errorf("the reply broke off: %w", brokenOff(err)))
		}
	}
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

// brokenOff keeps a short reply from passing for the end of the file.
func brokenOff(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func byteRange(from, to int64) *string { return new(fmt.Sprintf("bytes=%d-%d", from, to-1)) }

func (f *file) request(c *cursor, need int64) error {
	c.span = max(need, minSpan, min(4*c.span, maxSpan))
	c.end = min(c.at+c.span, f.size)
	reply, err := f.fs.client.GetObject(f.ctx, &sdk.GetObjectInput{Bucket: f.fs.bucket, Key: key(f.path), IfMatch: f.etag, Range: byteRange(c.at, c.end)})
	if errors.Is(classify(err), fs.ErrExist) {
		return errReplaced
	} else if err != nil {
		return err
	}
	if c.body = reply.Body; reply.ContentLength != nil && *reply.ContentLength != c.end-c.at {
		c.close()
		return errors.New("the server sent another range than was asked for")
	}
	return nil
}

// take returns the cursor that stopped at offset, or a new one.
func (f *file) take(offset int64) *cursor {
	f.mu.Lock()
	defer f.mu.Unlock()
	for i, c := range f.idle {
		if c.at == offset {
			f.idle = slices.Delete(f.idle, i, i+1)
			return c
		}
	}
	return &cursor{at: offset}
}

func (f *file) keep(c *cursor) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.idle = append(f.idle, c); len(f.idle) > maxCursors {
		f.idle[0].close()
		f.idle = slices.Delete(f.idle, 0, 1)
	}
}

func (f *file) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, c := range f.idle {
		c.close()
	}
	f.idle = nil
	return nil
}
