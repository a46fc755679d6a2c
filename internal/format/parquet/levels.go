package parquet

import (
	"errors"
	"slices"

	"ladle/internal/batch"
)

var errNullKey = errors.New("a map has a NULL key, which Parquet cannot hold (use ORC)")

// leafOf returns the vector with the values of the column, given that of its top level.
func (p place) leafOf(v *batch.Vector) *batch.Vector {
	for _, child := range p.route[1:] {
		v = v.Children[child]
	}
	return v
}

// rowOf returns the row of v that holds row i of the vector at the end of route.
func rowOf(v *batch.Vector, route []int, i int) int {
	if len(route) == 0 {
		return i
	}
	i = rowOf(v.Children[route[0]], route[1:], i)
	if v.Type.Kind == batch.Struct {
		return i
	}
	row, _ := slices.BinarySearch(v.Offsets, i+1)
	return row - 1
}

// addLevels records where the values of the column lie within the rows of v.
func (c *column) addLevels(v *batch.Vector, rows int) *batch.ValueError {
	if len(c.route) > 1 {
		for row := range rows {
			if !c.shred(v, c.route[1:], row, levels{}, false) {
				return &batch.ValueError{Row: row, Err: errNullKey}
			}
		}
		return nil
	}
	start := len(c.defs)
	c.defs = slices.Grow(c.defs, rows)[:start+rows]
	defs := c.defs[start:]
	defs[0] = 1
	for filled := 1; filled < rows; filled *= 2 {
		copy(defs[filled:], defs[:filled])
	}
	for i, null := range v.Nulls {
		if null {
			defs[i] = 0
		}
	}
	return nil
}

// levels holds the definition level reached, the repetition level of the next
// entry, and the number of lists entered.
type levels struct{ def, rep, lists uint8 }

// shred adds the entries for one row of v. It reports false at a NULL key.
func (c *column) shred(v *batch.Vector, route []int, row int, at levels, isKey bool) bool {
	if v.IsNull(row) {
		c.addEntry(at)
		return !isKey
	}
	if !isKey {
		at.def++
	}
	switch {
	case len(route) > 0 && v.Type.Kind == batch.Struct:
		return c.shred(v.Children[route[0]], route[1:], row, at, false)
	case len(route) == 0 || v.Offsets[row] == v.Offsets[row+1]:
		c.addEntry(at)
		return true
	}
	at.def++
	at.lists++
	for i := v.Offsets[row]; i < v.Offsets[row+1]; i++ {
		if !c.shred(v.Children[route[0]], route[1:], i, at, v.Type.Kind == batch.Map && route[0] == 0) {
			return false
		}
		at.rep = at.lists
	}
	return true
}

func (c *column) addEntry(at levels) {
	c.defs = append(c.defs, at.def)
	if c.rep > 0 {
		c.reps = append(c.reps, at.rep)
	}
}
