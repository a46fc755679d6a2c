package parquet

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	pq "github.com/parquet-go/parquet-go/format"

	"ladle/internal/batch"
	"ladle/internal/format"
)

// leafProperty starts the keys of File.Properties that say how a leaf is stored where its
// Hive type does not: the unit of an INT64 timestamp, or a type that is only read.
const leafProperty = "ladle.parquet.leaf."

var timeUnits = map[string]pq.TimeUnitValue{
	"MILLIS": &pq.MilliSeconds{}, "MICROS": &pq.MicroSeconds{}, "NANOS": &pq.NanoSeconds{},
}

// A place is where a field lies in the schema.
type place struct {
	path     []string // the names in the file
	route    []int    // the column of the batch, then a child at each level
	def, rep uint8
}

func (p place) child(index int) place {
	p.route = append(slices.Clip(p.route), index)
	return p
}

// leafKey leaves out the names of inner levels, which differ between writers.
func leafKey(column string, children []int) string {
	return fmt.Sprint(leafProperty, strings.ToLower(column), children)
}

// A declaration is the Parquet schema of a table, with a column for each leaf.
type declaration struct {
	layout   format.Layout
	unit     pq.TimeUnitValue
	elements []pq.SchemaElement
	columns  []*column
}

func declare(schema batch.Schema, layout format.Layout, unit pq.TimeUnitValue) (*declaration, error) {
	names, err := format.StoredNames(schema.Names(), layout)
	if err != nil {
		return nil, err
	}
	if len(schema) == 0 {
		return nil, errors.New("a Parquet file needs at least one column")
	}
	d := &declaration{layout: layout, unit: unit}
	d.elements = append(d.elements, pq.SchemaElement{Name: "schema", NumChildren: thrift.New(int32(len(schema)))})
	for i, f := range schema {
		if err := d.field(place{}.child(i), names[i], f.Type, pq.Optional); err != nil {
			return nil, fmt.Errorf("column %q: %w", f.Name, err)
		}
	}
	return d, nil
}

// add appends an element, and returns the place of what it holds.
func (d *declaration) add(p place, e pq.SchemaElement, name string, repetition pq.FieldRepetitionType) place {
	e.Name, e.RepetitionType = name, thrift.New(repetition)
	d.elements = append(d.elements, e)
	p.path = append(slices.Clip(p.path), name)
	if repetition != pq.Required {
		p.def++
	}
	if repetition == pq.Repeated {
		p.rep++
	}
	return p
}

func (d *declaration) field(p place, name string, t batch.Type, repetition pq.FieldRepetitionType) error {
	switch t.Kind {
	case batch.Union:
		return errors.New("there is no uniontype in Parquet (use ORC or Avro)")
	case batch.Array:
		p = d.add(p, annotate(group(1), deprecated.List, &pq.ListType{}), name, repetition)
		p = d.add(p, group(1), "list", pq.Repeated)
		return d.field(p.child(0), "element", t.Fields[0].Type, pq.Optional)
	case batch.Map:
		p = d.add(p, annotate(group(1), deprecated.Map, &pq.MapType{}), name, repetition)
		p = d.add(p, group(2), "key_value", pq.Repeated)
		if err := d.field(p.child(0), "key", t.Fields[0].Type, pq.Required); err != nil {
			return err
		}
		return d.field(p.child(1), "value", t.Fields[1].Type, pq.Optional)
	case batch.Struct:
		if len(t.Fields) == 0 {
			return errors.New("a struct in Parquet needs at least one member")
		}
		p = d.add(p, group(len(t.Fields)), name, repetition)
		for i, f := range t.Fields {
			if err := d.field(p.child(i), f.Name, f.Type, pq.Optional); err != nil {
				return err
			}
		}
		return nil
	}
	return d.leaf(p, name, t, repetition)
}

