//go:build servers

package orc

import (
	"fmt"
	"maps"
	"math/rand/v2"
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
	"ladle/internal/format/orc/rle/rletest"
	"ladle/internal/testenv"
)

// spark opens a session in the JVM's own zone, where Spark shows the wall clocks of ORC files.
func spark(t testing.TB) *testenv.Engine {
	e := testenv.Spark(t)
	e.Exec(t, "SET TIME ZONE 'America/Los_Angeles'", "SET spark.sql.orc.filterPushdown=true")
	return e
}

func TestWithSpark(t *testing.T) { formattest.RunWith(t, spark(t), subject) }

// checkReads has e read a file of b.
func checkReads(t *testing.T, e *testenv.Engine, schema batch.Schema, b *batch.Batch) (table string) {
	table, dir := formattest.Table(t, e, schema, subject.Stanza)
	formattest.Save(t, filepath.Join(dir, "part"), formattest.Write(t, Format{}, schema, format.Layout{}, b))
	formattest.Save(t, filepath.Join(dir, "empty"), formattest.Write(t, Format{}, schema, format.Layout{}))
	formattest.Equal(t, formattest.Cells(formattest.Select(t, e, table, schema)), formattest.Cells(b))
	return table
}

func edges(t *testing.T) (batch.Schema, *batch.Batch) {
	schema := batchtest.Schema(t, "a:decimal(5,0),b:decimal(9,3),c:decimal(21,4),d:decimal(38,25),ts:timestamp")
	return schema, batchtest.Build(t, schema,
		[]string{"731", "4200", "55.5", "0.7182818284590452353602874", "1961-04-12 06:07:00.25"},
		[]string{"-8", "4.2", "-0.07", "6.5", "2029-08-09 01:02:03.000457"},
		[]string{"0", "9.25", "99999999999999999.9999", "-9999999999999.9999999999999999999999999", "1969-12-31 23:59:59.999"},
		[]string{null, "310.125", "-99999999999999999.9999", "100", "1969-12-31 22:59:59.5"},
		[]string{"99999", null, "0", "0", "1969-12-31 23:59:58.000001"},
		[]string{"-99999", "-0.001", null, null, "1970-01-01 00:00:00.5"},
	)
}

func checkEdges(t *testing.T, e *testenv.Engine) {
	schema, b := edges(t)
	checkReads(t, e, schema, b)
	schema = batchtest.Schema(t, "id:int,s:string,b:boolean,d:decimal(9,2),ts:timestamp")
	checkReads(t, e, schema, subject.Random(1, schema, 1, 20)[0])
}

func TestSparkReadsEdges(t *testing.T) { checkEdges(t, spark(t)) }

// integers holds runs that call for each encoding of integers.
func integers(t *testing.T) (batch.Schema, *batch.Batch) {
	schema := batchtest.Schema(t, "n:bigint")
	b := batch.New(schema)
	b.Columns[0].Ints = rletest.Integers(rand.New(rand.NewPCG(1, 1)), 60000)
	b.Rows = b.Columns[0].Len()
	return schema, b
}

func checkIntegers(t *testing.T, e *testenv.Engine) {
	schema, b := integers(t)
	checkReads(t, e, schema, b)
}

func TestSparkReadsIntegers(t *testing.T) { checkIntegers(t, spark(t)) }

// checkOldDates passes dates from before the Gregorian reform, and before time
// zones, through an engine that writes them in the hybrid calendar.
func checkOldDates(t *testing.T, e *testenv.Engine) {
	schema := batchtest.Schema(t, "dt:date,ts:timestamp")
	var rows [][]string
	for _, day := range []string{"0001-01-01", "0200-03-01", "1000-02-28", "1500-03-01", "1582-10-04", "1582-10-15", "1850-07-01", "1899-12-30", "1900-01-02", "9999-12-31"} {
		rows = append(rows, []string{day, day + " 12:30:00.25"})
	}
	ours := checkReads(t, e, schema, batchtest.Build(t, schema, rows...))
	theirs, dir := formattest.Table(t, e, schema, subject.Stanza)
	e.Exec(t, "INSERT INTO "+theirs+" SELECT * FROM "+ours)
	var got [][]string
	for _, path := range formattest.DataFiles(t, dir) {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, read(t, data)...)
	}
	formattest.Equal(t, got, rows)
}

