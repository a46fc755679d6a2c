package textrow

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"ladle/internal/batch"
	"ladle/internal/format/lines"
)

// Lazy is the dialect of LazySimpleSerDe, and of ColumnarSerDe's fields.
type Lazy struct {
	properties map[string]string
	framing    Framing
	separators []byte // one for each level of nesting
	escape     []byte // one byte, or nil
	escapeCRLF bool
	null       []byte
	takesRest  bool
	charset    encoding.Encoding
}

const (
	hiveNull = `\N`

	extendLevels     = "hive.serialization.extend.nesting.levels"
	extendMoreLevels = "hive.serialization.extend.additional.nesting.levels"
)

// NewLazy reads a table's SerDe properties.
func NewLazy(properties map[string]string, framing Framing) (*Lazy, error) {
	isSet := func(key string) bool { return strings.EqualFold(properties[key], "true") }
	d := &Lazy{properties: properties, framing: framing, null: []byte(hiveNull)}
	d.escapeCRLF, d.takesRest = isSet("serialization.escape.crlf"), isSet("serialization.last.column.takes.rest")
	if null, ok := properties["serialization.null.format"]; ok {
		d.null = []byte(null)
	}
	if escape, ok := properties["escape.delim"]; ok {
		d.escape = []byte{delimiterByte(escape, '\\')}
	}
	field, ok := properties["field.delim"]
	if !ok {
		field = properties["serialization.format"]
	}
	d.separators = []byte{
		delimiterByte(field, 1),
		delimiterByte(cmp.Or(properties["collection.delim"], properties["colelction.delim"]), 2), //nolint:misspell // as Hive 2 spells it
		delimiterByte(properties["mapkey.delim"], 3),
		4, 5, 6, 7, 8,
	}
	if isSet(extendLevels) || isSet(extendMoreLevels) {
		d.separators = append(d.separators, 11, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 28, 29)
	}
	if isSet(extendMoreLevels) {
		d.separators = append(d.separators, 30, 31)
		for c := 128; c < 256; c++ {
			d.separators = append(d.separators, byte(c))
		}
	}
	if framing == Fields { // ColumnarSerDe ignores the encoding
		return d, nil
	}
	var err error
	if d.charset, err = TableCharset(properties); d.charset != nil && slices.Max(slices.Concat(d.separators[:3], d.escape)) >= utf8.RuneSelf {
		return nil, fmt.Errorf("a table with serialization.encoding needs ASCII delimiters, not %q", d.separators[:3])
	}
	return d, err
}

// TableCharset returns the table's serialization.encoding, or nil for UTF-8.
func TableCharset(properties map[string]string) (encoding.Encoding, error) {
	name := properties["serialization.encoding"]
	charset, ok := findCharset(name)
	if ok && charset != nil {
		// Hive finds line ends before it decodes, which works only where ASCII is itself.
		const probe = "a\n\x01\x1b$B"
		encoded, _ := charset.NewEncoder().String(probe)
		decoded, _ := charset.NewDecoder().String(probe)
		ok = encoded == probe && decoded == probe
	}
	if !ok {
		return nil, fmt.Errorf("the table's serialization.encoding %q is not supported: use UTF-8, or a set built on ASCII such as ISO-8859-1 or GBK", name)
	}
	return charset, nil
}

// delimiterByte follows Hive: a number is the byte's code, and of anything else the first character counts.
func delimiterByte(text string, otherwise byte) byte {
	if text == "" {
		return otherwise
	}
	if n, err := strconv.ParseInt(text, 10, 8); err == nil {
		return byte(n)
	}
	r, _ := utf8.DecodeRuneInString(text)
	return byte(r)
}

func (d *Lazy) separator(level int) []byte { return d.separators[level : level+1] }

// levels counts the separators that values of t use.
func levels(t batch.Type) int {
	n := 0
	for _, f := range t.Fields {
		n = max(n, levels(f.Type))
	}
	return n + ownLevels(t.Kind)
}

func ownLevels(kind batch.Kind) int {
	switch {
	case kind == batch.Map:
		return 2
	case kind.IsNested():
		return 1
	}
	return 0
}

// check refuses a schema that Hive itself could not read under these properties.
func (d *Lazy) check(schema batch.Schema) error {
	for _, f := range schema {
		used := 1 + levels(f.Type)
		if used > len(d.separators) {
			return InColumn(f.Name, fmt.Errorf("it needs %d separators and the table has %d: set the SerDe property %s=true, or store it as ORC",
				used, len(d.separators), extendMoreLevels))
		}
		if d.escape != nil && bytes.Contains(d.separators[:used], d.escape) {
			return fmt.Errorf("the table's escape.delim %q is also one of its separators", d.escape)
		}
	}
	return nil
}

// Syntax follows the table's header and footer counts.
func (d *Lazy) Syntax(batch.Schema) (lines.Syntax, error) { return lines.TableSyntax(d.properties) }

// Count returns the number of fields in a row.
func (d *Lazy) Count(text []byte) (n int) {
	for more := true; more; n++ {
		_, text, more = cut(text, d.separator(0), d.escape)
	}
	return n
}
