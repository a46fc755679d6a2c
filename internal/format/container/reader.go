package container

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"ladle/internal/format"
	"ladle/internal/format/codec"
	"ladle/internal/writable"
)

const (
	partSize   = 32 << 20
	bufferSize = 256 << 10
)

// A File is an open SequenceFile or RCFile.
type File struct {
	Header
	in    format.Input
	sync  []byte
	start int64 // of the first record
}

// Open reads the header. An empty file, which Hive leaves for an empty bucket, has no Magic and no records.
func Open(in format.Input) (*File, error) {
	f := &File{in: in}
	if in.Size() == 0 {
		return f, nil
	}
	head := make([]byte, min(in.Size(), maxHeader))
	_, err := io.ReadFull(io.NewSectionReader(in, 0, in.Size()), head)
	if err == nil {
		c := writable.Cursor{Rest: head}
		err = f.readHeader(&c)
		f.start = int64(len(head) - len(c.Rest))
	}
	return f, f.Explain(err)
}

// Explain names the file in an error.
func (f *File) Explain(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errCut
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", f.in.Name(), err)
	}
	return err
}

func (f *File) readHeader(c *writable.Cursor) error {
	var compressed bool
	switch f.Magic = string(c.Bytes(4)); f.Magic {
	case SequenceMagic:
		f.Key, f.Value = string(c.Text()), string(c.Text())
		compressed, f.Blocks = c.Int(1) != 0, c.Int(1) != 0
	case RCMagic:
		compressed = c.Int(1) != 0
	default:
		return fmt.Errorf("it starts with %q, so it is neither a SequenceFile of version 6 nor an RCFile", f.Magic)
	}
	class := []byte(format.Uncompressed)
	if compressed {
		class = c.Text()
	}
	f.Metadata = map[string]string{}
	for n := c.Int(4); n > 0 && !c.Failed; n-- {
		key := string(c.Text())
		f.Metadata[key] = string(c.Text())
	}
	f.sync = append([]byte(syncEscape), c.Bytes(16)...)
	if c.Failed {
		return errCut
	}
	var err error
	f.Codec, err = codec.Parse(string(class[:min(len(class), 200)]))
	return err
}

// Parts counts the ranges of bytes that can be read at the same time.
func (f *File) Parts() int { return int(max(1, (f.in.Size()+partSize-1)/partSize)) }

// A Stream reads the records of a part: those that follow the sync marks which
// start in its range. It keeps the first error, and gives zeros after that.
type Stream struct {
	file      *File
	source    *bufio.Reader
	at, limit int64
	err       error

	expander *codec.Reader
	packed   []byte
	unpacker bytes.Reader
}

// Part starts on the records of one part.
func (f *File) Part(part int) *Stream {
	s := &Stream{file: f, limit: int64(part+1) * partSize}
	s.source = bufio.NewReaderSize(nil, int(min(bufferSize, f.in.Size()+int64(syncSize))))
	s.seek(max(f.start, s.limit-partSize))
	if part > 0 {
		s.findSync()
	}
	return s
}

func (s *Stream) seek(at int64) {
	s.at = at
	s.source.Reset(io.NewSectionReader(s.file.in, at, s.left()))
}

func (s *Stream) left() int64 { return s.file.in.Size() - s.at }

// peek returns the next n bytes, or all that are left.
func (s *Stream) peek(n int) []byte {
	if s.err != nil {
		return nil
	}
	data, err := s.source.Peek(int(min(int64(n), s.left())))
	s.Fail(err)
	return data
}

func (s *Stream) findSync() {
	for s.at < s.limit {
		data := s.peek(bufferSize)
		if i := bytes.Index(data, s.file.sync); i >= 0 {
			s.Skip(int64(i))
			return
		}
		if len(data) < bufferSize {
			break
		}
		s.Skip(int64(len(data) - syncSize + 1))
	}
	s.seek(s.file.in.Size())
}

// Err returns the first error, which names the file.
func (s *Stream) Err() error { return s.file.Explain(s.err) }

// Fail records err, unless that is nil or there was one before.
func (s *Stream) Fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

// More passes over sync marks, and reports whether the part has another record.
func (s *Stream) More() bool {
	for string(s.peek(len(syncEscape))) == syncEscape {
		if !bytes.Equal(s.peek(syncSize), s.file.sync) {
			s.Fail(errCut)
		} else if s.at >= s.limit {
			return false
		}
		s.Skip(int64(syncSize))
	}
	return s.err == nil && s.left() > 0
}

// Int reads a four-byte integer.
func (s *Stream) Int() int64 {
	c := writable.Cursor{Rest: s.peek(4)}
	n := c.Int(4)
	s.Skip(4)
	return n
}

// VInt reads a variable-length integer.
func (s *Stream) VInt() int64 {
	data := s.peek(9)
	c := writable.Cursor{Rest: data}
	n := c.VInt()
	if c.Failed {
		s.Fail(errCut)
	}
	s.Skip(int64(len(data) - len(c.Rest)))
	return n
}

func (s *Stream) has(n int64) bool {
	if n < 0 || n > s.left() {
		s.Fail(errCut)
	}
	return s.err == nil
}

// Skip passes over n bytes.
func (s *Stream) Skip(n int64) {
	switch {
	case !s.has(n):
	case n <= int64(s.source.Buffered()):
		_, _ = s.source.Discard(int(n)) // they are in the buffer
		s.at += n
	default:
		s.seek(s.at + n)
	}
}

// Buffer reads n stored bytes and returns what they expand to, in the memory of dst.
func (s *Stream) Buffer(dst []byte, n int64) []byte {
	if !s.file.Compressed() {
		return s.bytes(dst, n)
	}
	if s.packed = s.bytes(s.packed, n); len(s.packed) == 0 {
		return dst[:0]
	}
	if s.expander == nil {
		s.expander = codec.NewReader(nil, s.file.Codec)
	}
	s.unpacker.Reset(s.packed)
	s.expander.Reset(&s.unpacker)
	plain := bytes.NewBuffer(dst[:0])
	_, err := plain.ReadFrom(io.LimitReader(s.expander, MaxBlock))
	if s.Fail(err); plain.Len() == MaxBlock {
		s.Fail(ErrTooLarge)
	}
	return plain.Bytes()
}

func (s *Stream) bytes(dst []byte, n int64) []byte {
	if s.has(n) && n > MaxBlock {
		s.Fail(ErrTooLarge)
	}
	if s.err != nil {
		return dst[:0]
	}
	dst = slices.Grow(dst[:0], int(n))[:n]
	_, err := io.ReadFull(s.source, dst)
	s.Fail(err)
	s.at += n
	return dst
}
