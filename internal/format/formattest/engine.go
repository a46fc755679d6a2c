//go:build servers || cluster

package formattest

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"ladle/internal/batch"
	"ladle/internal/batch/batchtest"
	"ladle/internal/testenv"
)

// RunWith has e read a table with a file of each layout, then copy it to a table
// whose files we read. That takes four statements. Unions and instants, which
// Spark lacks, are left out, and times have at most microseconds. Spark shows
// times unshifted only after SET TIME ZONE to that of its JVM.
func RunWith(t *testing.T, e *testenv.Engine, s Subject) {
	s.Lacks = append([]batch.Kind{batch.Union, batch.Instant}, s.Lacks...)
	s.Precision = max(s.Precision, time.Microsecond)
	schema := s.Schema(t)

	const rowsPerFile = 150
	batches := s.Random(6, schema, 0.15, slices.Repeat([]int{rowsPerFile}, len(s.Layouts))...)
	ours, dir := Table(t, e, schema, s.Stanza)
	for i, layout := range s.Layouts {
		AvoidClockChanges(batches[i].Columns)
		Save(t, filepath.Join(dir, fileName(s.Format, layout, i)), Write(t, s.Format, schema, layout, batches[i]))
	}
	want := canonical(batches...)
	t.Run("it reads ours", func(t *testing.T) { Equal(t, canonical(Select(t, e, ours, schema)), want) })
	t.Run("we read its", func(t *testing.T) {
		theirs, dir := Table(t, e, schema, s.Stanza)
		e.Exec(t, "INSERT INTO "+theirs+" SELECT * FROM "+ours)
		Equal(t, s.readDirectory(t, dir, schema), want)
	})
}

// AvoidClockChanges moves times out of the small hours, some of which do not
// exist in the zone of an engine's JVM.
func AvoidClockChanges(columns []*batch.Vector) {
	const smallHours = 4 * 3600
	for _, v := range columns {
		for i, at := range v.Times {
			if _, second := at.Split(); second < smallHours && !v.IsNull(i) {
				v.Times[i].Seconds += smallHours
			}
		}
		AvoidClockChanges(v.Children)
	}
}

// Table declares an external table over a new directory, until the test ends.
// The stanza may end in TBLPROPERTIES.
func Table(t testing.TB, e *testenv.Engine, schema batch.Schema, stanza string) (name, dir string) {
	t.Helper()
	dir, err := os.MkdirTemp("", "ladle-format-") // the engine may run as another user
	if err == nil {
		err = os.Chmod(dir, 0o777)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	columns := make([]string, len(schema))
	for i, f := range schema {
		columns[i] = "`" + f.Name + "` " + f.Type.String()
	}
	end := strings.Index(strings.ToUpper(stanza)+"TBLPROPERTIES", "TBLPROPERTIES")
	name = testenv.Name(t)
	e.Exec(t, fmt.Sprintf("CREATE EXTERNAL TABLE %s (%s) %s LOCATION 'file://%s' %s",
		name, strings.Join(columns, ", "), stanza[:end], dir, stanza[end:]))
	t.Cleanup(func() { e.Exec(t, "DROP TABLE "+name) })
	return name, dir
}

// Save writes a file that an engine can read.
func Save(t testing.TB, path string, data []byte) {
	t.Helper()
	if err := os.WriteFile(path, data, 0o644); err != nil { // the engine may run as another user
		t.Fatal(err)
	}
}

// DataFiles lists the files that an engine wrote to dir, without the hidden ones.
func DataFiles(t testing.TB, dir string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, "[^._]*"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no data files in %s: %v", dir, err)
	}
	return paths
}

func (s Subject) readDirectory(t *testing.T, dir string, schema batch.Schema) (rows [][]string) {
	layout := s.Layouts[0]
	layout.Codec = "" // the engine chose its own
	for _, path := range DataFiles(t, dir) {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		file, err := s.Format.Open(Input(filepath.Base(path), data), schema, layout)
		if err == nil {
			err = Scan(file, func(b *batch.Batch) error {
				rows = append(rows, canonical(trimChars(b, schema))...)
				return nil
			})
		}
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
	}
	return sortByID(rows)
}

// trimChars unpads the char columns of schema, which Spark stores as padded strings.
func trimChars(b *batch.Batch, schema batch.Schema) *batch.Batch {
	trimmed := &batch.Batch{Rows: b.Rows, Columns: slices.Clone(b.Columns)}
	for c, v := range b.Columns {
		if schema[c].Type.Kind != batch.Char || v.Type.Kind != batch.String {
			continue
		}
		trimmed.Columns[c] = batch.NewVector(v.Type)
		trimmed.Columns[c].Nulls = v.Nulls
		for i := range b.Rows {
			trimmed.Columns[c].AppendBytes(bytes.TrimRight(v.Bytes(i), " "))
		}
	}
	return trimmed
}

