package orc

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"ladle/internal/batch"
)

// kinds lists the kinds by their number in a file.
var kinds = []batch.Kind{
	batch.Boolean, batch.TinyInt, batch.SmallInt, batch.Int, batch.BigInt, batch.Float, batch.Double,
	batch.String, batch.Binary, batch.Timestamp, batch.Array, batch.Map, batch.Struct, batch.Union,
	batch.Decimal, batch.Date, batch.Varchar, batch.Char, batch.Instant,
}

const (
	// maxColumns counts nested ones too. It bounds what a footer can make a reader allocate.
	maxColumns = 100_000
	// maxAlternatives is what readers that take a union's tag as a signed byte can tell apart.
	maxAlternatives = 128
)

// undeclaredDecimal stands for the decimals of Hive 0.11 and 0.12, which had no precision or scale.
var undeclaredDecimal = batch.DecimalType(batch.MaxPrecision, 18)

// countColumns counts t and the types within it. A file numbers them in pre-order.
func countColumns(t batch.Type) int {
	n := 1
	for _, f := range t.Fields {
		n += countColumns(f.Type)
	}
	return n
}

// lowerNames is for a table's columns, since Hive matches its lower-case names exactly.
func lowerNames(t batch.Type) batch.Type {
	t.Fields = slices.Clone(t.Fields)
	for i, f := range t.Fields {
		t.Fields[i] = batch.Field{Name: strings.ToLower(f.Name), Type: lowerNames(f.Type)}
	}
	return t
}

// appendTypes adds t, which is column id, and the types within it to a footer.
func appendTypes(footer message, t batch.Type, id int) message {
	children := make([]uint64, len(t.Fields))
	for i, next := 0, id+1; i < len(children); i++ {
		children[i] = uint64(next)
		next += countColumns(t.Fields[i].Type)
	}
	footer = footer.nest(footerTypes, func(m message) message {
		m = m.count(typeKind, slices.Index(kinds, t.Kind))
		if len(children) > 0 {
			m = m.packed(typeChildren, children...)
		}
		switch t.Kind {
		case batch.Struct:
			for _, f := range t.Fields {
				m = m.bytes(typeNames, []byte(f.Name))
			}
		case batch.Char, batch.Varchar:
			m = m.count(typeLength, t.Length)
		case batch.Decimal:
			m = m.count(typePrecision, t.Precision).count(typeScale, t.Scale)
		}
		return m
	})
	for i, f := range t.Fields {
		footer = appendTypes(footer, f.Type, int(children[i]))
	}
	return footer
}

// checkType refuses a type that is not whole, or that readers could not take apart.
func checkType(t batch.Type, depth int) error {
	parts := len(t.Fields)
	switch {
	case depth > batch.MaxDepth+1:
		return errTooDeep
	case t.Kind == batch.Struct && parts == 0 && depth > 0:
		return errors.New("a struct has no members")
	case t.Kind == batch.Union && (parts == 0 || parts > maxAlternatives):
		return fmt.Errorf("a union has %d alternatives, and may have 1 to %d", parts, maxAlternatives)
	case t.Kind == batch.Decimal && (t.Precision < 1 || t.Precision > batch.MaxPrecision || t.Scale < 0 || t.Scale > t.Precision):
		return fmt.Errorf("%s is not a Hive type", t)
	case t.Kind == batch.Array && parts != 1, t.Kind == batch.Map && parts != 2, !t.Kind.IsNested() && parts != 0:
		return fmt.Errorf("a %s has %d parts", t.Kind, parts)
	}
	for _, f := range t.Fields {
		if err := checkType(f.Type, depth+1); err != nil && depth == 0 {
			return fmt.Errorf("column %q: %w", f.Name, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

var errTooDeep = fmt.Errorf("a type nests more than %d levels deep", batch.MaxDepth)

// A typeParser rebuilds the tree of types from a footer's list.
type typeParser struct {
	list []message
	next uint64
}

func parseTypes(list []message) (batch.Type, error) {
	p := typeParser{list: list}
	t, err := p.parse(0, 0)
	if err != nil {
		return t, err
	}
	return t, checkType(t, 0)
}

func (p *typeParser) parse(id uint64, depth int) (batch.Type, error) {
	if depth > batch.MaxDepth+1 {
		return batch.Type{}, errTooDeep
	}
	if id != p.next || id >= uint64(len(p.list)) {
		return batch.Type{}, errMalformed
	}
	p.next++
	t, err := parseOwnType(p.list[id])
	if err != nil {
		return t, err
	}
	var children []uint64
	var names []string
	err = p.list[id].each(func(f field) (err error) {
		switch {
		case len(names) > maxColumns || len(children) > maxColumns:
			err = errMalformed
		case f.id == typeChildren:
			children, err = f.appendNumbers(children)
		case f.id == typeNames:
			names = append(names, string(f.bytes))
		}
		return err
	})
	if err != nil || t.Kind == batch.Struct && len(names) != len(children) {
		return t, errMalformed
	}
	for i, child := range children {
		var f batch.Field
		if t.Kind == batch.Struct {
			f.Name = names[i]
		}
		if f.Type, err = p.parse(child, depth+1); err != nil {
			return t, err
		}
		t.Fields = append(t.Fields, f)
	}
	return t, nil
}

// parseOwnType reads a type's kind and parameters, but not its parts.
func parseOwnType(m message) (batch.Type, error) {
	n, err := m.numbers()
	if err != nil {
		return batch.Type{}, err
	}
	if n[typeKind] >= uint64(len(kinds)) {
		return batch.Type{}, fmt.Errorf("it has a column of ORC type %d, which Hive lacks", n[typeKind])
	}
	t := batch.Type{Kind: kinds[n[typeKind]]}
	switch t.Kind {
	case batch.Decimal:
		if n[typePrecision] == 0 {
			return undeclaredDecimal, nil
		}
		t.Precision, t.Scale = int(n[typePrecision]), int(n[typeScale])
	case batch.Char, batch.Varchar:
		t.Length = int(min(n[typeLength], 1<<31-1))
		if t.Length == 0 {
			t.Kind = batch.String
		}
	}
	return t, nil
}
