package typemap

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"time"

	"ladle/internal/batch"
)

// Rules holds the choices that shape conversions.
type Rules struct {
	// Zone shows an Instant as a wall clock. Unless ZoneNamed, one that falls in a
	// repeated hour fails, since two moments would become one.
	Zone      *time.Location
	ZoneNamed bool
	// MillisZone places a wall clock that goes into or comes from a bigint, as Sqoop's milliseconds.
	MillisZone *time.Location
	// Clocks lists the source columns of a Projection whose text is a time of day.
	Clocks []int
	clock  bool // the column at hand is one of them
	// DelimsReplacement, if set, stands for each \n, \r and \001 in text.
	DelimsReplacement *string
	// BinaryIsText takes bytes as UTF-8, as in old Parquet files, rather than spelling them in hex.
	BinaryIsText bool
}

// A Converter turns vectors of one type into another, exactly or not at all.
// It is not safe for concurrent use.
type Converter struct {
	cell      cell
	out, view *batch.Vector // view is set if the input's own slices can serve
}

// A cell appends row i of src to dst.
type cell func(dst, src *batch.Vector, i int) error

// NewConverter fails if no value of the one type could be a value of the other.
func NewConverter(from, to batch.Type, rules Rules) (*Converter, error) {
	convert, err := rules.nullable(from, to)
	if err != nil {
		return nil, err
	}
	c := &Converter{cell: convert, out: batch.NewVector(to)}
	if rules.unchanged(from, to) {
		c.view = new(batch.Vector)
	}
	return c, nil
}

// Convert returns src as the other type. The result lasts until the next call,
// or until src changes. An error is a *batch.ValueError with only its Row set.
func (c *Converter) Convert(src *batch.Vector) (*batch.Vector, error) {
	if c.view != nil && !hasMisfits(src) {
		*c.view = *src
		c.view.Type = c.out.Type
		return c.view, nil
	}
	c.out.Reset()
	for i := range src.Len() {
		if err := c.cell(c.out, src, i); err != nil {
			return nil, &batch.ValueError{Row: i, Err: err}
		}
	}
	return c.out, nil
}

func hasMisfits(v *batch.Vector) bool {
	return len(v.Misfits) > 0 || slices.ContainsFunc(v.Children, hasMisfits)
}

// unchanged reports whether every value of from is held the same way in to.
func (r Rules) unchanged(from, to batch.Type) bool {
	switch {
	case r.DelimsReplacement != nil && (from.Kind.IsText() || from.Kind.IsNested()):
		return false
	case from.Kind.IsInteger() && to.Kind.IsInteger():
		return from.Kind <= to.Kind
	case from.Kind == batch.Decimal && to.Kind == batch.Decimal:
		return from.Scale == to.Scale && from.Precision <= to.Precision
	case from.Kind.IsText() && to.Kind == batch.String:
		return true
	case from.Kind == batch.Instant && to.Kind == batch.Timestamp, from.Kind == batch.Timestamp && to.Kind == batch.Instant:
		return r.Zone == time.UTC
	}
	return from.Equal(to)
}

func (r Rules) nullable(from, to batch.Type) (cell, error) {
	value, err := r.value(from, to)
	return orNull(value, to), err
}

// orNull wraps the conversion of values with that of NULLs and misfits.
func orNull(value cell, to batch.Type) cell {
	return func(dst, src *batch.Vector, i int) error {
		if !src.IsNull(i) {
			return value(dst, src, i)
		}
		if text, found := MisfitAt(src, i); !found {
			dst.AppendNull()
		} else if !to.Kind.IsText() || !dst.AppendParsed([]byte(text)) {
			return unfit([]byte(text), to)
		}
		return nil
	}
}

// MisfitAt returns the database's spelling of row i, if that is a misfit.
func MisfitAt(v *batch.Vector, i int) (string, bool) {
	at, found := slices.BinarySearchFunc(v.Misfits, i, func(m batch.Misfit, row int) int { return m.Row - row })
	if !found {
		return "", false
	}
	return v.Misfits[at].Text, true
}

