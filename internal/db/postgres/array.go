package postgres

import (
	"bytes"
	"context"
	"encoding/hex"
	"strings"

	"ladle/internal/batch"
	"ladle/internal/db"
	"ladle/typemap"
)

// An arrayParser reads arrays as text, the one form in which any type of element has a known spelling.
type arrayParser struct {
	delimiter byte
	elements  *batch.Vector // those of one array, until it is known to fit
	unquoted  []byte
}

// findDelimiters looks up the few types, such as box, whose arrays do not use commas.
func (r *rows) findDelimiters(ctx context.Context) error {
	for i, parser := range r.arrays {
		if element := r.columns[i].Type.Element; element.Class == typemap.Other {
			name, _, _ := strings.Cut(element.Name, "(")
			found, err := db.List(ctx, r.session, "SELECT typdelim FROM pg_type WHERE typdelim <> ',' AND format_type(oid, NULL) = "+syntax.Text(name))
			if err != nil {
				return err
			} else if len(found) > 0 {
				parser.delimiter = found[0][0]
			}
		}
	}
	return nil
}

func (p *arrayParser) append(v *batch.Vector, text []byte) {
	if p.elements.Reset(); !p.parse(text) {
		v.AppendMisfit(string(text))
		return
	}
	for i := range p.elements.Len() {
		v.Children[0].AppendRow(p.elements, i)
	}
	v.EndList()
}

// parse reads {a,"b c",NULL}. It refuses {{a},{b}}, and [0:1]={a,b}, which does not start at 1.
func (p *arrayParser) parse(text []byte) bool {
	if len(text) < 2 || text[0] != '{' || text[1] == '{' {
		return false
	}
	for rest := text[1 : len(text)-1]; len(rest) > 0; {
		var element []byte
		quoted := rest[0] == '"'
		if quoted {
			element, rest = p.unquote(rest)
		} else {
			element, rest, _ = bytes.Cut(rest, []byte{p.delimiter})
		}
		if !quoted && string(element) == "NULL" {
			p.elements.AppendNull()
		} else if !appendElement(p.elements, element) {
			return false
		}
	}
	return true
}

// unquote returns the element that text starts with, and what follows its delimiter.
func (p *arrayParser) unquote(text []byte) (element, rest []byte) {
	p.unquoted = p.unquoted[:0]
	i := 1
	for ; i < len(text) && text[i] != '"'; i++ {
		if text[i] == '\\' && i+1 < len(text) {
			i++
		}
		p.unquoted = append(p.unquoted, text[i])
	}
	return p.unquoted, text[min(i+2, len(text)):]
}

func appendElement(v *batch.Vector, text []byte) bool {
	switch v.Type.Kind {
	case batch.Binary:
		var err error
		v.Data, err = hex.AppendDecode(v.Data, bytes.TrimPrefix(text, []byte(`\x`)))
		v.EndBytes()
		return err == nil
	case batch.Instant:
		t, ok := parseInstant(text)
		v.Times = append(v.Times, t)
		return ok
	}
	return v.AppendParsed(text)
}

// parseInstant reads a time that ends in an offset such as +05, -03:30 or +00:53:28.
func parseInstant(text []byte) (batch.Time, bool) {
	sign := max(0, bytes.LastIndexAny(text, "+-"))
	t, ok := batch.ParseTime(text[:sign])
	var offset int64
	for unit, rest := int64(3600), text[sign:]; len(rest) > 0; unit, rest = unit/60, rest[3:] {
		if len(rest) < 3 || rest[1]-'0' > 9 || rest[2]-'0' > 9 {
			return t, false
		}
		offset += unit * int64(10*(rest[1]-'0')+rest[2]-'0')
	}
	if ok && text[sign] == '-' {
		offset = -offset
	}
	t.Seconds -= offset
	return t, ok && t.InRange()
}