func (d *declaration) leaf(p place, name string, t batch.Type, repetition pq.FieldRepetitionType) error {
	top := name
	if len(p.path) > 0 {
		top = p.path[0]
	}
	unit := d.unit
	if stored, ok := d.layout.Properties[leafKey(top, p.route[1:])]; ok {
		if unit = timeUnits[stored]; unit == nil {
			return fmt.Errorf("the files already there store it as %s, which Ladle reads but does not write (load into a new directory)", stored)
		}
	}
	e, f := primitive(t, unit)
	d.columns = append(d.columns, &column{place: d.add(p, e, name, repetition), physical: e.Type.V, form: f})
	return nil
}

// primitive stores a type as Hive does. A unit, if given, makes a timestamp an INT64.
func primitive(t batch.Type, unit pq.TimeUnitValue) (pq.SchemaElement, form) {
	switch t.Kind {
	case batch.Boolean:
		return physical(pq.Boolean), form{shape: bigEndian, width: 1}
	case batch.TinyInt:
		return annotate(physical(pq.Int32), deprecated.Int8, &pq.IntType{BitWidth: 8, IsSigned: true}), form{shape: int32s, width: 4}
	case batch.SmallInt:
		return annotate(physical(pq.Int32), deprecated.Int16, &pq.IntType{BitWidth: 16, IsSigned: true}), form{shape: int32s, width: 4}
	case batch.Int:
		return physical(pq.Int32), form{shape: int32s, width: 4}
	case batch.Date:
		return annotate(physical(pq.Int32), deprecated.Date, &pq.DateType{}), form{shape: int32s, width: 4}
	case batch.BigInt:
		return physical(pq.Int64), form{shape: int64s, width: 8}
	case batch.Float:
		return physical(pq.Float), form{shape: floats, width: 4}
	case batch.Double:
		return physical(pq.Double), form{shape: doubles, width: 8}
	case batch.Decimal:
		return decimal(int32(t.Precision), int32(t.Scale))
	case batch.Timestamp, batch.Instant:
		return timestamp(t.Kind == batch.Instant, unit)
	case batch.Binary:
		return physical(pq.ByteArray), form{shape: prefixed}
	default:
		return annotate(physical(pq.ByteArray), deprecated.UTF8, &pq.StringType{}), form{shape: prefixed}
	}
}

// decimal takes the fewest bytes that hold the digits. Hive 2 and 3 read no INT32 or INT64 decimals.
func decimal(precision, scale int32) (pq.SchemaElement, form) {
	f := form{shape: bigEndian, width: int(math.Ceil((float64(precision)*math.Log2(10) + 1) / 8))}
	if f.width > 8 {
		f.shape = wide
	}
	e := annotate(physical(pq.FixedLenByteArray), deprecated.Decimal, &pq.DecimalType{Precision: precision, Scale: scale})
	e.TypeLength, e.Precision, e.Scale = thrift.New(int32(f.width)), thrift.New(precision), thrift.New(scale)
	return e, f
}

func timestamp(instant bool, unit pq.TimeUnitValue) (pq.SchemaElement, form) {
	if unit == nil && !instant {
		return physical(pq.Int96), form{shape: int96s, width: 12}
	}
	if unit == nil {
		unit = &pq.MicroSeconds{}
	}
	e := physical(pq.Int64)
	e.LogicalType.Value = &pq.TimestampType{IsAdjustedToUTC: instant, Unit: pq.TimeUnit{Value: unit}}
	switch unit.(type) {
	case *pq.MilliSeconds:
		e.ConvertedType.Set(deprecated.TimestampMillis)
	case *pq.MicroSeconds:
		e.ConvertedType.Set(deprecated.TimestampMicros)
	}
	return e, form{shape: int64s, width: 8, unit: unit.Duration()}
}

func physical(t pq.Type) pq.SchemaElement { return pq.SchemaElement{Type: thrift.New(t)} }

func group(children int) pq.SchemaElement {
	return pq.SchemaElement{NumChildren: thrift.New(int32(children))}
}

// annotate gives both annotations, since old readers know only the first.
func annotate(e pq.SchemaElement, converted deprecated.ConvertedType, logical pq.LogicalTypeValue) pq.SchemaElement {
	e.ConvertedType, e.LogicalType.Value = thrift.New(converted), logical
	return e
}