// value picks the conversion of values that are not NULL.
func (r Rules) value(from, to batch.Type) (cell, error) {
	var convert cell
	switch {
	case r.unchanged(from, to):
		convert = copyCell
	case to.Kind.IsText():
		convert = r.toText(from)
	case to.Kind == batch.Binary && from.Kind.IsText():
		convert = copyCell
	case to.Kind.IsNested() && from.Kind == to.Kind:
		return r.nested(from, to)
	case r.clock && to.Kind == batch.BigInt:
		convert = via(clockToTimestamp(), timestampType, r.temporal(timestampType, to))
	case isTemporal(from.Kind) || isTemporal(to.Kind):
		convert = r.temporal(from, to)
	case isNumeric(to.Kind) && (isNumeric(from.Kind) || from.Kind.IsText()):
		convert = numeric(from, to)
	}
	if convert == nil {
		return nil, fmt.Errorf("%s cannot become %s", from, to)
	}
	return convert, nil
}

func copyCell(dst, src *batch.Vector, i int) error {
	dst.AppendRow(src, i)
	return nil
}

// respell converts by way of the value's text.
func respell() cell {
	var text []byte
	return func(dst, src *batch.Vector, i int) error {
		if text = src.Spell(text[:0], i); !dst.AppendParsed(text) {
			return unfit(text, dst.Type)
		}
		return nil
	}
}

// via chains two conversions through a type between them.
func via(first cell, between batch.Type, second cell) cell {
	scratch := batch.NewVector(between)
	return func(dst, src *batch.Vector, i int) error {
		scratch.Reset()
		if err := first(scratch, src, i); err != nil {
			if unfit, ok := errors.AsType[*UnfitError](err); ok {
				unfit.Type = dst.Type
			}
			return err
		}
		return second(dst, scratch, 0)
	}
}

const hiveDelims = "\n\r\x01"

func (r Rules) toText(from batch.Type) cell {
	switch {
	case from.Kind == batch.Instant:
		return via(r.wallClock(), timestampType, respell())
	case !from.Kind.IsText() && (from.Kind != batch.Binary || !r.BinaryIsText):
		return respell()
	}
	var replaced []byte
	return func(dst, src *batch.Vector, i int) error {
		text := src.Bytes(i)
		if r.DelimsReplacement != nil {
			replaced = replaced[:0]
			for at := bytes.IndexAny(text, hiveDelims); at >= 0; at = bytes.IndexAny(text, hiveDelims) {
				replaced, text = append(append(replaced, text[:at]...), *r.DelimsReplacement...), text[at+1:]
			}
			replaced = append(replaced, text...)
			text = replaced
		}
		if !dst.AppendParsed(text) {
			return unfit(text, dst.Type)
		}
		return nil
	}
}

// nested converts part by part. A struct member that the source lacks is NULL.
func (r Rules) nested(from, to batch.Type) (cell, error) {
	if to.Kind == batch.Union && len(from.Fields) != len(to.Fields) {
		return nil, fmt.Errorf("%s cannot become %s", from, to)
	}
	parts := make([]cell, len(to.Fields))
	for p, field := range to.Fields {
		source := p
		if to.Kind == batch.Struct {
			source = batch.Schema(from.Fields).Index(field.Name)
		}
		if source < 0 {
			parts[p] = func(dst, _ *batch.Vector, _ int) error { dst.AppendNull(); return nil }
			continue
		}
		convert, err := r.nullable(from.Fields[source].Type, field.Type)
		if err != nil {
			return nil, err
		}
		parts[p] = func(dst, src *batch.Vector, i int) error { return convert(dst, src.Children[source], i) }
	}
	return func(dst, src *batch.Vector, i int) error {
		first, end := i, i+1
		switch to.Kind {
		case batch.Array, batch.Map:
			first, end = src.Offsets[i], src.Offsets[i+1]
			defer dst.EndList()
		case batch.Union:
			dst.Ints = append(dst.Ints, src.Ints[i])
		}
		for p, convert := range parts {
			for j := first; j < end; j++ {
				if err := convert(dst.Children[p], src, j); err != nil {
					return err
				}
			}
		}
		return nil
	}, nil
}

// An UnfitError is a value that a type cannot hold exactly.
type UnfitError struct {
	Value string
	Type  batch.Type
}

func (e *UnfitError) Error() string {
	const shown = 60
	if runes := []rune(e.Value); len(runes) > shown {
		return fmt.Sprintf("%s cannot hold %q... (%d characters)", e.Type, string(runes[:shown]), len(runes))
	}
	return fmt.Sprintf("%s cannot hold %q", e.Type, e.Value)
}

func unfit(text []byte, t batch.Type) error { return &UnfitError{Value: string(text), Type: t} }

func unfitRow(dst, src *batch.Vector, i int) error { return unfit(src.Spell(nil, i), dst.Type) }
