//go:build servers || cluster

package parquet

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ladle/internal/batch"
	"ladle/internal/batch/batchtest"
	"ladle/internal/format"
	"ladle/internal/format/formatbench"
	"ladle/internal/format/formattest"
	"ladle/internal/testenv"
)

func TestSpark(t *testing.T) {
	spark := testenv.Spark(t)
	formattest.RunWith(t, spark, subject)
	t.Run("old lists and decimals", func(t *testing.T) {
		spark.Exec(t, "SET spark.sql.parquet.writeLegacyFormat=true")
		schema := batchtest.Schema(t, "a:array<array<int>>,m:map<string,int>,d:decimal(5,2)")
		name, dir := formattest.Table(t, spark, schema, subject.Stanza)
		spark.Exec(t, "INSERT INTO "+name+" SELECT array(array(1, NULL), NULL, array()), map('k', NULL), -1.25")
		formattest.Equal(t, readDirectory(t, dir), [][]string{{"[[1,null],null,[]]", `{"k":null}`, "-1.25"}})
	})
}

func readDirectory(t *testing.T, dir string) (rows [][]string) {
	t.Helper()
	for _, path := range formattest.DataFiles(t, dir) {
		rows = append(rows, formattest.Read(t, Format{}, must(os.ReadFile(path)), nil, table(""))...)
	}
	return rows
}

// TestSparkFilters gives each row group its own edge values, so that a wrong bound or dictionary loses rows.
func TestSparkFilters(t *testing.T) {
	long := strings.Repeat("é", 40)
	schema := batchtest.Schema(t, "s:string,d:double,f:float,n:decimal(9,2),w:decimal(30,2),i:smallint,b:boolean,dt:date")
	rows := [][]string{
		{"", "0", "0", "-1.28", "-1.28", "-1", "false", "1000-01-01"},
		{"a", "-0.0", "-0.0", "1.28", "1.28", "1", "true", "1969-12-31"},
		{"漢", "NaN", "NaN", "0.00", "0.00", "0", "true", "1970-01-01"},
		{long + "a", "1.5", "1.5", "-9999999.99", "-9999999999999999999999999999.99", "-32768", "false", "9999-12-31"},
		{long + "b", "-Infinity", "Infinity", "2.56", "184467440737095516.16", "32767", null, "2020-02-29"},
		{"🥄", "-1.5", "-1.5", "0.01", "-0.01", "128", "true", "0001-01-01"},
		slices.Repeat([]string{null}, len(schema)),
	}
	var batches []*batch.Batch
	for i, a := range rows {
		for _, b := range rows[i:] {
			batches = append(batches, batchtest.Build(t, schema, a, b), batchtest.Build(t, schema, slices.Repeat([][]string{a, b}, 10)...))
		}
	}
	spark := testenv.Spark(t)
	name, dir := formattest.Table(t, spark, schema, subject.Stanza)
	formattest.Save(t, filepath.Join(dir, "f"), formattest.Write(t, Format{}, schema, table("", "parquet.block.size", "1"), batches...))

	const each = 88 // times that every row appears
	var selects []string
	var want [][]string
	for filter, matches := range map[string]int{
		"s = ''": 1, "s > 'z'": 4, "s = '" + long + "b'": 1, "s >= '" + long + "b'": 3, "s LIKE '" + long + "%'": 2, "s IS NULL": 1,
		"d = double('NaN')": 1, "d > 1D": 2, "d >= 0D": 4, "d <= 0D": 4, "d < 0D": 2, "d = 0D": 2, "f > 2F": 2, "f <= 0F": 3,
		"n < 0": 2, "n = 1.28": 1, "w > 1": 2, "w < 0": 3, "i > 127S": 2, "b = false": 2, "dt < DATE'1970-01-01'": 3,
	} {
		selects = append(selects, fmt.Sprintf(`SELECT "%s" FROM %s WHERE %[1]s`, filter, name))
		want = append(want, []string{filter, fmt.Sprint(matches * each)})
	}
	slices.SortFunc(want, slices.Compare)
	if plan := fmt.Sprint(spark.Query(t, "EXPLAIN "+selects[0])); strings.Contains(plan, "PushedFilters: []") || !strings.Contains(plan, "PushedFilters") {
		t.Fatalf("nothing is pushed down: %s", plan)
	}
	formattest.Equal(t, spark.Query(t, "SELECT f, count(*) FROM ("+strings.Join(selects, " UNION ALL ")+") AS found(f) GROUP BY f ORDER BY f"), want)
}

