package textrow

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"ladle/internal/batch"
	"ladle/internal/format/jsonvalue"
	"ladle/internal/format/lines"
)

func (d *sqoop) Syntax(schema batch.Schema) (lines.Syntax, error) {
	s := lines.Syntax{Charset: d.charset}
	if d.quote != nil || d.escape != nil || !d.endsWithNewline() {
		s.End = d.rowEnd
	}
	if d.SkipLines != nil {
		s.Header = *d.SkipLines
		return s, nil
	}
	s.First = func(text []byte, err error) error {
		switch {
		case d.isHeader(text, schema):
			return errors.New("the line holds the column names: pass over it with --skip-lines 1, or take it as a row with --skip-lines 0")
		case err != nil && utf8.Valid(text):
			return fmt.Errorf("%w; if the line is a header or title, add --skip-lines 1", err)
		}
		return err
	}
	return s, nil
}

func (d *sqoop) isHeader(text []byte, schema batch.Schema) bool {
	fields, count, _ := d.split(nil, text, len(schema))
	named := map[string]bool{}
	for _, f := range fields {
		named[strings.ToLower(strings.Trim(string(f.inner), ` "`))] = true
	}
	return count == len(schema) && !slices.ContainsFunc(schema, func(f batch.Field) bool { return !named[strings.ToLower(f.Name)] })
}

// rowEnd finds the first line delimiter that is neither escaped nor in quotes.
func (d *sqoop) rowEnd(data []byte) (end, next int) {
	end, next = d.lineEnd(data, 0)
	for from := 0; end >= 0 && d.quote != nil; {
		i := bytes.Index(data[from:end], d.quote)
		if i < 0 {
			break
		}
		before, afterField := bytes.CutSuffix(data[:from+i], d.field)
		opens := from+i == 0 || afterField && !isEscaped(before, d.escape)
		if from += i + len(d.quote); !opens {
			continue
		}
		_, rest, closed := d.cutQuoted(data[from:], d.quote)
		if !closed {
			return -1, -1
		}
		if from = len(data) - len(rest); from > end {
			end, next = d.lineEnd(data, from)
		}
	}
	return end, next
}

func (d *sqoop) lineEnd(data []byte, from int) (end, next int) {
	if !d.endsWithNewline() {
		before, after, found := cut(data[from:], d.line, d.escape)
		if !found {
			return -1, -1
		}
		return from + len(before), len(data) - len(after)
	}
	for {
		if end, next = lines.End(data[from:]); end < 0 {
			return -1, -1
		}
		if !isEscaped(data[from:from+end], d.escape) {
			return from + end, from + next
		}
		from += end + 1
	}
}

// cutQuoted cuts what follows an opening quote at the closing one.
func (d *sqoop) cutQuoted(text, quote []byte) (inner, rest []byte, closed bool) {
	for rest = text; ; rest = rest[len(quote):] {
		if _, rest, closed = cut(rest, quote, d.escape); !closed {
			return nil, nil, false
		}
		if !bytes.HasPrefix(rest, quote) {
			return text[:len(text)-len(rest)-len(quote)], rest, true
		}
	}
}

// A field is still escaped, but has lost its quotes.
type field struct {
	inner  []byte
	quoted bool
}

// split counts the fields of a row, and returns at most limit of them in the memory of fields.
func (d *sqoop) split(fields []field, text []byte, limit int) (_ []field, count int, err error) {
	fields = fields[:0]
	for more := true; more; count++ {
		var f field
		if f.quoted = d.quote != nil && bytes.HasPrefix(text, d.quote); f.quoted {
			var closed bool
			if f.inner, text, closed = d.cutQuoted(text[len(d.quote):], d.quote); !closed {
				return nil, count + 1, fmt.Errorf("field %d opens a quote that is never closed", count+1)
			}
			if text, more = bytes.CutPrefix(text, d.field); !more && len(text) > 0 {
				return nil, count + 1, fmt.Errorf("field %d goes on after its closing quote: name the field delimiter with "+
					"--input-fields-terminated-by, or an escape character with --input-escaped-by", count+1)
			}
		} else {
			if len(text) > 0 && text[0] == '"' && d.Quote == "" && err == nil {
				err = d.checkQuotes(text, count+1)
			}
			f.inner, text, more = cut(text, d.field, d.escape)
		}
		if count < limit {
			fields = append(fields, f)
		}
	}
	return fields, count, err
}

