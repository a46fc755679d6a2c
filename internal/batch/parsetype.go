package batch

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// kindAliases holds the other spellings that Hive's DDL accepts.
var kindAliases = map[string]Kind{
	"integer": Int, "real": Float, "double precision": Double,
	"numeric": Decimal, "dec": Decimal, "timestamplocaltz": Instant,
}

// ParseType reads a Hive type, such as DECIMAL(10, 2) or map<string,array<int>>.
func ParseType(text string) (Type, error) {
	p := typeParser{rest: text}
	t, err := p.parse(0)
	if rest := strings.TrimSpace(p.rest); err == nil && rest != "" {
		err = fmt.Errorf("unexpected %.20q", rest)
	}
	if err != nil {
		return Type{}, fmt.Errorf("%.80q is not a Hive type: %w", text, err)
	}
	return t, nil
}

type typeParser struct{ rest string }

func (p *typeParser) parse(depth int) (Type, error) {
	if depth > MaxDepth {
		return Type{}, fmt.Errorf("it nests more than %d levels deep", MaxDepth)
	}
	name := strings.Join(strings.Fields(strings.ToLower(p.word())), " ")
	t := Type{Kind: kindAliases[name]}
	if i := slices.Index(kindNames[:], name); i > 0 {
		t.Kind = Kind(i)
	}
	var err error
	switch {
	case t.Kind == 0:
		err = fmt.Errorf("%.40q is none of %s", name, strings.Join(kindNames[1:], ", "))
	case t.Kind == Decimal:
		t.Precision, t.Scale, err = p.digits()
	case t.Kind == Char:
		t.Length, err = p.length(MaxCharLength)
	case t.Kind == Varchar:
		t.Length, err = p.length(MaxVarcharLength)
	case t.Kind.IsNested():
		t.Fields, err = p.fields(t.Kind, depth)
	}
	return t, err
}

func (p *typeParser) digits() (precision, scale int, err error) {
	if !p.take("(") {
		return 10, 0, nil
	}
	precision = p.number()
	if p.take(",") {
		scale = p.number()
	}
	if !p.take(")") || precision < 1 || precision > MaxPrecision || scale < 0 || scale > precision {
		return 0, 0, fmt.Errorf("a decimal takes a precision from 1 to %d and a scale no larger", MaxPrecision)
	}
	return precision, scale, nil
}

func (p *typeParser) length(limit int) (int, error) {
	if p.take("(") {
		if n := p.number(); p.take(")") && n >= 1 && n <= limit {
			return n, nil
		}
	}
	return 0, fmt.Errorf("it needs a length from 1 to %d in brackets", limit)
}

func (p *typeParser) fields(kind Kind, depth int) ([]Field, error) {
	if !p.take("<") {
		return nil, fmt.Errorf("%s needs its parts between < and >", kind)
	}
	var fields []Field
	for more := true; more; more = p.take(",") {
		var f Field
		if kind == Struct {
			f.Name = p.word()
			if f.Name == "" || !p.take(":") {
				return nil, errors.New("a struct member is written name:type")
			}
		}
		var err error
		if f.Type, err = p.parse(depth + 1); err != nil {
			return nil, err
		}
		fields = append(fields, f)
	}
	switch {
	case !p.take(">"):
		return nil, fmt.Errorf("%s lacks its closing >", kind)
	case kind == Array && len(fields) != 1:
		return nil, errors.New("an array has one element type")
	case kind == Map && (len(fields) != 2 || fields[0].Type.Kind.IsNested()):
		return nil, errors.New("a map has a primitive key type and a value type")
	}
	return fields, nil
}

// word consumes everything up to the next punctuation.
func (p *typeParser) word() string {
	end := strings.IndexAny(p.rest, "()<>,:")
	if end < 0 {
		end = len(p.rest)
	}
	word := p.rest[:end]
	p.rest = p.rest[end:]
	return strings.TrimFunc(word, func(r rune) bool { return r == '`' || unicode.IsSpace(r) })
}

// number consumes an integer, and gives -1 for anything else.
func (p *typeParser) number() int {
	n, err := strconv.Atoi(p.word())
	if err != nil {
		return -1
	}
	return n
}

func (p *typeParser) take(token string) (found bool) {
	p.rest, found = strings.CutPrefix(strings.TrimLeftFunc(p.rest, unicode.IsSpace), token)
	return found
}
