// Package batch holds column types, schemas and vectors with reused buffers:
// the only form a row has between a source and a sink.
package batch

import (
	"fmt"
	"slices"
	"strings"
)

// Kind is a Hive type without its parameters.
type Kind uint8

// The kinds of Hive. The zero Kind is invalid.
const (
	Boolean Kind = iota + 1
	TinyInt
	SmallInt
	Int
	BigInt
	Float
	Double
	Decimal
	String
	Varchar
	Char
	Binary
	Date
	Timestamp // a wall clock, in no zone
	Instant   // a moment, held in UTC
	Array
	Map
	Struct
	Union
)

var kindNames = [...]string{
	Boolean: "boolean", TinyInt: "tinyint", SmallInt: "smallint", Int: "int", BigInt: "bigint",
	Float: "float", Double: "double", Decimal: "decimal",
	String: "string", Varchar: "varchar", Char: "char", Binary: "binary",
	Date: "date", Timestamp: "timestamp", Instant: "timestamp with local time zone",
	Array: "array", Map: "map", Struct: "struct", Union: "uniontype",
}

func (k Kind) String() string { return kindNames[k] }

// IsInteger reports whether k is one of the four integer kinds.
func (k Kind) IsInteger() bool { return k >= TinyInt && k <= BigInt }

// IsFloat reports whether k is Float or Double.
func (k Kind) IsFloat() bool { return k == Float || k == Double }

// IsText reports whether k is String, Varchar or Char.
func (k Kind) IsText() bool { return k >= String && k <= Char }

// IsNested reports whether values of k are made of other values.
func (k Kind) IsNested() bool { return k >= Array }

// Bits is the width of an integer or floating-point kind.
func (k Kind) Bits() int {
	switch k {
	case TinyInt:
		return 8
	case SmallInt:
		return 16
	case Int, Float:
		return 32
	default:
		return 64
	}
}

// Hive's limits on type parameters, and Ladle's on nesting.
const (
	MaxPrecision     = 38
	MaxCharLength    = 255
	MaxVarcharLength = 65535
	MaxDepth         = 100
)

// A Type is a Hive column type.
type Type struct {
	Kind             Kind
	Precision, Scale int // of a Decimal
	Length           int // of a Char or Varchar, in characters
	// Fields holds an Array's element, a Map's key and value, a Struct's
	// members or a Union's alternatives. Only a Struct's have names.
	Fields []Field
}

// A Field is a column, or a part of a nested type.
type Field struct {
	Name string `json:"name"`
	Type Type   `json:"type"`
}

// A Schema lists the columns of a batch.
type Schema []Field

// DecimalType returns decimal(precision,scale).
func DecimalType(precision, scale int) Type {
	return Type{Kind: Decimal, Precision: precision, Scale: scale}
}

// ArrayOf returns array<element>.
func ArrayOf(element Type) Type { return Type{Kind: Array, Fields: []Field{{Type: element}}} }

// MapOf returns map<key,value>.
func MapOf(key, value Type) Type {
	return Type{Kind: Map, Fields: []Field{{Type: key}, {Type: value}}}
}

// Equal reports whether t and u are the same type, member names included.
func (t Type) Equal(u Type) bool {
	return t.Kind == u.Kind && t.Precision == u.Precision && t.Scale == u.Scale && t.Length == u.Length &&
		slices.EqualFunc(t.Fields, u.Fields, func(a, b Field) bool { return a.Name == b.Name && a.Type.Equal(b.Type) })
}

// String spells t as the metastore stores it.
func (t Type) String() string {
	switch {
	case t.Kind == Decimal:
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	case t.Kind == Char || t.Kind == Varchar:
		return fmt.Sprintf("%s(%d)", t.Kind, t.Length)
	case t.Kind.IsNested():
		parts := make([]string, len(t.Fields))
		for i, f := range t.Fields {
			parts[i] = f.Type.String()
			if t.Kind == Struct {
				parts[i] = f.Name + ":" + parts[i]
			}
		}
		return t.Kind.String() + "<" + strings.Join(parts, ",") + ">"
	}
	return t.Kind.String()
}

// MarshalText spells t as String does.
func (t Type) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText reads t as ParseType does.
func (t *Type) UnmarshalText(text []byte) (err error) {
	*t, err = ParseType(string(text))
	return err
}

// Index finds a column by name without regard to case. It returns -1 if there is none.
func (s Schema) Index(name string) int {
	return slices.IndexFunc(s, func(f Field) bool { return strings.EqualFold(f.Name, name) })
}

// Names lists the column names.
func (s Schema) Names() []string {
	names := make([]string, len(s))
	for i, f := range s {
		names[i] = f.Name
	}
	return names
}