// checkQuotes refuses a field wholly in quotes, when nothing says what they mean.
func (d *sqoop) checkQuotes(text []byte, number int) error {
	_, rest, closed := d.cutQuoted(text[1:], doubleQuote)
	if !closed || len(rest) > 0 && !bytes.HasPrefix(rest, d.field) || containsAny(doubleQuote, d.specials()) {
		return nil
	}
	return fmt.Errorf(`field %d is in quotes: add --input-optionally-enclosed-by '"' to remove them, `+
		`or --input-enclosed-by '\000' to keep them as part of the value`, number)
}

func (d *sqoop) Count(text []byte) int {
	_, count, _ := d.split(nil, text, 0)
	return count
}

// A nullRule knows the ways in which a column's NULL is written.
type nullRule struct {
	text, escaped []byte
	inQuotes      bool       // also when it is quoted
	empty         bool       // an empty field too, since no value of the type is empty
	others        []nullRule // also NULL, since they spell no value either
	doubtful      bool       // a bare null may be NULL or a string
}

func (d *sqoop) columnNullRule(column batch.Field) nullRule {
	kind := column.Type.Kind
	rule := d.nullRule(column)
	if slices.Contains(d.NonStrings, column.Name) {
		kind, rule.empty = batch.Int, true
		rule.others = append(rule.others, d.nullRule(batch.Field{Type: column.Type}))
	}
	if rule.doubtful = kind.IsText() && d.BorrowedNullString; !kind.IsText() && d.BorrowedNullNonString {
		rule.others = append(rule.others, nullRule{text: []byte(defaultNull), escaped: []byte(defaultNull)})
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
	fields  []field
	value   []byte
}

func (d *sqoop) Decoder(schema batch.Schema) (func(columns []int) lines.Decoder, error) {
	nulls := make([]nullRule, len(schema))
	for i, f := range schema {
		nulls[i] = d.columnNullRule(f)
	}
	return func(columns []int) lines.Decoder {
		return (&sqoopReader{sqoop: d, schema: schema, nulls: nulls, columns: columns}).decode
	}, nil
}

func (r *sqoopReader) decode(text []byte, b *batch.Batch) error {
	if len(text) == 0 && len(r.schema) != 1 {
		return nil
	}
	// A decoder puts U+FFFD for bytes that its character set does not have.
	if r.charset != nil && bytes.ContainsRune(text, utf8.RuneError) && !strings.HasPrefix(strings.ToUpper(r.Encoding), "UTF") {
		return fmt.Errorf("the text is not in %s: name its character set with --input-encoding", r.Encoding)
	}
	err := r.decodeFields(text, b)
	if err != nil && !utf8.Valid(text) {
		return errors.New("the text is not UTF-8: name its character set with --input-encoding, such as windows-1252 or UTF-16")
	}
	return err
}

func (r *sqoopReader) decodeFields(text []byte, b *batch.Batch) error {
	fields, count, err := r.split(r.fields, text, len(r.schema))
	if r.fields = fields; err != nil {
		return err
	}
	if count != len(r.schema) {
		return fmt.Errorf("expected %d fields but found %d: check --input-fields-terminated-by (now %q), "+
			"--input-optionally-enclosed-by, --input-escaped-by and --columns", len(r.schema), count, r.field)
	}
	for i, c := range r.columns {
		v := b.Columns[i]
		if r.nulls[c].matches(fields[c]) {
			v.AppendNull()
		} else if r.nulls[c].doubtful && !fields[c].quoted && string(fields[c].inner) == defaultNull {
			return InColumn(r.schema[c].Name, errors.New("null is a string by --null-string, but NULL to Sqoop, which ignores that flag here: name the text for NULL with --input-null-string"))
		} else if value := r.unescape(fields[c]); !v.AppendParsed(value) {
			if err := r.appendUnusual(v, value); err != nil {
				return InColumn(r.schema[c].Name, err)
			}
		}
	}
	b.Rows++
	return nil
}

func (r *sqoopReader) unescape(f field) []byte {
	text := f.inner
	if (r.escape == nil || !bytes.Contains(text, r.escape)) && (!f.quoted || !bytes.Contains(text, r.quote)) {
		return text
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
	case kind == batch.Boolean:
		return fmt.Errorf("%.60q is not one of true, t, yes, on, 1, false, f, no, off and 0: if it stands for NULL, give it to --input-%s", text, flag)
	case !kind.IsNested():
		return fmt.Errorf("%w: if it stands for NULL, give it to --input-%s", jsonvalue.Mismatch(v, text), flag)
	}
	text, err := jsonvalue.Check(text)
	if err != nil {
		return err
	}
	return exactJSON.Append(v, text)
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
