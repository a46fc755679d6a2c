// Package textrow spells rows as delimited text and reads them back, in two
// dialects: Sqoop's for plain directories, and LazySimpleSerDe's for Hive tables.
// Text files, SequenceFiles and RCFiles differ only in how they frame them.
package textrow

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"

	"ladle/internal/batch"
	"ladle/internal/format"
	"ladle/internal/format/lines"
)

// A Framing says what a file does to keep rows and fields apart, and so what the text must avoid.
type Framing int

// The framings.
const (
	Lines   Framing = iota // nothing: a row ends with a line end
	Records                // each row has a length
	Fields                 // each field has a length
)

// A Dialect is one way of spelling rows. It is safe for concurrent use.
type Dialect interface {
	// Encoder refuses a schema that the dialect cannot write.
	Encoder(schema batch.Schema) (*Encoder, error)
	// Decoder refuses a schema that the dialect cannot read, or returns what makes
	// a decoder for a choice of its columns.
	Decoder(schema batch.Schema) (func(columns []int) lines.Decoder, error)
	// Syntax says where the rows are in a file of lines.
	Syntax(schema batch.Schema) (lines.Syntax, error)
	// Count returns the number of fields in a row.
	Count(text []byte) int
}

// LazySimpleSerDe is the class of Hive's delimited text.
const LazySimpleSerDe = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"

// For returns the dialect of a directory or table.
func For(layout format.Layout, framing Framing) (Dialect, error) {
	switch layout.SerDe {
	case "":
		return newSqoop(layout.Delimiters, framing)
	case LazySimpleSerDe:
		return NewLazy(layout.Properties, framing)
	}
	return nil, fmt.Errorf("the SerDe %s is not supported for %s tables: use a table with ROW FORMAT DELIMITED, or stored as ORC", layout.SerDe, layout.Format)
}

// maxGuessedColumns is several times what any database allows a table.
const maxGuessedColumns = 1 << 16

// Guess returns the string columns _c0, _c1... that the first row of a file has
// fields for, passing over blank rows. Open opens the file with a given decoder.
func Guess(d Dialect, open func(decoder func([]int) lines.Decoder) (format.File, error)) (batch.Schema, error) {
	n, found := 1, errors.New("found")
	f, err := open(func([]int) lines.Decoder {
		return func(text []byte, _ *batch.Batch) error {
			if len(text) == 0 {
				return nil
			}
			if n = d.Count(text); n > maxGuessedColumns {
				return fmt.Errorf("the row has more than %d fields: look for a wrong line delimiter", maxGuessedColumns)
			}
			return found
		}
	})
	if err != nil {
		return nil, err
	}
	r, err := f.Read(0, nil)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	if err := r.Read(new(batch.Batch)); !errors.Is(err, found) && !errors.Is(err, io.EOF) {
		return nil, err
	}
	schema := make(batch.Schema, n)
	for i := range schema {
		schema[i] = batch.Field{Name: fmt.Sprintf("_c%d", i), Type: batch.Type{Kind: batch.String}}
	}
	return schema, nil
}

// findCharset returns nil for UTF-8.
func findCharset(name string) (charset encoding.Encoding, ok bool) {
	if name == "" || strings.EqualFold(strings.ReplaceAll(name, "-", ""), "utf8") {
		return nil, true
	}
	if charset, _ = ianaindex.IANA.Encoding(name); charset != nil {
		return charset, true
	}
	// The web's names cover cp1252 and sjis, but take some other sets for windows-1252.
	charset, err := htmlindex.Get(name)
	return charset, err == nil && (charset != charmap.Windows1252 || strings.Contains(name, "1252"))
}

// isEscaped reports whether what follows before is escaped.
func isEscaped(before, escape []byte) (escaped bool) {
	for len(escape) > 0 && bytes.HasSuffix(before, escape) {
		before, escaped = before[:len(before)-len(escape)], !escaped
	}
	return escaped
}

// cut is bytes.Cut at the first delimiter that is not escaped.
func cut(text, delimiter, escape []byte) (before, after []byte, found bool) {
	for from := 0; ; {
		var i int
		if len(delimiter) == 1 {
			i = bytes.IndexByte(text[from:], delimiter[0])
		} else {
			i = bytes.Index(text[from:], delimiter)
		}
		if i < 0 {
			return text, nil, false
		}
		end := from + i + len(delimiter)
		if escape == nil || !isEscaped(text[from:from+i], escape) {
			return text[:from+i], text[end:], true
		}
		from = end
	}
}

func containsAny(text []byte, patterns [][]byte) bool {
	for _, p := range patterns {
		if bytes.Contains(text, p) {
			return true
		}
	}
	return false
}

// InColumn names the column that a decoder failed in.
func InColumn(name string, err error) error { return fmt.Errorf("column %q: %w", name, err) }
