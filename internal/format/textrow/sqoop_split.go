package textrow

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"ladle/internal/batch"
	"ladle/internal/format/lines"
)

func (d *sqoop) Syntax(schema batch.Schema) (lines.Syntax, error) {
	s := lines.Syntax{Charset: d.charset}
	if d.quote != nil || d.escape != nil && !d.Hive || !d.endsWithNewline() {
		s.End = d.rowEnd
	}
	if d.SkipLines != nil {
		if s.Header = *d.SkipLines; s.Header == 0 {
			return s, nil
		}
	}
	s.Skipped = func(text []byte) error {
		if d.charset == nil && (bytes.HasPrefix(text, []byte("\xff\xfe")) || bytes.HasPrefix(text, []byte("\xfe\xff"))) {
			return errNotUTF8
		} else if names := d.header(text, schema); names != nil && !slices.Equal(names, schema.Names()) {
			return fmt.Errorf("the header has the columns in another order, and fields go by their place: add --columns %s", strings.Join(names, ","))
		}
		return nil
	}
	s.First = func(text []byte, line int, err error) error {
		switch {
		case d.header(text, schema) != nil && s.Header == 0:
			return fmt.Errorf("the line holds the column names: pass over it with --skip-lines %d, or take it as a row with --skip-lines 0", line)
		case d.header(text, schema) != nil:
			return fmt.Errorf("the line holds the column names: pass over it with --skip-lines %d", line)
		case err != nil && utf8.Valid(text):
			return fmt.Errorf("%w; if the line is a header or title, add --skip-lines %d", err, line)
		}
		return err
	}
	return s, nil
}

var errNotUTF8 = errors.New("the text is not UTF-8: name its character set with --input-encoding, such as windows-1252 or UTF-16")

// header returns the columns in the order in which a line names them, or nil if it does not name just those.
func (d *sqoop) header(text []byte, schema batch.Schema) (names []string) {
	fields, count, _ := d.split(nil, text, len(schema))
	if count != len(schema) {
		return nil
	}
	unnamed := map[string][]string{}
	for _, column := range schema {
		key := strings.ToLower(column.Name)
		unnamed[key] = append(unnamed[key], column.Name)
	}
	for _, f := range fields {
		key := strings.ToLower(strings.Trim(string(f.inner), ` "`))
		if len(unnamed[key]) == 0 {
			return nil
		}
		names, unnamed[key] = append(names, unnamed[key][0]), unnamed[key][1:]
	}
	return names
}

// wrongCount explains a row that has not one field for each column.
func (d *sqoop) wrongCount(text []byte, count, columns int) error {
	for _, other := range []struct{ delimiter, typed string }{{",", ","}, {";", ";"}, {"|", "|"}, {"\t", `\t`}, {"\x01", `\001`}} {
		if columns > 1 && other.delimiter != string(d.field) && bytes.Count(text, []byte(other.delimiter)) == columns-1 {
			return fmt.Errorf("expected %d fields but found %d: the row seems to need --input-fields-terminated-by '%s'", columns, count, other.typed)
		}
	}
	return fmt.Errorf("expected %d fields but found %d: check --input-fields-terminated-by (now %q), "+
		"--input-optionally-enclosed-by, --input-escaped-by and --columns", columns, count, d.field)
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
