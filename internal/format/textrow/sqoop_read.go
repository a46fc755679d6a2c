package textrow

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"ladle/internal/batch"
	"ladle/internal/format/jsonvalue"
	"ladle/internal/format/lines"
	"ladle/typemap"
)

// A nullRule knows the ways in which a column's NULL is written.
type nullRule struct {
	text, escaped []byte
	inQuotes      bool       // also when it is quoted
	empty         bool       // an empty field too, since no value of the type is empty
	others        []nullRule // also NULL, since they spell no value either
	doubtful      *string    // may be NULL or a string
}

func (d *sqoop) columnNullRule(column batch.Field) nullRule {
	kind := column.Type.Kind
	if d.Hive {
		return nullRule{text: []byte(hiveNull), escaped: []byte(hiveNull)}
	}
	rule := d.nullRule(column)
	if slices.Contains(d.NonStrings, column.Name) {
		kind, rule.empty = batch.Int, true
		rule.others = append(rule.others, d.nullRule(batch.Field{Type: column.Type}))
	}
	if kind.IsText() {
		rule.doubtful = d.RivalNullString
	} else if rival := d.RivalNullNonString; rival != nil && *rival != "" {
		rule.others = append(rule.others, nullRule{text: []byte(*rival), escaped: []byte(*rival)})
	}
	return rule
}

func (d *sqoop) nullRule(f batch.Field) nullRule {
	kind := f.Type.Kind
	text, _ := d.nullText(f)
	written, _ := (&sqoopWriter{sqoop: *d, encoder: new(Encoder)}).appendField(nil, text)
	rule := nullRule{text: text, escaped: d.appendEscaped(nil, text, -1), inQuotes: !d.QuotedNotNull, empty: !kind.IsText() && kind != batch.Binary}
	if d.quote != nil && bytes.HasPrefix(written, d.quote) {
		rule.escaped, rule.inQuotes = written[len(d.quote):len(written)-len(d.quote)], true
	}
	return rule
}

func (n *nullRule) matches(f field) bool {
	for i := range n.others {
		if n.others[i].matches(f) {
			return true
		}
	}
	return len(f.inner) == 0 && n.empty ||
		(n.inQuotes || !f.quoted) && (bytes.Equal(f.inner, n.text) || bytes.Equal(f.inner, n.escaped))
}

type sqoopReader struct {
	*sqoop
	schema  batch.Schema
	nulls   []nullRule
	columns []int
	// emptyRow, if set, is a row of empty fields, which no import would write under these flags.
	emptyRow []byte
	plain    plainReader
	fields   []field
	value    []byte
}

func (d *sqoop) Decoder(schema batch.Schema) (func(columns []int) lines.Decoder, error) {
	nulls := make([]nullRule, len(schema))
	for i, f := range schema {
		nulls[i] = d.columnNullRule(f)
	}
	var emptyRow []byte
	isEmpty := func(text *string) bool { return text != nil && *text == "" }
	if len(schema) > 1 && slices.ContainsFunc(nulls, func(n nullRule) bool { return n.empty }) &&
		!slices.ContainsFunc([]*string{d.NullString, d.NullNonString, d.RivalNullNonString}, isEmpty) {
		emptyRow = bytes.Repeat(d.field, len(schema)-1)
	}
	return func(columns []int) lines.Decoder {
		r := &sqoopReader{sqoop: d, schema: schema, nulls: nulls, columns: columns, emptyRow: emptyRow}
		r.plain.escape, r.plain.opensQuote[cmp.Or(d.Quote, `"`)[0]] = d.escape, true
		r.plain.field = func(c int, v *batch.Vector, text []byte) error { return r.appendField(c, v, field{inner: text}) }
		r.plain.plan(schema, columns, d.field, func(c int) ([]byte, bool) {
			n := &nulls[c]
			return n.text, n.others == nil && n.doubtful == nil
		})
		return r.decode
	}, nil
}

func (r *sqoopReader) decode(text []byte, b *batch.Batch) error {
	if len(r.schema) != 1 && len(bytes.TrimLeft(text, " \t")) == 0 && !bytes.Contains(text, r.field) {
		return nil
	} else if r.emptyRow != nil && bytes.Equal(text, r.emptyRow) {
		return errors.New("the row has only empty fields, like a spreadsheet's blank row: remove it, or take it as a row with --input-null-non-string ''")
	}
	// A decoder puts U+FFFD for bytes that its character set does not have.
	if r.charset != nil && bytes.ContainsRune(text, utf8.RuneError) && !strings.HasPrefix(strings.ToUpper(r.Encoding), "UTF") {
		return fmt.Errorf("the text is not in %s: name its character set with --input-encoding", r.Encoding)
	}
	var err error
	if done := r.plain.read(text, b); done < len(r.schema) {
		err = r.decodeFields(text, b, done)
	}
	if err == nil {
		b.Rows++
	} else if !utf8.Valid(text) {
		return errNotUTF8
	}
	return err
}

