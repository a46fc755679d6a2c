// Package lines reads files that hold a row on each line: it decompresses them,
// cuts them into parts and lines, and names the line in every error.
package lines

import (
	"bytes"
	"fmt"
	"io"
	"strconv"
	"strings"

	"golang.org/x/text/encoding"

	"ladle/internal/batch"
	"ladle/internal/format"
	"ladle/internal/format/codec"
)

// MaxRow is the length of the longest row of text that is written or read.
const MaxRow = 256 << 20

// BOM is the byte order mark, which readers drop from the start of a file.
const BOM = "\uFEFF"

const (
	partSize   = 32 << 20
	bufferSize = 1 << 20
	maxMargin  = 1000

	headerCount = "skip.header.line.count"
	footerCount = "skip.footer.line.count"
)

// A Decoder adds the row that text holds to b and counts it in b.Rows, or skips it.
type Decoder func(text []byte, b *batch.Batch) error

// A Syntax says where the rows of a file are.
type Syntax struct {
	// End finds the end of the row that data starts with, and the start of the
	// next, or returns -1. If it is nil every line end is one, so the file can be
	// cut into parts.
	End            func(data []byte) (end, next int)
	Header, Footer int               // lines to skip
	Charset        encoding.Encoding // nil for UTF-8
	// Skipped, if set, may object to a line of the header.
	Skipped func(text []byte) error
	// First, if set, has the last word on the file's first row and the error that it met.
	First func(text []byte, line int, err error) error
}

// TableSyntax returns the syntax of the files of a Hive text table.
func TableSyntax(properties map[string]string) (s Syntax, err error) {
	for _, key := range []string{"line.delim", "textinputformat.record.delimiter"} {
		if end := properties[key]; end != "" && end != "\n" && end != "10" {
			return s, fmt.Errorf("the table sets %s to %q, and only a newline is supported", key, end)
		}
	}
	if s.Header, err = margin(properties, headerCount); err != nil {
		return s, err
	}
	s.Footer, err = margin(properties, footerCount)
	return s, err
}

// RefuseMargins is for tables whose files are not made of lines. Whether Hive
// skips rows of those depends on its version and on the query's plan.
func RefuseMargins(properties map[string]string) error {
	for _, key := range []string{headerCount, footerCount} {
		if n, err := margin(properties, key); err != nil || n > 0 {
			return fmt.Errorf("the table sets %s but is not stored as text: unset that property", key)
		}
	}
	return nil
}

func margin(properties map[string]string, key string) (int, error) {
	text, ok := properties[key]
	if !ok {
		return 0, nil
	}
	n, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || n < 0 || n > maxMargin {
		return 0, fmt.Errorf("the table sets %s to %q: give it a number from 0 to %d", key, text, maxMargin)
	}
	return n, nil
}

// End finds the first CR, LF or CRLF, each of which ends a line for Hadoop too.
func End(data []byte) (end, next int) {
	// The window keeps a file without LFs from being searched to its end for each line.
	const window = 4096
	for from := 0; from < len(data); from += window {
		part := data[from:min(from+window, len(data))]
		end = bytes.IndexByte(part, '\n')
		if end >= 0 {
			part = part[:end]
		}
		if cr := bytes.IndexByte(part, '\r'); cr >= 0 {
			if end = from + cr; end+1 < len(data) && data[end+1] == '\n' {
				return end, end + 2
			}
			return end, end + 1
		}
		if end >= 0 {
			return from + end, from + end + 1
		}
	}
	return -1, -1
}

type file struct {
	in       format.Input
	schema   batch.Schema
	syntax   Syntax
	codec    format.Codec
	decoder  func(columns []int) Decoder
	partSize int64
}

// Open returns a file whose rows decoder makes sense of. Its name tells its codec.
func Open(in format.Input, schema batch.Schema, syntax Syntax, decoder func(columns []int) Decoder) (format.File, error) {
	c, err := codec.ForFile(in.Name())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", in.Name(), err)
	}
	f := &file{in: in, schema: schema, syntax: syntax, codec: c, decoder: decoder, partSize: partSize}
	if c != format.Uncompressed || syntax.End != nil || syntax.Charset != nil || syntax.Header+syntax.Footer > 0 {
		f.partSize = max(1, in.Size())
	}
	return f, nil
}

func (f *file) Schema() batch.Schema { return f.schema }

func (f *file) Parts() int { return int(max(1, (f.in.Size()+f.partSize-1)/f.partSize)) }

// Read takes the lines that follow the LFs in the part's range of bytes.
func (f *file) Read(part int, columns []int) (batch.Reader, error) {
	var start, end int64
	var err error
	limit := int64(part+1) * f.partSize
	if part > 0 {
		start, err = f.afterLF(limit-f.partSize, limit)
	}
	if err == nil && start < f.in.Size() {
		end, err = f.afterLF(limit, f.in.Size())
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.in.Name(), err)
	}
	return newReader(f, start, max(start, end), f.decoder(columns)), nil
}

// afterLF returns the offset after the first LF in a range, or the file's size if it has none.
func (f *file) afterLF(from, to int64) (int64, error) {
	to = min(to, f.in.Size())
	var buffer []byte
	for ; from < to; from += int64(len(buffer)) {
		if buffer == nil {
			buffer = make([]byte, 64<<10)
		}
		buffer = buffer[:min(int64(len(buffer)), to-from)]
		if _, err := io.ReadFull(io.NewSectionReader(whole{f.in}, from, to-from), buffer); err != nil {
			return 0, err
		}
		if i := bytes.IndexByte(buffer, '\n'); i >= 0 {
			return from + int64(i) + 1, nil
		}
	}
	return f.in.Size(), nil
}
