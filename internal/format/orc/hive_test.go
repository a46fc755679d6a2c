//go:build servers && cluster

package orc

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ladle/internal/batch/batchtest"
	"ladle/internal/format"
	"ladle/internal/format/formattest"
	"ladle/internal/testenv"
)

func TestWithHive(t *testing.T) {
	testenv.EachHive(t, func(t *testing.T, e *testenv.Engine) {
		s := subject // without zstd, which Hive 3 lacks
		s.Layouts = slices.DeleteFunc(slices.Clone(s.Layouts), func(l format.Layout) bool { return l.Codec == format.Zstd })
		formattest.RunWith(t, e, s)
		t.Run("edges", func(t *testing.T) { checkEdges(t, e) })
		t.Run("concatenate", func(t *testing.T) { checkConcatenate(t, e) })
		t.Run("integers", func(t *testing.T) { checkIntegers(t, e) })
	})
}

// TestHiveFilters leaves out Hive 3.1, which fails it with its own files too: outside
// UTC it skips the wrong timestamps, and IS NULL misses a whole batch of NULL arrays or structs.
func TestHiveFilters(t *testing.T) {
	e := testenv.Hive(t)
	e.Exec(t, "SET hive.optimize.index.filter=true")
	checkSeeks(t, e, format.Uncompressed, format.Snappy, format.Deflate)
	checkFilters(t, e, func(table string, tests []string) (found [][]string) {
		for _, test := range tests {
			found = append(found, slices.Concat(e.Query(t, "SELECT id FROM "+table+" WHERE "+test)...))
		}
		return found
	})
}

func TestHiveHeedsBloomFilters(t *testing.T) {
	testenv.EachHive(t, func(t *testing.T, e *testenv.Engine) {
		e.Exec(t, "SET hive.optimize.index.filter=true")
		checkBloomFilters(t, e, map[bool]string{true: "v"}[strings.Contains(t.Name(), "hive3")])
	})
}

// checkConcatenate has Hive merge files, of which one has no statistics for its stripes.
func checkConcatenate(t *testing.T, e *testenv.Engine) {
	values := []string{"a", "b", "🥄"}
	table, dir := formattest.Table(t, e, batchtest.Schema(t, "c:string"), subject.Stanza)
	for i, value := range values {
		schema, b := column(t, "string", value)
		formattest.Save(t, filepath.Join(dir, fmt.Sprintf("part-m-%05d", i)), formattest.Write(t, Format{}, schema, format.Layout{}, b))
	}
	if strings.Contains(t.Name(), "hive3") {
		e.Exec(t, "ALTER TABLE "+table+" SET TBLPROPERTIES ('EXTERNAL'='FALSE')")
	} else {
		e.Exec(t, "SET hive.concatenate.external.table=true")
	}
	e.Exec(t, "ALTER TABLE "+table+" CONCATENATE")
	if got := slices.Sorted(slices.Values(slices.Concat(e.Query(t, "SELECT c FROM "+table)...))); !slices.Equal(got, values) {
		t.Errorf("got %q, want %q", got, values)
	}
}

func TestUnionsAndOldDatesWithHive(t *testing.T) {
	e, s := testenv.Hive(t), subject
	schema := batchtest.Schema(t, "id:int,u:uniontype<int,string>")
	b := s.Random(1, schema, 0.2, 200)
	ours, dir := formattest.Table(t, e, schema, s.Stanza)
	formattest.Save(t, filepath.Join(dir, "part"), formattest.Write(t, Format{}, schema, format.Layout{}, b...))
	theirs, dir := formattest.Table(t, e, schema, s.Stanza)
	e.Exec(t, "INSERT INTO "+theirs+" SELECT * FROM "+ours)
	data, err := os.ReadFile(formattest.DataFiles(t, dir)[0])
	if err != nil {
		t.Fatal(err)
	}
	formattest.Equal(t, read(t, data), formattest.Cells(b...))
	checkOldDates(t, e)
}