// decodeFields adds the columns from first on.
func (r *sqoopReader) decodeFields(text []byte, b *batch.Batch, first int) error {
	fields, count, err := r.split(r.fields, text, len(r.schema))
	if r.fields = fields; err != nil {
		return err
	}
	if count != len(r.schema) {
		return r.wrongCount(text, count, len(r.schema))
	}
	for i, c := range r.columns {
		if c < first {
			continue
		}
		if err := r.appendField(c, b.Columns[i], fields[c]); err != nil {
			return InColumn(r.schema[c].Name, err)
		}
	}
	return nil
}

func (r *sqoopReader) appendField(c int, v *batch.Vector, f field) error {
	null := &r.nulls[c]
	if null.matches(f) {
		v.AppendNull()
		return nil
	} else if null.doubtful != nil && !f.quoted && string(f.inner) == *null.doubtful {
		return fmt.Errorf("%q may be a string, but is NULL to Sqoop under these flags: name the text for NULL with --input-null-string", f.inner)
	}
	value := r.unescape(f)
	if r.Hive && v.Type.Kind == batch.Binary {
		return AppendAsHive(v, value)
	} else if v.AppendParsed(value) {
		return nil
	}
	return r.appendUnusual(v, value)
}

func (r *sqoopReader) unescape(f field) []byte {
	text := f.inner
	if (r.escape == nil || !bytes.Contains(text, r.escape)) && (!f.quoted || !bytes.Contains(text, r.quote)) {
		return text
	} else if r.Hive {
		r.value = unescapeAsHive(r.value[:0], text, r.escape[0])
		return r.value
	}
	r.value = r.value[:0]
	for ; len(text) > 0; text = text[1:] {
		if r.escape != nil && len(text) > len(r.escape) && bytes.HasPrefix(text, r.escape) {
			text = text[len(r.escape):]
		} else if f.quoted && len(text) > len(r.quote) && bytes.HasPrefix(text, r.quote) {
			text = text[len(r.quote):]
		}
		r.value = append(r.value, text[0])
	}
	return r.value
}

// appendUnusual adds a nested value, or explains why a primitive one was refused.
func (r *sqoopReader) appendUnusual(v *batch.Vector, text []byte) error {
	_, flag := r.nullText(batch.Field{Type: v.Type})
	switch kind := v.Type.Kind; {
	case kind.IsText():
		return fmt.Errorf("%.60q is too long for %s", text, v.Type)
	case v.AppendParsed(typemap.Tidy(text, kind)):
		return nil
	case kind == batch.Boolean:
		return fmt.Errorf("%.60q is not one of true, t, yes, on, 1, false, f, no, off and 0: if it stands for NULL, give it to --input-%s", text, flag)
	case !kind.IsNested():
		return fmt.Errorf("%w%s: if it stands for NULL, give it to --input-%s", jsonvalue.Mismatch(v, text), spellings[kind], flag)
	}
	text, err := jsonvalue.Check(text)
	if err != nil {
		return err
	}
	return exactJSON.Append(v, text)
}

var spellings = map[batch.Kind]string{
	batch.Date: ", which is written as 2020-01-31", batch.Timestamp: ", which is written as 2020-01-31 13:05:09, with no zone",
	batch.Binary: ", which is written in hex",
}

// exactJSON is the inverse of Vector.SpellJSON.
var exactJSON = jsonvalue.Parser{
	Leaf: func(v *batch.Vector, text []byte, _ bool) error {
		if binary := v.Type.Kind == batch.Binary; binary && jsonvalue.AppendBase64(v, text) || !binary && v.AppendParsed(text) {
			return nil
		}
		return jsonvalue.Mismatch(v, text)
	},
	Member: func(members batch.Schema, key []byte) (int, error) {
		if i := jsonvalue.Index(members, key); i >= 0 {
			return i, nil
		}
		return -1, fmt.Errorf("the struct has no member %.60q", key)
	},
}
