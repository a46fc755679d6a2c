package textrow

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"ladle/internal/batch"
)

const (
	orAnotherFormat = "use a table stored as ORC"
	orEscape        = `set the table's SerDe properties escape.delim=\ and serialization.escape.crlf=true, ` +
		"remove line ends and \\001 with --hive-drop-import-delims, or " + orAnotherFormat
)

// Encoder refuses a schema that the table cannot hold.
func (d *Lazy) Encoder(schema batch.Schema) (*Encoder, error) {
	if len(schema) == 0 {
		return nil, errNoColumns
	}
	if err := d.check(schema); err != nil {
		return nil, err
	}
	e := &Encoder{separator: d.separator(0)}
	if d.escapeCRLF && d.escape != nil && string(d.null) == hiveNull && d.charset == nil && d.framing != Fields {
		e.marker = HiveMarker
	}
	var breaks []byte
	if d.framing == Lines {
		e.end, breaks = []byte{'\n'}, []byte("\r\n")
		if bytes.Contains(breaks, e.separator) {
			return nil, fmt.Errorf("the table's field.delim %q ends a line", e.separator)
		}
	}
	for i, f := range schema {
		outer := breaks
		if d.framing != Fields && (!d.takesRest || d.escape != nil || i < len(schema)-1) {
			outer = slices.Concat(breaks, e.separator)
		}
		c, err := d.column(f.Type, outer)
		if err != nil {
			return nil, err
		}
		e.columns = append(e.columns, c)
	}
	return e, nil
}

func (d *Lazy) column(t batch.Type, breaks []byte) (column, error) {
	n := d.node(t, 1, breaks)
	c := column{lookalike: d.null, null: d.null, guard: n.guard}
	if !n.holdsNull() {
		return c, fmt.Errorf("the table's serialization.null.format %q holds one of its delimiters", d.null)
	}
	if !t.Kind.IsText() {
		c.spell = n.spell
	}
	if !t.Kind.IsNested() {
		for _, b := range n.special {
			c.special = append(c.special, []byte{b})
		}
	}
	if d.charset != nil {
		return d.recoded(c)
	}
	return c, nil
}

// recoded makes a column end in the table's character set.
func (d *Lazy) recoded(c column) (column, error) {
	encoder, guard := d.charset.NewEncoder(), c.guard
	recode := func(text []byte) ([]byte, error) {
		encoded, err := encoder.Bytes(text)
		if err != nil {
			return nil, fmt.Errorf("%.60q has a character that the table's serialization.encoding, %s, lacks: use a table in UTF-8",
				text, d.properties["serialization.encoding"])
		}
		return encoded, nil
	}
	c.allSuspect = true
	c.guard = func(dst, value []byte) ([]byte, error) {
		start := len(dst)
		dst, err := guard(dst, value)
		if err != nil || !slices.ContainsFunc(dst[start:], func(c byte) bool { return c >= 0x80 }) {
			return dst, err
		}
		encoded, err := recode(dst[start:])
		return append(dst[:start], encoded...), err
	}
	var err error
	c.null, err = recode(c.null)
	return c, err
}

// A node writes the values at one place in a column's type.
type node struct {
	*Lazy
	kind     batch.Kind
	level    int
	breaks   []byte // the bytes that would end the value early
	special  []byte // those, and the escape
	children []*node
	spelled  []byte
}

func (d *Lazy) node(t batch.Type, level int, breaks []byte) *node {
	n := &node{Lazy: d, kind: t.Kind, level: level, breaks: breaks, special: slices.Concat(breaks, d.escape)}
	for i, f := range t.Fields {
		own := 1 // only the first key separator of an entry counts, so a value may hold more
		if t.Kind == batch.Map && i == 0 {
			own = 2
		}
		n.children = append(n.children, d.node(f.Type, level+ownLevels(t.Kind), slices.Concat(breaks, d.separators[level:level+own])))
	}
	return n
}

// holdsNull reports whether the null text, which is never escaped, stays whole here and below.
func (n *node) holdsNull() bool {
	return indexByteOf(n.null, n.breaks) < 0 && !isEscaped(n.null, n.escape) &&
		!slices.ContainsFunc(n.children, func(c *node) bool { return !c.holdsNull() })
}

func indexByteOf(text, set []byte) int {
	return slices.IndexFunc(text, func(c byte) bool { return slices.Contains(set, c) })
}

func (n *node) append(dst []byte, v *batch.Vector, i int) (_ []byte, err error) {
	if v.IsNull(i) {
		return append(dst, n.null...), nil
	}
	if n.spelled, err = n.spell(n.spelled[:0], v, i); err != nil {
		return nil, err
	}
	return n.guard(dst, n.spelled)
}

