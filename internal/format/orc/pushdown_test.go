//go:build servers

package orc

import (
	"fmt"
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

const (
	groupRows = 1001 // not a whole number of bytes of booleans
	groups    = 9
)

var indexed = map[string]string{
	"orc.row.index.stride": fmt.Sprint(groupRows), "orc.stripe.row.count": fmt.Sprint(3 * groupRows), "orc.compress.size": "500",
	"orc.bloom.filter.columns": "*",
}

var long = strings.Repeat("é", 600)

// filtered gives each column's values in each row group, which repeats them.
// Every column has a group that is all NULL, and one that is partly so.
var filtered = []struct {
	column string
	groups [groups - 1][]string
	tests  []string
}{
	{"i:bigint",
		[...][]string{{"1", "5"}, {"-9223372036854775808"}, {"9223372036854775807", "9223372036854775806"}, {"7"}, {"7", null}, {"-3", "3"}, {"0"}, {"100"}},
		[]string{"i = 7", "i < 0", "i > 100", "i IS NULL", "i IN (5, 100)", "i != 7"}},
	{"s:string",
		[...][]string{{"", "a"}, {"Ａ", "🥄"}, {"xＡ", "x🥄"}, {long + "a", long + "c"}, {long + "z", null}, {"é", "漢"}, {"zebra", "Ｚ"}, {"z🥄"}},
		[]string{"s = ''", "s = 'Ａ'", "s = '🥄'", "s = 'x🥄'", "s = '" + long + "c'", "s > '" + long + "b'", "s < '" + long + "b'",
			"s > 'Ａ'", "s < '🥄'", "s < 'x🥄'", "s IS NULL", "s IN ('漢', 'zebra')"}},
	{"m:decimal(15,2)",
		[...][]string{{"-0.07"}, {"55.5", "4200"}, {"0"}, {"9999999999999.99"}, {"1.1", null}, {"-10", "-9.99"}, {"0.01"}, {"10"}},
		[]string{"m = -0.07", "m < 0.01", "m > 4199.99", "m IN (10, 1.1)"}},
	{"w:decimal(38,10)",
		[...][]string{{"1e27", "9e27"}, {"-9e27"}, {"0.0000000001"}, {"12.5"}, {"3", null}, {"0"}, {"100"}, {"-1"}},
		[]string{"w = 12.5", "w < 0", "w > 100"}},
	{"dt:date",
		[...][]string{{"1969-12-31"}, {"1970-01-01"}, {"1600-03-01"}, {"9999-12-31"}, {"2020-02-29", null}, {"1990-06-11", "1990-06-13"}, {"2000-01-01"}, {"1900-01-01"}},
		[]string{"dt = DATE '2020-02-29'", "dt < DATE '1970-01-01'", "dt > DATE '1990-06-12'", "dt IS NULL"}},
	{"ts:timestamp",
		[...][]string{{"2029-08-09 11:02:03.000457"}, {"1961-04-12 06:07:00.25"}, {"1969-12-31 23:59:59.5"}, {"1970-01-01 00:00:00.5"},
			{"2029-08-09 11:02:03", null}, {"2029-08-09 11:02:03.000999", "2029-08-09 11:02:03.001"}, {"1950-01-01 12:00:00.000001"}, {"2000-01-01 12:00:00"}},
		[]string{"ts = TIMESTAMP '2029-08-09 11:02:03.000457'", "ts > TIMESTAMP '2029-08-09 11:02:03.0004'", "ts < TIMESTAMP '2029-08-09 11:02:03.0005'",
			"ts = TIMESTAMP '1969-12-31 23:59:59.5'", "ts = TIMESTAMP '1961-04-12 06:07:00.25'", "ts = TIMESTAMP '1950-01-01 12:00:00.000001'"}},
	{"d:double",
		[...][]string{{"NaN", "1"}, {"1", "NaN"}, {"NaN"}, {"-0.0"}, {"2.5", null}, {"Infinity", "-Infinity"}, {"0"}, {"1e308"}},
		[]string{"d = 1", "d < 2", "d > 3", "d = 0", "d != 1", "d IS NULL"}},
	{"b:boolean",
		[...][]string{{"true"}, {"false"}, {"true", "false"}, {"false"}, {"true", null}, {"true"}, {"false"}, {"false", "false", "true"}},
		[]string{"b = true", "b = false", "b IS NULL"}},
}

// filterTable returns a table of the filtered columns, and all their tests.
func filterTable(t *testing.T, e *testenv.Engine) (table string, tests []string) {
	columns, rows := "id:int", make([][]string, groups*groupRows)
	for i := range rows {
		rows[i] = []string{fmt.Sprint(i)}
	}
	for c, f := range filtered {
		columns, tests = columns+","+f.column, append(tests, f.tests...)
		values := slices.Insert(f.groups[:], c, []string{null})
		for i := range rows {
			group := values[i/groupRows]
			rows[i] = append(rows[i], group[i%groupRows%len(group)])
		}
	}
	schema := batchtest.Schema(t, columns)
	table, dir := formattest.Table(t, e, schema, subject.Stanza)
	// Only the first file has strings with no upper bound, so the second keeps the statistics of its stripes.
	for i, part := range [][][]string{rows[:3*groupRows], rows[3*groupRows:]} {
		data := formattest.Write(t, Format{}, schema, format.Layout{Properties: indexed}, batchtest.Build(t, schema, part...))
		formattest.Save(t, filepath.Join(dir, fmt.Sprint("part", i)), data)
	}
	return table, tests
}

// checkFilters compares the ids that find gives for each test in a WHERE clause
// with those for which the test, as a column of a full scan, is true.
func checkFilters(t *testing.T, e *testenv.Engine, find func(table string, tests []string) [][]string) {
	table, tests := filterTable(t, e)
	want := make([][]string, len(tests))
	for _, row := range e.Query(t, "SELECT id, "+strings.Join(tests, ", ")+" FROM "+table) {
		for i, holds := range row[1:] {
			if strings.EqualFold(holds, "true") {
				want[i] = append(want[i], row[0])
			}
		}
	}
	for i, got := range find(table, tests) {
		slices.Sort(got)
		if slices.Sort(want[i]); len(want[i]) == 0 || !slices.Equal(got, want[i]) {
			t.Errorf("%.60s: found %d rows, and a full scan %d", tests[i], len(got), len(want[i]))
		}
	}
}

func TestSparkFilters(t *testing.T) {
	e := spark(t)
	e.Exec(t, "SET spark.sql.codegen.wholeStage=false") // compiling each branch takes longer than running it
	checkFilters(t, e, func(table string, tests []string) [][]string {
		selects, found := make([]string, len(tests)), make([][]string, len(tests))
		for i, test := range tests {
			selects[i] = fmt.Sprintf("SELECT %d, id FROM %s WHERE %s", i, table, test)
		}
		for _, row := range e.Query(t, strings.Join(selects, " UNION ALL ")) {
			var i int
			if _, err := fmt.Sscan(row[0], &i); err != nil {
				t.Fatal(err)
			}
			found[i] = append(found[i], row[1])
		}
		return found
	})
}

// checkSeeks has e fetch a few rows from row groups that it must seek to, in
// streams of every kind. One stripe of each file is ruined, so a reader that
// ignored the index would fail.
func checkSeeks(t *testing.T, e *testenv.Engine, codecs ...format.Codec) {
	s := subject
	s.Lacks, s.Precision = []batch.Kind{batch.Union, batch.Instant}, 1000
	schema := slices.DeleteFunc(s.Schema(t), func(f batch.Field) bool { return f.Name == "deep" }) // its maps come back in any order
	schema = append(schema, batchtest.Schema(t, "unique:string")...)
	schema[schema.Index("m")].Type = batch.ArrayOf(batch.Type{Kind: batch.Boolean})
	table, dir := formattest.Table(t, e, schema, s.Stanza)
	var ids []string
	var want [][]string
	for n, codec := range codecs {
		var batches []*batch.Batch
		for group, nulls := range []float64{0, 0.3, 0.1, 0.2, 1, 0, 0.5, 0.5, 0.5} {
			b := s.Random(uint64(group), schema, nulls, groupRows)[0]
			formattest.AvoidClockChanges(b.Columns)
			unique := b.Columns[len(schema)-1]
			unique.Reset()
			for i := range b.Rows {
				b.Columns[0].Ints[i] += int64((n*groups + group) * groupRows)
				unique.AppendBytes(fmt.Append(nil, b.Columns[0].Ints[i]))
			}
			if batches = append(batches, b); group < 6 && (group+n)%2 == 1 {
				for _, row := range pickRows(formattest.Cells(b), 0, 1, 500, groupRows-1) {
					ids, want = append(ids, row[0]), append(want, row)
				}
			}
		}
		data := formattest.Write(t, Format{}, schema, format.Layout{Codec: codec, Properties: indexed}, batches...)
		last := open(t, data).stripes[2]
		copy(data[last.footerOffset-20000:], slices.Repeat([]byte{0xff}, 20000))
		formattest.Save(t, filepath.Join(dir, fmt.Sprint("part", n)), data)
	}
	got := formattest.Cells(formattest.Select(t, e, table+" WHERE id = "+strings.Join(ids, " OR id = "), schema))
	slices.SortFunc(got, slices.Compare)
	slices.SortFunc(want, slices.Compare)
	formattest.Equal(t, got, want)
}

func pickRows(rows [][]string, indexes ...int) (picked [][]string) {
	for _, i := range indexes {
		picked = append(picked, rows[i])
	}
	return picked
}

func TestSparkSeeks(t *testing.T) {
	checkSeeks(t, spark(t), format.Uncompressed, format.Uncompressed, format.Snappy, format.Deflate, format.Zstd, format.LZ4)
}
