// Package typemap is the one table of SQL and Hive types, with the user's
// overrides and the checked conversions between types. It is pure functions.
package typemap

import (
	"regexp"

	"ladle/internal/batch"
)

// A Class groups the SQL types that map to Hive alike, whatever their database.
type Class uint8

// The classes. Other is the zero Class, so no column type is refused.
const (
	Other Class = iota // text, and anything read in its database's own spelling
	Boolean
	Integer // with Bits and Unsigned
	Float   // with Bits
	Decimal // with Precision and Scale; a Precision of 0 means any number of digits
	Binary
	Date
	Timestamp // a wall clock
	Instant   // timestamptz, and MySQL's TIMESTAMP
	Array     // with Element
)

// An SQLType is a column type as its database describes it.
type SQLType struct {
	Name      string   `json:"name"` // the database's spelling, for people
	Class     Class    `json:"class"`
	Bits      int      `json:"bits,omitempty"`
	Unsigned  bool     `json:"unsigned,omitempty"`
	Precision int      `json:"precision,omitempty"`
	Scale     int      `json:"scale,omitempty"`
	Element   *SQLType `json:"element,omitempty"`
	// WholeMillis marks a Timestamp or Instant declared with at most three fraction digits.
	WholeMillis bool `json:"whole_millis,omitempty"`
}

// Unbounded reports whether t, or its element, is a decimal with no declared
// precision. Only its values can tell which Hive decimal holds it.
func (t SQLType) Unbounded() bool {
	return t.Class == Decimal && t.Precision == 0 || t.Class == Array && t.Element.Unbounded()
}

var clockName = regexp.MustCompile(`(?i)^time(tz)?\b`)

// IsClock reports whether t is a time of day. Hive has no such type, so it is text, but Sqoop took it for a time.
func (t SQLType) IsClock() bool { return t.Class == Other && clockName.MatchString(t.Name) }

// Bounded returns an Unbounded type narrowed to values with at most the given
// numbers of digits before and after the point.
func (t SQLType) Bounded(whole, fraction int) SQLType {
	if t.Class == Array {
		element := t.Element.Bounded(whole, fraction)
		t.Element = &element
		return t
	}
	t.Precision, t.Scale = max(whole+fraction, batch.MaxPrecision), fraction
	return t
}

// Exact returns the narrowest type that holds every value of t. A database reads
// a column as this type unless it is asked for another.
func (t SQLType) Exact() batch.Type {
	switch t.Class {
	case Integer:
		return integerType(t.Bits, t.Unsigned)
	case Float:
		if t.Bits <= 32 {
			return batch.Type{Kind: batch.Float}
		}
		return batch.Type{Kind: batch.Double}
	case Decimal:
		// PostgreSQL allows a scale below zero or above the precision.
		scale := max(t.Scale, 0)
		if precision := max(t.Precision-t.Scale, 0) + scale; t.Precision > 0 && precision <= batch.MaxPrecision {
			return batch.DecimalType(precision, scale)
		}
	case Array:
		return batch.ArrayOf(t.Element.Exact())
	}
	if kind, ok := plainKinds[t.Class]; ok {
		return batch.Type{Kind: kind}
	}
	return batch.Type{Kind: batch.String}
}

var plainKinds = map[Class]batch.Kind{
	Boolean: batch.Boolean, Binary: batch.Binary, Date: batch.Date, Timestamp: batch.Timestamp, Instant: batch.Instant,
}

func integerType(bits int, unsigned bool) batch.Type {
	if unsigned {
		bits++
	}
	for kind := batch.TinyInt; kind <= batch.BigInt; kind++ {
		if bits <= kind.Bits() {
			return batch.Type{Kind: kind}
		}
	}
	return batch.DecimalType(20, 0)
}

// Stored returns the type that t gets in a new table or file. A format that keeps
// only milliseconds gets a string for a time that may have more digits.
func (t SQLType) Stored(millisOnly bool) batch.Type {
	switch t.Class {
	case Array:
		return batch.ArrayOf(t.Element.Stored(millisOnly))
	case Timestamp, Instant:
		if millisOnly && !t.WholeMillis {
			return batch.Type{Kind: batch.String}
		}
		return batch.Type{Kind: batch.Timestamp}
	default:
		return t.Exact()
	}
}

// ReadAs returns the type in which a database should deliver t, on its way to a column of type to.
func (t SQLType) ReadAs(to batch.Type) batch.Type {
	switch {
	case t.Class == Array && to.Kind.IsText():
		return batch.Type{Kind: batch.String}
	case t.Class == Array && to.Kind == batch.Array && t.Unbounded():
		return batch.ArrayOf(t.Element.ReadAs(to.Fields[0].Type))
	case t.Unbounded() && t.Class == Decimal && to.Kind == batch.Decimal:
		return to
	}
	return t.Exact()
}
