//go:build servers || cluster

package avro

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ladle/internal/batch"
	"ladle/internal/batch/batchtest"
	"ladle/internal/format"
	"ladle/internal/format/formattest"
	"ladle/internal/testenv"
)

func readDirectory(t *testing.T, dir string) (rows [][]string) {
	t.Helper()
	for _, path := range formattest.DataFiles(t, dir) {
		rows = append(rows, formattest.Read(t, Format{}, must(os.ReadFile(path)), nil, format.Layout{})...)
	}
	return rows
}

// TestSparkTable goes through the SerDe of Hive 2.3.
func TestSparkTable(t *testing.T) {
	s := table
	s.Lacks = append([]batch.Kind{batch.TinyInt, batch.SmallInt}, s.Lacks...) // Hive declares them int
	formattest.RunWith(t, testenv.Spark(t), s)
}

// TestSparkDirectory has Spark's own Avro source read a file of each codec and write them again.
func TestSparkDirectory(t *testing.T) {
	s := directory
	s.Lacks = []batch.Kind{batch.Map, batch.Union}
	schema, ours, theirs := s.Schema(t), t.TempDir(), filepath.Join(t.TempDir(), "out")
	batches := s.Random(1, schema, 0.2, slices.Repeat([]int{100}, len(s.Layouts))...)
	for i, layout := range s.Layouts {
		formattest.Save(t, filepath.Join(ours, "x"+string(layout.Codec)+".avro"), formattest.Write(t, Format{}, schema, layout, batches[i]))
	}
	testenv.Spark(t).Exec(t, "INSERT OVERWRITE DIRECTORY 'file://"+theirs+"' USING avro OPTIONS (compression 'xz') "+
		"SELECT * FROM (SELECT /*+ COALESCE(1) */ * FROM avro.`file://"+ours+"`) SORT BY id")
	formattest.Equal(t, readDirectory(t, theirs), formattest.Cells(batches...))
}

// oldTimes has a date and a timestamp on each side of the changes of calendar and of zone rules.
func oldTimes(t *testing.T) (schema batch.Schema, rows [][]string, query string) {
	days := []string{"0001-01-01", "1000-01-01", "1582-10-04", "1582-10-15", "1800-01-01", "1961-04-12", "9999-12-30"}
	for _, day := range days {
		rows = append(rows, []string{day, day + " 12:00:00.457"})
	}
	return batchtest.Schema(t, "d:date,ts:timestamp"), rows, "SELECT CAST(x AS date) d, CAST(concat(x, ' 12:00:00.457') AS timestamp) ts " +
		"FROM (SELECT explode(array('" + strings.Join(days, "','") + "')) x) q"
}

func TestSparkOldTimes(t *testing.T) {
	schema, rows, query := oldTimes(t)
	ours, theirs := filepath.Join(t.TempDir(), "f.avro"), filepath.Join(t.TempDir(), "out")
	formattest.Save(t, ours, formattest.Write(t, Format{}, schema, format.Layout{}, batchtest.Build(t, schema, rows...)))
	spark := testenv.Spark(t)
	spark.Exec(t, "SET spark.sql.avro.datetimeRebaseModeInRead=EXCEPTION", // as Spark 3 has it
		"SET spark.sql.avro.datetimeRebaseModeInWrite=LEGACY", "INSERT OVERWRITE DIRECTORY 'file://"+theirs+"' USING avro "+query)
	formattest.Equal(t, spark.Query(t, "SELECT * FROM avro.`file://"+ours+"`"), rows)
	formattest.Equal(t, readDirectory(t, theirs), rows)
}
