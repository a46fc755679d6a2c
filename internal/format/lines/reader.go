package lines

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"ladle/internal/batch"
	"ladle/internal/format/codec"
)

type reader struct {
	file    *file
	start   int64
	decode  Decoder
	scanner *bufio.Scanner
	header  int      // lines still to skip
	held    [][]byte // the latest lines, which may turn out to be the footer
	scanned int      // lines that have left the scanner
	line    int      // the first line of the current row
	begun   bool     // the file's first row is behind us
}

func newReader(f *file, start, end int64, decode Decoder) *reader {
	r := &reader{file: f, start: start, decode: decode, header: f.syntax.Header, begun: start > 0}
	var source io.Reader = codec.NewReader(io.NewSectionReader(whole{f.in}, start, end-start), f.codec)
	if f.syntax.Charset != nil {
		source = f.syntax.Charset.NewDecoder().Reader(source)
	}
	r.scanner = bufio.NewScanner(filler{source})
	r.scanner.Buffer(make([]byte, min(bufferSize, 4096+end-start)), MaxRow+16) // room for a BOM and a line end
	r.scanner.Split(r.split)
	return r
}

// whole fails where a file ends before its stated size, which would otherwise pass for its end.
type whole struct{ io.ReaderAt }

func (w whole) ReadAt(p []byte, at int64) (int, error) {
	n, err := w.ReaderAt.ReadAt(p, at)
	if n < len(p) && errors.Is(err, io.EOF) {
		err = errors.New("the file has become shorter since it was listed")
	}
	return n, err
}

// A filler fills each buffer, so that a long row is not searched anew after every short read.
type filler struct{ io.Reader }

func (f filler) Read(p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		var more int
		more, err = f.Reader.Read(p[n:])
		n += more
	}
	return n, err
}

func (r *reader) split(data []byte, atEOF bool) (advance int, row []byte, err error) {
	if r.start == 0 && r.scanned == 0 && bytes.HasPrefix(data, []byte(BOM)) {
		advance, data = len(BOM), data[len(BOM):]
	}
	find := r.file.syntax.End
	if find == nil || r.header > 0 {
		find = End
	}
	end, next := find(data)
	switch {
	case end >= 0 && (next < len(data) || atEOF): // a CR that ends the buffer may be half a CRLF
		return advance + next, data[:end], nil
	case atEOF && len(bytes.TrimLeft(data, "\r\n")) > 0:
		return advance + len(data), data, nil
	}
	return 0, nil, nil
}

func (r *reader) Read(b *batch.Batch) error {
	b.Reset()
	for size := 0; b.Rows < batch.MaxRows && size <= batch.MaxBytes; {
		text, err := r.next()
		if errors.Is(err, io.EOF) {
			if b.Rows > 0 {
				break
			}
			return io.EOF
		}
		if err == nil {
			err = r.decodeRow(text, b)
		}
		if err != nil {
			return fmt.Errorf("%s, line %d: %w", r.file.in.Name(), r.linesBefore()+r.line, err)
		}
		if b.Rows > 0 {
			size += len(text) + 16*len(b.Columns)
		}
	}
	return nil
}

func (r *reader) decodeRow(text []byte, b *batch.Batch) error {
	err := r.decode(text, b)
	if !r.begun && len(text) > 0 && r.file.syntax.First != nil {
		r.begun, err = true, r.file.syntax.First(text, r.line, err)
	}
	return err
}

// next returns the next row that is neither header nor footer.
func (r *reader) next() ([]byte, error) {
	for {
		text, err := r.scan()
		switch footer := r.file.syntax.Footer; {
		case err != nil:
			return nil, err
		case r.header > 0:
			if r.header--; r.file.syntax.Skipped != nil {
				if err := r.file.syntax.Skipped(text); err != nil {
					return nil, err
				}
			}
		case footer == 0:
			return text, nil
		default:
			if r.held = append(r.held, bytes.Clone(text)); len(r.held) > footer {
				text, r.held = r.held[0], r.held[1:]
				r.line -= footer
				return text, nil
			}
		}
	}
}

func (r *reader) scan() ([]byte, error) {
	r.line = r.scanned + 1
	more := r.scanner.Scan()
	// After a failed read the scanner still hands out what it has, which may be half a row.
	switch err := r.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fmt.Errorf("the row is longer than the limit of %d MiB: look for an unclosed quote or a wrong line delimiter", MaxRow>>20)
	case err != nil:
		return nil, err
	case !more:
		return nil, io.EOF
	}
	text := r.scanner.Bytes()
	r.scanned++
	if r.file.syntax.End != nil {
		r.scanned += bytes.Count(text, []byte{'\n'})
	}
	return text, nil
}

// linesBefore counts the lines of the earlier parts. Only an error needs that.
func (r *reader) linesBefore() int {
	earlier := newReader(r.file, 0, r.start, nil)
	for r.start > 0 {
		if _, err := earlier.scan(); err != nil {
			break
		}
	}
	return earlier.scanned
}

func (r *reader) Close() error { return nil }