// canonical spells batches in a form that ignores the order of rows and of map entries.
func canonical(batches ...*batch.Batch) (rows [][]string) {
	for _, b := range batches {
		for i := range b.Rows {
			row := make([]string, len(b.Columns))
			for c, v := range b.Columns {
				row[c] = canonicalCell(v, i)
			}
			rows = append(rows, row)
		}
	}
	return sortByID(rows)
}

func sortByID(rows [][]string) [][]string {
	slices.SortFunc(rows, func(a, b []string) int {
		return cmp.Or(cmp.Compare(len(a[0]), len(b[0])), cmp.Compare(a[0], b[0]))
	})
	return rows
}

func canonicalCell(v *batch.Vector, i int) string {
	if v.IsNull(i) {
		return batchtest.Null
	}
	members := func(row int) string {
		cells := make([]string, len(v.Children))
		for c, child := range v.Children {
			cells[c] = canonicalCell(child, row)
		}
		return "(" + strings.Join(cells, " ") + ")"
	}
	switch v.Type.Kind {
	case batch.Struct:
		return members(i)
	case batch.Array, batch.Map:
		var items []string
		for j := v.Offsets[i]; j < v.Offsets[i+1]; j++ {
			items = append(items, members(j))
		}
		if v.Type.Kind == batch.Map {
			slices.Sort(items)
		}
		return "[" + strings.Join(items, "") + "]"
	default:
		return strconv.Quote(string(v.Spell(nil, i)))
	}
}

// maxItems is the length of the longest array or map that Select can fetch.
const maxItems = 3

// Select returns the rows that e finds in from, which is a table and perhaps a
// WHERE clause. Engines print nested values ambiguously, so it asks for each leaf.
func Select(t testing.TB, e *testenv.Engine, from string, schema batch.Schema) *batch.Batch {
	t.Helper()
	var list []string
	for _, f := range schema {
		list = append(list, leaves("`"+f.Name+"`", f.Type)...)
	}
	b := batch.New(schema)
	for _, cells := range e.Query(t, "SELECT "+strings.Join(list, ", ")+" FROM "+from) {
		for _, v := range b.Columns {
			cells = assemble(t, v, cells)
		}
		b.Rows++
	}
	return b
}

// leaves lists the expressions that take a value apart. The first is NULL if the value is.
func leaves(value string, t batch.Type) []string {
	switch {
	case t.Kind == batch.Struct:
		list := []string{"IF(" + value + " IS NULL, NULL, 1)"}
		for _, f := range t.Fields {
			list = append(list, leaves(value+".`"+f.Name+"`", f.Type)...)
		}
		return list
	case t.Kind == batch.Array || t.Kind == batch.Map:
		list, arrays := []string{"IF(" + value + " IS NULL, NULL, size(" + value + "))"}, []string{value}
		if t.Kind == batch.Map {
			arrays = []string{"map_keys(" + value + ")", "map_values(" + value + ")"}
		}
		for i := range maxItems {
			for c, f := range t.Fields {
				item := fmt.Sprintf("IF(size(%s) > %d, %s[%[2]d], NULL)", value, i, arrays[c])
				list = append(list, leaves(item, f.Type)...)
			}
		}
		return list
	case t.Kind.IsText():
		return []string{"hex(CAST(" + value + " AS string))"}
	default:
		return []string{value}
	}
}

// assemble appends the value that the first cells describe, and returns the others.
func assemble(t testing.TB, v *batch.Vector, cells []string) []string {
	cell, rest := cells[0], cells[len(leaves("", v.Type)):]
	switch kind := v.Type.Kind; {
	case cell == testenv.Null:
		v.AppendNull()
	case kind.IsNested():
		cells = cells[1:]
		items, err := strconv.Atoi(cell)
		if err != nil || items > maxItems {
			t.Fatalf("a %s has %q items", v.Type, cell)
		}
		for range items {
			for _, c := range v.Children {
				cells = assemble(t, c, cells)
			}
		}
		if kind != batch.Struct {
			v.EndList()
		}
	case kind.IsText():
		if text, err := hex.DecodeString(cell); err != nil || !v.AppendParsed(text) {
			t.Fatalf("%q is not the hex of a %s", cell, v.Type)
		}
	case !v.AppendParsed([]byte(cell)):
		t.Fatalf("%q is not a %s", cell, v.Type)
	}
	return rest
}
