package textrow

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"ladle/internal/batch"
	"ladle/internal/format"
)

// The markers. These names are stored beside data, so a new meaning needs a new name.
const (
	// MarkerPrefix starts the name of every marker, of any version.
	MarkerPrefix = ".ladle-text-"
	// QuotedMarker says that quotes enclose fields as in RFC 4180, and that the null text in quotes is a string.
	QuotedMarker = MarkerPrefix + "v1-quoted"
	// LiteralMarker says that quotes are part of the values.
	LiteralMarker = MarkerPrefix + "v1-literal"
	// NoHeaderMarker says that a first line which spells the column names is a row. The others say so too.
	NoHeaderMarker = MarkerPrefix + "v1-no-header"
	// HiveMarker says that the files are those of a Hive table with escapes, in which \N is NULL and binary is base64.
	HiveMarker = MarkerPrefix + "v1-hive"
)

// None is the Quote or Escape that turns it off.
const None = "\x00"

const defaultNull = "null"

var doubleQuote = []byte{'"'}

// sqoop is the dialect of plain directories.
type sqoop struct {
	format.Delimiters
	framing                    Framing
	charset                    encoding.Encoding
	field, line, quote, escape []byte   // the last two may be nil
	breaks                     [][]byte // what ends a field
}

func newSqoop(flags format.Delimiters, framing Framing) (*sqoop, error) {
	d := &sqoop{Delimiters: flags, framing: framing}
	if d.Hive {
		d.Field, d.Line, d.Quote, d.Escape = cmp.Or(d.Field, "\x01"), "", None, cmp.Or(strings.Trim(d.Escape, None), `\`)
	}
	d.field, d.line = []byte(cmp.Or(d.Field, ",")), []byte(cmp.Or(d.Line, "\n"))
	d.breaks = [][]byte{d.field, d.line}
	if d.endsWithNewline() {
		d.breaks = append(d.breaks, []byte{'\r'})
	}
	if d.Quote != "" && d.Quote != None {
		d.quote = []byte(d.Quote)
	}
	// A quote that escapes itself is a doubled quote, which needs no escape character.
	if d.Escape != "" && d.Escape != None && d.Escape != d.Quote {
		d.escape = []byte(d.Escape)
	}
	d.QuoteAll = d.QuoteAll && d.quote != nil
	all := d.specials()
	for i, c := range all {
		if !utf8.Valid(c) || utf8.RuneCount(c) != 1 {
			return nil, fmt.Errorf("the delimiter %q must be one character", c)
		}
		if containsAny(c, all[:i]) {
			return nil, fmt.Errorf("%q has two jobs: the field, line, enclosing and escape characters must differ", c)
		}
	}
	var ok bool
	if d.charset, ok = findCharset(d.Encoding); !ok {
		return nil, fmt.Errorf("unknown encoding %q: give --input-encoding a name such as windows-1252, ISO-8859-1 or UTF-16", d.Encoding)
	}
	return d, nil
}

func (d *sqoop) endsWithNewline() bool { return string(d.line) == "\n" }

func (d *sqoop) specials() [][]byte {
	return slices.DeleteFunc(append(slices.Clone(d.breaks), d.quote, d.escape), func(c []byte) bool { return c == nil })
}

// nullText returns what stands for NULL in a column, and the end of the flag that sets it.
func (d *sqoop) nullText(f batch.Field) (text []byte, flag string) {
	given, flag := d.NullNonString, "null-non-string"
	if f.Type.Kind.IsText() && !slices.Contains(d.NonStrings, f.Name) {
		given, flag = d.NullString, "null-string"
	}
	if given == nil {
		return []byte(defaultNull), flag
	}
	return []byte(*given), flag
}

// A sqoopWriter is the dialect as one file is written in it.
type sqoopWriter struct {
	sqoop
	encoder *Encoder
	unasked bool // no delimiter flag was given, so the quotes are our own idea
}

var errNoColumns = errors.New("text needs at least one column")

func (d *sqoop) Encoder(schema batch.Schema) (*Encoder, error) {
	if len(schema) == 0 {
		return nil, errNoColumns
	}
	e := &Encoder{separator: d.field}
	if d.framing == Lines {
		e.end = d.line
	}
	w := &sqoopWriter{sqoop: *d, encoder: e, unasked: d.Field+d.Line+d.Quote+d.Escape == ""}
	if w.unasked {
		w.quote = doubleQuote
	}
	for _, f := range schema {
		c, err := w.column(f)
		if err != nil {
			return nil, err
		}
		e.columns = append(e.columns, c)
	}
	return e, nil
}

func (w *sqoopWriter) column(f batch.Field) (column, error) {
	nullText, flag := w.nullText(f)
	null, err := w.appendField(nil, nullText)
	if err != nil || w.unasked && !bytes.Equal(null, nullText) {
		return column{}, fmt.Errorf("the null text %q holds a delimiter or starts with a quote: choose another with --%s", nullText, flag)
	}
	c := column{special: w.specials(), lookalike: nullText, allSuspect: w.QuoteAll, null: null}
	if w.Quote == "" && !w.unasked {
		c.special = append(c.special, doubleQuote)
	}
	c.guard = func(dst, value []byte) ([]byte, error) {
		start := len(dst)
		dst, err := w.appendField(dst, value)
		if err != nil || !bytes.Equal(value, nullText) && !bytes.Equal(dst[start:], nullText) {
			return dst, err
		}
		if dst = w.appendLookalike(dst[:start], value); bytes.Equal(dst[start:], null) || bytes.Equal(dst[start:], nullText) {
			return nil, fmt.Errorf("%q would be read as NULL: choose another text for NULL with --%s", value, flag)
		}
		return dst, nil
	}
	return c, nil
}

// appendField writes a value as Sqoop does, except where that could not be read
// back: a CR is guarded like a newline, and a quote in quotes is doubled.
func (w *sqoopWriter) appendField(dst, value []byte) ([]byte, error) {
	breaks := containsAny(value, w.breaks)
	if w.quote != nil {
		enclose := w.QuoteAll || breaks || w.escape == nil && bytes.HasPrefix(value, w.quote)
		return w.appendQuoted(dst, value, enclose, -1), nil
	}
	if breaks && w.escape == nil {
		return nil, fmt.Errorf("%.60q holds a field or line delimiter: add --escaped-by or --enclosed-by, "+
			"or remove line ends with --hive-drop-import-delims", value)
	}
	if w.Quote == "" && bytes.HasPrefix(value, doubleQuote) {
		w.encoder.marker = LiteralMarker
	}
	return w.appendEscaped(dst, value, -1), nil
}

// appendLookalike sets a value apart from the null text that it spells, if the
// flags leave a way: by an escape that it does not need, or else by quotes.
func (w *sqoopWriter) appendLookalike(dst, value []byte) []byte {
	needless := -1
	if w.escape != nil {
		// The last will do: other readers take an escape before the n of null for a newline.
		needless = bytes.LastIndexFunc(value, func(r rune) bool { return !containsAny([]byte(string(r)), w.specials()) })
	}
	if w.quote == nil {
		return w.appendEscaped(dst, value, needless)
	}
	if needless < 0 {
		w.encoder.marker = QuotedMarker
	}
	return w.appendQuoted(dst, value, needless < 0 || w.QuoteAll || containsAny(value, w.breaks), needless)
}

func (w *sqoopWriter) appendQuoted(dst, value []byte, enclose bool, needless int) []byte {
	if !enclose {
		return w.appendEscaped(dst, value, needless)
	}
	if w.unasked {
		w.encoder.marker = QuotedMarker
	}
	dst = append(dst, w.quote...)
	for w.escape == nil {
		before, after, found := bytes.Cut(value, w.quote)
		if !found {
			break
		}
		dst, value = append(append(append(dst, before...), w.quote...), w.quote...), after
	}
	return append(w.appendEscaped(dst, value, needless), w.quote...)
}

// appendEscaped puts the escape before whatever needs one, and before value[needless].
func (d *sqoop) appendEscaped(dst, value []byte, needless int) []byte {
	if d.escape == nil {
		return append(dst, value...)
	}
	guarded := d.breaks
	if d.quote != nil {
		guarded = [][]byte{d.quote}
	}
	for i, c := range value {
		escape := i == needless || c == d.escape[0] && bytes.HasPrefix(value[i:], d.escape)
		for _, g := range guarded {
			escape = escape || c == g[0] && bytes.HasPrefix(value[i:], g)
		}
		if escape {
			dst = append(dst, d.escape...)
		}
		dst = append(dst, c)
	}
	return dst
}