func TestOldDatesWithSpark(t *testing.T) { checkOldDates(t, spark(t)) }

// copyScript has ORC C++ read each file and write it again, in both versions of the format.
const copyScript = `
import sys, pyarrow.orc as orc
for path in sys.argv[1:]:
    table = orc.read_table(path)
    orc.write_table(table, path + ".11", file_version="0.11", compression="snappy", dictionary_key_size_threshold=0.8)
    orc.write_table(table, path + ".12", file_version="0.12", compression="zstd", stripe_size=1 << 16)
`

func TestWithCPlusPlus(t *testing.T) {
	s := subject
	s.Lacks = []batch.Kind{batch.Union, batch.Char} // Arrow has no char, and its unions no NULL
	dir, want := t.TempDir(), map[string][][]string{}
	add := func(schema batch.Schema, layout format.Layout, batches ...*batch.Batch) {
		path := filepath.Join(dir, fmt.Sprint(len(want)))
		formattest.Save(t, path, formattest.Write(t, Format{}, schema, layout, batches...))
		want[path] = formattest.Cells(batches...)
	}
	for _, layout := range s.Layouts {
		add(s.Schema(t), layout, s.Random(1, s.Schema(t), 0.2, 1024, 1024, 100)...)
	}
	add(s.Schema(t), format.Layout{}, s.Random(1, s.Schema(t), 1, 20)...)
	for _, sample := range []func(*testing.T) (batch.Schema, *batch.Batch){edges, integers} {
		schema, b := sample(t)
		add(schema, format.Layout{}, b)
	}
	testenv.Python(t, copyScript, slices.Collect(maps.Keys(want))...)
	for path, rows := range want {
		for _, version := range []string{".11", ".12"} {
			data, err := os.ReadFile(path + version)
			if err != nil {
				t.Fatal(err)
			}
			formattest.Equal(t, read(t, data), rows)
		}
	}
}

// TestCPlusPlusShowsEdges does not lean on our reader, which might share a fault with our writer.
func TestCPlusPlusShowsEdges(t *testing.T) {
	schema, b := edges(t)
	path := filepath.Join(t.TempDir(), "edges")
	formattest.Save(t, path, formattest.Write(t, Format{}, schema, format.Layout{}, b))
	shown := testenv.Python(t, `
import sys, pyarrow.orc as orc
for row in zip(*(column.cast("string").to_pylist() for column in orc.read_table(sys.argv[1]).columns)):
    print(*(cell or "<NULL>" for cell in row), sep="|")
`, path)
	var rows [][]string
	for line := range strings.Lines(shown) {
		rows = append(rows, strings.Split(strings.TrimSpace(line), "|"))
	}
	formattest.Equal(t, formattest.Cells(batchtest.Build(t, schema, rows...)), formattest.Cells(b))
}

// BenchmarkSizeAgainstSpark reports the size of our file over that of Spark's copy of it.
func BenchmarkSizeAgainstSpark(b *testing.B) {
	e := spark(b)
	for _, s := range formatbench.Shapes {
		schema, batches := s.Batches(b, 128)
		for _, codec := range []string{"snappy", "zlib", "zstd", "lz4", "none"} {
			b.Run(s.Name+"/"+codec, func(b *testing.B) {
				stanza := fmt.Sprintf("STORED AS ORC TBLPROPERTIES ('orc.compress'='%s')", codec)
				for b.Loop() {
					ours, dir := formattest.Table(b, e, schema, stanza)
					data := formattest.Write(b, Format{}, schema, format.Layout{Codec: format.Codec(codec)}, batches...)
					formattest.Save(b, filepath.Join(dir, "part"), data)
					theirs, dir := formattest.Table(b, e, schema, stanza)
					e.Exec(b, "INSERT INTO "+theirs+" SELECT /*+ COALESCE(1) */ * FROM "+ours)
					info, err := os.Stat(formattest.DataFiles(b, dir)[0])
					if err != nil {
						b.Fatal(err)
					}
					b.ReportMetric(float64(len(data))/float64(info.Size()), "ratio")
				}
			})
		}
	}
}
