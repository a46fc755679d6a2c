// Package csv reads the files of Hive tables that use OpenCSVSerde.
package csv

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode"
	"unicode/utf8"

	"ladle/internal/batch"
	"ladle/internal/format"
	"ladle/internal/format/codec"
	"ladle/internal/format/lines"
	"ladle/internal/format/textrow"
)

// SerDe is the class of these tables.
const SerDe = "org.apache.hadoop.hive.serde2.OpenCSVSerde"

// Format is CSV as OpenCSVSerde reads it: a row is one line, and every column is a string.
type Format struct{}

// Extension is the codec's.
func (Format) Extension(layout format.Layout) string { return codec.Extension(layout.Codec) }

// NewWriter always refuses.
func (Format) NewWriter(io.Writer, batch.Schema, format.Layout) (format.Writer, error) {
	return nil, errors.New("OpenCSVSerde tables can only be read, since they hold neither NULLs, types nor newlines: " +
		"import into a table stored as ORC or TEXTFILE")
}

// Open gives the declared columns the type string, as Hive does.
func (Format) Open(in format.Input, declared batch.Schema, layout format.Layout) (format.File, error) {
	syntax, err := lines.TableSyntax(layout.Properties)
	if err != nil {
		return nil, err
	}
	d, err := newDialect(layout.Properties)
	if err != nil {
		return nil, err
	}
	charset, err := textrow.TableCharset(layout.Properties)
	if err != nil {
		return nil, err
	}
	schema := make(batch.Schema, len(declared))
	for i, f := range declared {
		schema[i] = batch.Field{Name: f.Name, Type: batch.Type{Kind: batch.String}}
	}
	return lines.Open(in, schema, syntax, func(columns []int) lines.Decoder {
		p := &parser{dialect: d, schema: schema, columns: columns, fields: batch.NewVector(batch.Type{Kind: batch.String})}
		return textrow.Recoded(charset, p.decode)
	})
}

type dialect struct{ separator, quote, escape rune }

func newDialect(properties map[string]string) (dialect, error) {
	first := func(key string, otherwise rune) rune {
		for _, r := range properties[key] {
			return r
		}
		return otherwise
	}
	d := dialect{first("separatorChar", ','), first("quoteChar", '"'), first("escapeChar", '"')}
	if d.escape == '"' { // the default for writing, which the SerDe swaps for the default for reading
		d.escape = '\\'
	}
	if d.separator == d.quote || d.separator == d.escape || d.quote == d.escape && d.quote != 0 {
		return d, fmt.Errorf("the table's separatorChar %q, quoteChar %q and escapeChar %q must differ", d.separator, d.quote, d.escape)
	}
	return d, nil
}

type parser struct {
	dialect
	schema  batch.Schema
	columns []int
	fields  *batch.Vector
}

func (p *parser) decode(line []byte, b *batch.Batch) error {
	p.split(line)
	for i, c := range p.columns {
		if c >= p.fields.Len() {
			b.Columns[i].AppendNull()
		} else if err := textrow.AppendAsHive(b.Columns[i], p.fields.Bytes(c)); err != nil {
			return textrow.InColumn(p.schema[c].Name, err)
		}
	}
	b.Rows++
	return nil
}

// split follows OpenCSV, oddities included, since that is what Hive shows: an
// escape that escapes nothing vanishes, and so does a field whose quote stays open.
func (p *parser) split(line []byte) {
	fields := p.fields
	fields.Reset()
	var quoted, begun bool
	previous := p.separator
	for rest, position := line, 0; len(rest) > 0 && len(fields.Offsets) <= len(p.schema); position++ {
		c, size := utf8.DecodeRune(rest)
		raw := rest[:size]
		rest = rest[size:]
		next, nextSize := rune(-1), 0
		if (c == p.escape || c == p.quote) && len(rest) > 0 {
			next, nextSize = utf8.DecodeRune(rest)
		}
		switch literal := (quoted || begun) && (next == p.quote || c == p.escape && next == p.escape); {
		case literal:
			fields.Data = append(fields.Data, rest[:nextSize]...)
			begun = begun != (c != p.escape)
			c, rest, position = next, rest[nextSize:], position+1
		case c == p.escape:
		case c == p.quote:
			if position > 2 && previous != p.separator && next >= 0 && next != p.separator {
				p.innerQuote(raw)
			}
			quoted, begun = !quoted, !begun
		case c == p.separator && !quoted:
			fields.EndBytes()
			begun = false
		default:
			fields.Data, begun = append(fields.Data, raw...), true
		}
		previous = c
	}
	if !quoted && len(line) > 0 {
		fields.EndBytes()
	}
}

// innerQuote keeps a quote in the middle of a field, unless only white space came before it.
func (p *parser) innerQuote(quote []byte) {
	start := p.fields.Offsets[p.fields.Len()]
	if soFar := p.fields.Data[start:]; len(soFar) > 0 && len(bytes.TrimRightFunc(soFar, unicode.IsSpace)) == 0 {
		p.fields.Data = p.fields.Data[:start]
	} else {
		p.fields.Data = append(p.fields.Data, quote...)
	}
}