// oldTimes has a date and a timestamp on each side of the changes of calendar and of zone rules.
func oldTimes(t *testing.T) (schema batch.Schema, rows [][]string, query string) {
	days := []string{"0001-01-01", "1000-01-01", "1582-10-04", "1582-10-15", "1800-01-01", "1961-04-12", "9999-12-30"}
	for _, day := range days {
		rows = append(rows, []string{day, day + " 12:00:00.000457"})
	}
	return batchtest.Schema(t, "d:date,ts:timestamp"), rows, "SELECT CAST(x AS date), CAST(concat(x, ' 12:00:00.000457') AS timestamp) " +
		"FROM (SELECT explode(array('" + strings.Join(days, "','") + "')) x) q"
}

func showsOldTimes(t *testing.T, e *testenv.Engine, layout format.Layout) {
	schema, rows, _ := oldTimes(t)
	name, dir := formattest.Table(t, e, schema, subject.Stanza)
	formattest.Save(t, filepath.Join(dir, "f"), formattest.Write(t, Format{}, schema, layout, batchtest.Build(t, schema, rows...)))
	formattest.Equal(t, e.Query(t, "SELECT * FROM "+name), rows)
}

func writesOldTimes(t *testing.T, e *testenv.Engine) {
	schema, rows, query := oldTimes(t)
	name, dir := formattest.Table(t, e, schema, subject.Stanza)
	e.Exec(t, "INSERT INTO "+name+" "+query)
	formattest.Equal(t, readDirectory(t, dir), rows)
}

func TestSparkOldTimes(t *testing.T) {
	spark := testenv.Spark(t)
	spark.Exec(t, // as Spark 3 has them
		"SET spark.sql.parquet.datetimeRebaseModeInRead=EXCEPTION", "SET spark.sql.parquet.int96RebaseModeInRead=EXCEPTION")
	showsOldTimes(t, spark, table(""))
	showsOldTimes(t, spark, table("", "hive.parquet.write.int64.timestamp", "true"))
	spark.Exec(t, "SET spark.sql.parquet.datetimeRebaseModeInWrite=LEGACY", "SET spark.sql.parquet.int96RebaseModeInWrite=LEGACY")
	writesOldTimes(t, spark)

	// The calendar is changed in the session's zone, and the moment stays the same.
	spark.Exec(t, "SET TIME ZONE 'Asia/Shanghai'", "SET spark.sql.parquet.outputTimestampType=TIMESTAMP_MICROS")
	schema, rows, query := oldTimes(t)
	name, dir := formattest.Table(t, spark, schema, subject.Stanza)
	spark.Exec(t, "INSERT INTO "+name+" "+strings.Replace(query, "457'", "457Z'", 1))
	formattest.Equal(t, readDirectory(t, dir), rows)
}

func TestNoLargerThanSpark(t *testing.T) {
	spark := testenv.Spark(t)
	for _, shape := range formatbench.Shapes {
		schema, batches := shape.Batches(t, 60)
		ours, dir := formattest.Table(t, spark, schema, subject.Stanza)
		data := formattest.Write(t, Format{}, schema, table(""), batches...)
		formattest.Save(t, filepath.Join(dir, "f"), data)
		theirs, dir := formattest.Table(t, spark, schema, subject.Stanza)
		spark.Exec(t, "INSERT INTO "+theirs+" SELECT /*+ COALESCE(1) */ * FROM "+ours)
		ratio := float64(len(data)) / float64(must(os.Stat(formattest.DataFiles(t, dir)[0])).Size())
		if t.Logf("%s: %.3f times Spark's size", shape.Name, ratio); ratio > 1.05 {
			t.Fail()
		}
	}
}
