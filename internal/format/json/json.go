// Package json reads the files of Hive tables that use either JsonSerDe.
package json

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"ladle/internal/batch"
	"ladle/internal/format"
	"ladle/internal/format/codec"
	"ladle/internal/format/jsonvalue"
	"ladle/internal/format/lines"
	"ladle/internal/format/textrow"
)

// The SerDes.
const (
	HiveSerDe     = "org.apache.hadoop.hive.serde2.JsonSerDe"
	HCatalogSerDe = "org.apache.hive.hcatalog.data.JsonSerDe"
)

const binaryFormat = "json.binary.format"

// Format is a JSON object on each line. Keys match columns without regard to case.
type Format struct{}

// Extension is the codec's.
func (Format) Extension(layout format.Layout) string { return codec.Extension(layout.Codec) }

// NewWriter always refuses.
func (Format) NewWriter(io.Writer, batch.Schema, format.Layout) (format.Writer, error) {
	return nil, errors.New("JSON tables can only be read: import into a table stored as ORC or TEXTFILE")
}

// Open takes the declared schema as the file's.
func (Format) Open(in format.Input, declared batch.Schema, layout format.Layout) (format.File, error) {
	if layout.SerDe != HiveSerDe && layout.SerDe != HCatalogSerDe {
		return nil, fmt.Errorf("the SerDe %q is not supported for JSON: use %s", layout.SerDe, HiveSerDe)
	}
	syntax, err := lines.TableSyntax(layout.Properties)
	if err == nil {
		err = textrow.CheckTimestampFormats(layout.Properties, declared)
	}
	if err != nil {
		return nil, err
	}
	charset, err := textrow.TableCharset(layout.Properties)
	if err != nil {
		return nil, err
	}
	rules := rules{
		rawBinary:    strings.EqualFold(layout.Properties[binaryFormat], "rawstring"),
		blankIsNulls: strings.EqualFold(layout.Properties["text.null.empty.line"], "true"),
	}
	return lines.Open(in, declared, syntax, func(columns []int) lines.Decoder {
		return textrow.Recoded(charset, rules.decoder(declared, columns))
	})
}

type rules struct{ rawBinary, blankIsNulls bool }

func (r rules) decoder(schema batch.Schema, columns []int) lines.Decoder {
	parser, values := jsonvalue.Parser{Leaf: r.leaf, Member: member}, make([][]byte, len(schema))
	return func(line []byte, b *batch.Batch) error {
		if len(bytes.TrimSpace(line)) == 0 {
			if !r.blankIsNulls {
				return nil
			}
			line = []byte("{}")
		}
		line, err := jsonvalue.Check(line)
		if err != nil || line[0] != '{' {
			return fmt.Errorf("each line must be one whole JSON object: %w", cmp.Or(err, errors.New("this is another kind of value")))
		}
		if err := parser.Members(values, schema, line); err != nil {
			return err
		}
		for i, c := range columns {
			if err := parser.Append(b.Columns[i], values[c]); err != nil {
				return textrow.InColumn(schema[c].Name, err)
			}
		}
		b.Rows++
		return nil
	}
}

// member also knows _col0, _col1..., the keys that Hive writes for a query's columns.
func member(members batch.Schema, key []byte) (int, error) {
	i := jsonvalue.Index(members, key)
	if digits, ok := bytes.CutPrefix(key, []byte("_col")); ok && i < 0 {
		if n, err := strconv.ParseUint(string(digits), 10, 31); err == nil && int(n) < len(members) {
			return int(n), nil
		}
	}
	return i, nil
}

// leaf fails on a value of the wrong type. Some versions of Hive do so too, and others show 0 or false.
func (r rules) leaf(v *batch.Vector, text []byte, quoted bool) error {
	kind := v.Type.Kind
	if kind == batch.Binary {
		if !r.rawBinary {
			return appendBase64(v, text)
		}
		v.AppendBytes(text)
		return nil
	}
	if !quoted && (text[0] == '{' || text[0] == '[') && kind != batch.String {
		return jsonvalue.Mismatch(v, text)
	}
	row := v.Len()
	if err := textrow.AppendAsHive(v, text); err != nil {
		return err
	}
	if v.IsNull(row) && kind != batch.Decimal {
		return jsonvalue.Mismatch(v, text)
	}
	return nil
}

func appendBase64(v *batch.Vector, text []byte) error {
	if !jsonvalue.AppendBase64(v, text) {
		return fmt.Errorf("%.60q is not base64: if the table holds plain strings there, set its property %s=rawstring", text, binaryFormat)
	}
	return nil
}
