package parquet

import (
	"fmt"

	"github.com/parquet-go/parquet-go/deprecated"
	pq "github.com/parquet-go/parquet-go/format"

	"ladle/internal/batch"
)

// An element is a schema element with its children.
type element struct {
	*pq.SchemaElement
	children []*element
	index    int // among the leaves, if it is one
}

func (e *element) is(repetition pq.FieldRepetitionType) bool { return e.RepetitionType.V == repetition }

func (e *element) converted(types ...deprecated.ConvertedType) bool {
	for _, t := range types {
		if e.ConvertedType.Valid && e.ConvertedType.V == t {
			return true
		}
	}
	return false
}

// A position relates a value to the levels of the leaves beneath it.
type position struct {
	def   int32 // from this definition level up, the value is not NULL
	slot  int32 // from this one up, the list around it is not empty, so it has a row in its vector
	lists int32 // the number of lists around it
}

func (p position) inList() position {
	return position{def: p.def + 1, slot: p.def + 1, lists: p.lists + 1}
}

// A node is a value of a Hive type, whichever shape the file gave it.
type node struct {
	position
	typ      batch.Type
	children []*node
	leaf     *leaf
}

func newNode(at position, kind batch.Kind, children ...*node) *node {
	n := &node{position: at, typ: batch.Type{Kind: kind}, children: children}
	for _, c := range children {
		n.typ.Fields = append(n.typ.Fields, batch.Field{Type: c.typ})
	}
	return n
}

func (n *node) eachLeaf(route []int, visit func(l *leaf, route []int)) {
	if n.leaf != nil {
		visit(n.leaf, route)
	}
	for i, c := range n.children {
		c.eachLeaf(append(route, i), visit)
	}
}

// A schemaReader turns the flat list of a footer into nodes.
type schemaReader struct {
	rest   []pq.SchemaElement
	leaves int
	times  times
}

func (r *schemaReader) root() ([]*node, batch.Schema, error) {
	root, err := r.next(0)
	if err != nil {
		return nil, nil, err
	}
	row := r.members(root, position{})
	return row.children, row.typ.Fields, nil
}

func (r *schemaReader) next(depth int) (*element, error) {
	if depth > 2*batch.MaxDepth+1 { // a list takes two elements
		return nil, fmt.Errorf("the schema nests more than %d levels deep", batch.MaxDepth)
	}
	if len(r.rest) == 0 {
		return nil, damaged("its schema is cut short")
	}
	e := &element{SchemaElement: &r.rest[0], index: r.leaves}
	r.rest = r.rest[1:]
	if e.NumChildren.V <= 0 && depth > 0 {
		if !e.Type.Valid {
			return nil, damaged("%.80q has neither a type nor members", e.Name)
		}
		r.leaves++
	}
	for range e.NumChildren.V {
		child, err := r.next(depth + 1)
		if err != nil {
			return nil, err
		}
		e.children = append(e.children, child)
	}
	return e, nil
}

// field reads e together with its repetition. A bare repeated field is a list.
func (r *schemaReader) field(e *element, at position) *node {
	if e.is(pq.Repeated) {
		return newNode(at, batch.Array, r.value(e, at.inList()))
	}
	if e.is(pq.Optional) {
		at.def++
	}
	return r.value(e, at)
}

func (r *schemaReader) value(e *element, at position) *node {
	if len(e.children) == 0 {
		l := newLeaf(e, at, r.times)
		return &node{position: at, typ: l.typ, leaf: l}
	}
	entry := e.children[0]
	if len(e.children) > 1 || !entry.is(pq.Repeated) {
		return r.members(e, at)
	}
	_, isList := e.LogicalType.Value.(*pq.ListType)
	_, isMap := e.LogicalType.Value.(*pq.MapType)
	isList = isList || e.converted(deprecated.List)
	isMap = isMap || e.converted(deprecated.Map, deprecated.MapKeyValue)
	inner := at.inList()
	switch {
	case isMap && len(entry.children) == 2:
		return newNode(at, batch.Map, r.field(entry.children[0], inner), r.field(entry.children[1], inner))
	case isMap && len(entry.children) == 1, isList && wrapsElement(entry, e.Name):
		return newNode(at, batch.Array, r.field(entry.children[0], inner))
	case isList:
		return newNode(at, batch.Array, r.value(entry, inner))
	}
	return r.members(e, at)
}

// wrapsElement tells the middle level of a list from the element of an older,
// two-level one, by the compatibility rules of the specification.
func wrapsElement(entry *element, list string) bool {
	return len(entry.children) == 1 && !entry.children[0].is(pq.Repeated) && entry.Name != "array" && entry.Name != list+"_tuple"
}

func (r *schemaReader) members(e *element, at position) *node {
	children := make([]*node, len(e.children))
	for i, c := range e.children {
		children[i] = r.field(c, at)
	}
	n := newNode(at, batch.Struct, children...)
	for i, c := range e.children {
		n.typ.Fields[i].Name = c.Name
	}
	return n
}