func (n *node) spell(dst []byte, v *batch.Vector, i int) ([]byte, error) {
	switch n.kind {
	case batch.Binary:
		return base64.StdEncoding.AppendEncode(dst, v.Bytes(i)), nil
	case batch.Instant:
		return append(v.Spell(dst, i), " UTC"...), nil
	case batch.Array, batch.Map:
		return n.spellList(dst, v, i)
	case batch.Struct:
		return n.spellMembers(dst, v, i, n.level)
	case batch.Union:
		tag := v.Ints[i]
		dst, err := n.separate(strconv.AppendInt(dst, tag, 10), n.level)
		if err != nil {
			return nil, err
		}
		return n.children[tag].append(dst, v.Children[tag], i)
	default:
		return v.Spell(dst, i), nil
	}
}

func (n *node) spellList(dst []byte, v *batch.Vector, i int) (_ []byte, err error) {
	start := len(dst)
	for j := v.Offsets[i]; j < v.Offsets[i+1] && err == nil; j++ {
		if n.kind == batch.Map && v.Children[0].IsNull(j) {
			return nil, errors.New("a Hive map cannot have a NULL key")
		}
		if j > v.Offsets[i] {
			dst, err = n.separate(dst, n.level)
		}
		if err == nil {
			dst, err = n.spellMembers(dst, v, j, n.level+1)
		}
	}
	if err == nil && len(dst) == start && v.Offsets[i] < v.Offsets[i+1] {
		return nil, fmt.Errorf("%.60s would be read from a text table as an empty array: %s", v.Spell(nil, i), orAnotherFormat)
	}
	return dst, err
}

// spellMembers writes row i of each child: a struct's members, a map's entry or an array's element.
func (n *node) spellMembers(dst []byte, v *batch.Vector, i, level int) (_ []byte, err error) {
	for c, child := range n.children {
		if c > 0 {
			if dst, err = n.separate(dst, level); err != nil {
				return nil, err
			}
		}
		if dst, err = child.append(dst, v.Children[c], i); err != nil {
			return nil, err
		}
	}
	return dst, nil
}

func (n *node) separate(dst []byte, level int) ([]byte, error) {
	c := n.separators[level]
	if slices.Contains(n.breaks, c) || slices.Contains(n.separators[n.level:level], c) {
		return nil, fmt.Errorf("the table uses %q as a separator at two levels: give each its own, or %s", c, orAnotherFormat)
	}
	return append(dst, c), nil
}

func (n *node) guard(dst, value []byte) (_ []byte, err error) {
	start := len(dst)
	switch {
	case n.kind.IsNested() || indexByteOf(value, n.special) < 0:
		dst = append(dst, value...)
	case n.kind.IsText():
		if dst, err = n.appendEscaped(dst, value); err != nil {
			return nil, err
		}
	default:
		return nil, fmt.Errorf("%.60q holds one of the table's delimiters, and Hive escapes only strings: choose other delimiters, or %s", value, orAnotherFormat)
	}
	if !bytes.Equal(dst[start:], n.null) {
		return dst, nil
	}
	// Hive looks for the null text before it unescapes, so a needless escape sets a string apart.
	if n.kind.IsText() && n.escape != nil {
		for i := len(dst) - 1; i >= start; i-- {
			if c := dst[i]; c != 'n' && c != 'r' && c != n.escape[0] && c < 0x80 && !isEscaped(dst[start:i], n.escape) {
				return slices.Insert(dst, i, n.escape[0]), nil
			}
		}
	}
	return nil, fmt.Errorf("the %s is written as %q, which the table reads as NULL: choose another serialization.null.format (--null-string for a new table), or %s",
		n.kind, n.null, orAnotherFormat)
}

func (n *node) appendEscaped(dst, value []byte) ([]byte, error) {
	for rest := value; ; {
		i := indexByteOf(rest, n.special)
		if i < 0 {
			return append(dst, rest...), nil
		}
		c, ok := rest[i], n.escape != nil
		switch c {
		case '\r':
			c, ok = 'r', ok && n.escapeCRLF
		case '\n':
			c, ok = 'n', ok && n.escapeCRLF
		case 'r', 'n':
			ok = false
		}
		if !ok {
			return nil, fmt.Errorf("%.60q holds %q, which the table takes for a delimiter: %s", value, rest[i:i+1], orEscape)
		}
		dst, rest = append(append(dst, rest[:i]...), n.escape[0], c), rest[i+1:]
	}
}
