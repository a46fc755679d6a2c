//go:build servers && cluster

package orc

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"ladle/internal/batch/batchtest"
	"ladle/internal/format"
	"ladle/internal/format/formattest"
	"ladle/internal/testenv"
)

func TestWithHive(t *testing.T) {
	testenv.EachHive(t, func(t *testing.T, e *testenv.Engine) {
		e.Exec(t, "SET hive.optimize.index.filter=true")
		s := subject // without zstd, which Hive 3 lacks
		s.Layouts = slices.DeleteFunc(slices.Clone(s.Layouts), func(l format.Layout) bool { return l.Codec == format.Zstd })
		formattest.RunWith(t, e, s)
		t.Run("edges", func(t *testing.T) { checkEdges(t, e) })
		t.Run("integers", func(t *testing.T) { checkIntegers(t, e) })
		t.Run("seeks", func(t *testing.T) { checkSeeks(t, e, format.Uncompressed, format.Snappy, format.Deflate) })
		t.Run("filters", func(t *testing.T) {
			checkFilters(t, e, func(table string, tests []string) (found [][]string) {
				for _, test := range tests {
					found = append(found, slices.Concat(e.Query(t, "SELECT id FROM "+table+" WHERE "+test)...))
				}
				return found
			})
		})
	})
}

func TestUnionsInstantsAndOldDatesWithHive(t *testing.T) {
	e, s := testenv.Hive(t), subject
	schema := batchtest.Schema(t, "id:int,u:uniontype<int,string>,tz:timestamp with local time zone")
	s.Precision = 1000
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
