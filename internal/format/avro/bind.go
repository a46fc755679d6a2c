package avro

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ladle/internal/batch"
	"ladle/internal/format"
)

// bindRow returns an encoder for each field of a record, which takes its values from a column of schema.
func bindRow(root *node, schema batch.Schema) ([]encoder, error) {
	sources, err := matchFields(root, schema)
	if err != nil {
		return nil, err
	}
	encoders := make([]encoder, len(root.children))
	for i, n := range root.children {
		name, source := root.fields[i].name, sources[i]
		if source < 0 {
			if encoders[i] = unwrap(n); encoders[i].null == absent {
				return nil, fmt.Errorf("the Avro schema requires %q, and no column fills it (add it with a --query, or make the field nullable)", name)
			}
		} else if encoders[i], err = bind(n, schema[source].Type); err != nil {
			return nil, fmt.Errorf("column %q: %w", schema[source].Name, err)
		}
		encoders[i].source = source
	}
	return encoders, nil
}

// matchFields finds the column for each field, or -1. The first spelling of
// names that places every column wins, or else the best for each.
func matchFields(root *node, schema batch.Schema) ([]int, error) {
	same := func(s string) string { return s }
	spellings := []struct {
		ofField  func(field) string
		ofColumn func(string) string
	}{
		{func(f field) string { return f.column }, same},
		{func(f field) string { return f.name }, same},
		{func(f field) string { return strings.ToLower(f.name) }, strings.ToLower},
		{func(f field) string { return strings.ToLower(f.name) }, func(s string) string { return strings.ToLower(format.SqoopName(s)) }},
	}
	best := slices.Repeat([]int{-1}, len(root.fields))
	placed := make([]bool, len(schema))
	for _, spelling := range spellings {
		columns := map[string]int{}
		for i, c := range schema {
			columns[spelling.ofColumn(c.Name)] = i
		}
		sources, found := slices.Repeat([]int{-1}, len(root.fields)), 0
		for i, f := range root.fields {
			if c, ok := columns[spelling.ofField(f)]; ok {
				delete(columns, spelling.ofField(f))
				if sources[i], found = c, found+1; best[i] < 0 && !placed[c] {
					best[i], placed[c] = c, true
				}
			}
		}
		if found == len(schema) {
			return sources, nil
		}
	}
	if c := slices.Index(placed, false); c >= 0 {
		return nil, fmt.Errorf("the Avro schema has no field for %q (leave it out with --columns, or add it to the schema)", schema[c].Name)
	}
	return best, nil
}

// unwrap starts an encoder, which sees a union of null and one other type as that type.
func unwrap(n *node) encoder {
	e := encoder{node: n, kind: n.kind, null: absent, branch: implied}
	if n.kind == null {
		e.null = implied
	}
	if n.kind != union {
		return e
	}
	if i := slices.IndexFunc(n.children, func(c *node) bool { return c.kind == null }); i >= 0 {
		e.null = int64(i)
	}
	switch branches := n.alternatives(); len(branches) {
	case 0:
		e.kind = null
	case 1:
		e.node, e.kind, e.branch = n.children[branches[0]], n.children[branches[0]].kind, int64(branches[0])
	}
	return e
}

// bind returns the encoder of t as n, if every value of t means the same there.
func bind(n *node, t batch.Type) (e encoder, err error) {
	e = unwrap(n)
	n = e.node
	if e.kind != null && !holds(n, t) {
		return e, fmt.Errorf("the Avro schema makes it %s, which cannot take %s as it is (change the schema, or load into a new directory)", describe(n), t)
	}
	switch e.kind {
	case long:
		if t.Kind == batch.Timestamp || t.Kind == batch.Instant {
			e.unit = n.unit
		}
	case enum:
		e.symbols = map[string]int64{}
		for i, symbol := range n.symbols {
			e.symbols[symbol] = int64(i)
		}
	case record:
		e.children, err = bindRow(n, t.Fields)
	case array, mapping:
		err = e.addChild(n.children[0], t, len(t.Fields)-1)
	case union:
		for tag, branch := range n.alternatives() {
			if err = e.addChild(n.children[branch], t, tag); err != nil {
				break
			}
			e.children[tag].branch, e.children[tag].null = int64(branch), e.null
		}
	}
	return e, err
}

func describe(n *node) string {
	if n.logical == "decimal" {
		return fmt.Sprintf("decimal(%d,%d)", n.precision, n.scale)
	}
	return cmp.Or(n.logical, n.kind.String())
}

func (e *encoder) addChild(n *node, parent batch.Type, source int) error {
	child, err := bind(n, parent.Fields[source].Type)
	child.source = source
	e.children = append(e.children, child)
	return err
}

// holds accepts a logical type both as itself and as what it is stored as, which is how Hive sees many.
func holds(n *node, t batch.Type) bool {
	switch k := t.Kind; n.kind {
	case integer:
		return k.IsInteger() && k != batch.BigInt && n.logical != "date" || k == batch.Date && n.logical == "date"
	case long:
		return k.IsInteger() || (k == batch.Timestamp || k == batch.Instant) && n.unit != 0
	case double:
		return k.IsFloat()
	case text, enum:
		return k.IsText()
	case binaryData, fixed:
		return k == batch.Binary || k == batch.Decimal && n.logical == "decimal" && t.Scale == n.scale && t.Precision <= n.precision
	case record:
		return k == batch.Struct
	case array:
		return k == batch.Array
	case mapping:
		return k == batch.Map && t.Fields[0].Type.Kind.IsText()
	case union:
		return k == batch.Union && len(t.Fields) == len(n.alternatives())
	}
	return t.Kind == plainKinds[n.kind]
}
