//go:build servers || cluster

package texttest

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"ladle/internal/batch"
	"ladle/internal/batch/batchtest"
	"ladle/internal/format"
	"ladle/internal/format/codec"
	"ladle/internal/format/formattest"
	"ladle/internal/testenv"
)

// SparkZone is the zone of Spark's JVM.
const SparkZone = "America/Los_Angeles"

// Spark opens a session in the JVM's zone. In any other, Spark shifts the times that it gets from a SerDe.
func Spark(t *testing.T) *testenv.Engine {
	e := testenv.Spark(t)
	e.Exec(t, "SET spark.sql.session.timeZone="+SparkZone)
	return e
}

// WithoutZstd leaves out the codec for which the engines lack the native library.
func WithoutZstd(s formattest.Subject) formattest.Subject {
	s.Layouts = slices.DeleteFunc(slices.Clone(s.Layouts), func(l format.Layout) bool { return l.Codec == format.Zstd })
	return s
}

// Shown returns what e shows for a table of one file, in the order of its lines.
func Shown(t *testing.T, e *testenv.Engine, schema batch.Schema, stanza string, data []byte) [][]string {
	t.Helper()
	name, dir := formattest.Table(t, e, schema, stanza)
	formattest.Save(t, filepath.Join(dir, "data"), data)
	return batchtest.Cells(formattest.Select(t, e, name, schema))
}

// ReadCompressed has e write a table with each codec, in records or blocks, and reads that.
// The table is large enough for several of a codec's blocks, and has a row larger than one.
func ReadCompressed(t *testing.T, e *testenv.Engine, s formattest.Subject, unit string, codecs ...format.Codec) {
	schema := batchtest.Schema(t, "id:int,s:string")
	want := make([][]string, 40)
	r := rand.New(rand.NewPCG(1, 1))
	for i := range want {
		// Hadoop's bzip2 takes minutes over text that only repeats itself.
		var words []byte
		for range i * i * i * i / 100 {
			words = fmt.Appendf(words, "word %d of é ", r.IntN(100))
		}
		want[i] = []string{fmt.Sprint(i), string(words)}
	}
	source, dir := formattest.Table(t, e, schema, s.Stanza)
	formattest.Save(t, filepath.Join(dir, "data"), formattest.Write(t, s.Format, schema, s.Layouts[0], batchtest.Build(t, schema, want...)))
	target, dir := formattest.Table(t, e, schema, s.Stanza)
	const setting = "SET mapreduce.output.fileoutputformat.compress"
	e.Exec(t, "SET hive.exec.compress.output=true", setting+".type="+unit)
	for _, c := range codecs {
		e.Exec(t, setting+".codec="+codec.Class(c), "INSERT OVERWRITE TABLE "+target+" SELECT * FROM "+source)
		var got [][]string
		for _, path := range formattest.DataFiles(t, dir) {
			got = append(got, readFile(t, s, schema, path)...)
		}
		formattest.Equal(t, got, want)
	}
}

// readFile takes only a small file, which shows that a codec was used.
func readFile(t *testing.T, s formattest.Subject, schema batch.Schema, path string) [][]string {
	data, err := os.ReadFile(path)
	if err != nil || len(data) > 2<<20 {
		t.Fatalf("%s has %d bytes, and should be compressed: %v", path, len(data), err)
	}
	file, err := s.Format.Open(formattest.Input(path, data), schema, s.Layouts[0])
	if err != nil {
		t.Fatal(err)
	}
	rows, err := formattest.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

// UnionsAndInstants has Hive copy the kinds that Spark lacks from our file, and checks what it saw and wrote.
func UnionsAndInstants(t *testing.T, e *testenv.Engine, s formattest.Subject) {
	schema := batchtest.Schema(t, "id:int,u:uniontype<int,string>,a:array<uniontype<double,string>>,z:timestamp with local time zone")
	b := s.Random(1, schema, 0, 20)[0]
	b.Columns[3].Times[0] = batch.Time{Seconds: 1_600_000_000, Nanos: 5}
	ours, dir := formattest.Table(t, e, schema, s.Stanza)
	formattest.Save(t, filepath.Join(dir, "data"), formattest.Write(t, s.Format, schema, s.Layouts[0], b))
	formattest.Equal(t, e.Query(t, "SELECT z FROM "+ours+" LIMIT 1"), [][]string{{"2020-09-13 20:26:40.000000005 Asia/Shanghai"}})
	theirs, dir := formattest.Table(t, e, schema, s.Stanza)
	e.Exec(t, "INSERT INTO "+theirs+" SELECT * FROM "+ours)
	formattest.Equal(t, readFile(t, s, schema, formattest.DataFiles(t, dir)[0]), formattest.Cells(b))
}

// EveryString checks what e shows for each character that could mean something, alone and after a backslash.
func EveryString(t *testing.T, e *testenv.Engine, s formattest.Subject) {
	schema, characters := batchtest.Schema(t, "first:string,last:string"), []rune("\uFEFF\u2028\uFFFD🥄")
	for c := range rune(0x100) {
		characters = append(characters, c)
	}
	want := [][]string{{"\uFEFF", ""}, {"", batchtest.Null}, {"null", "NULL"}}
	for _, c := range characters {
		want = append(want, []string{string(c), `\` + string(c)}, []string{`\` + string(c), string(c)})
	}
	data := formattest.Write(t, s.Format, schema, s.Layouts[0], batchtest.Build(t, schema, want...))
	formattest.Equal(t, Shown(t, e, schema, s.Stanza, data), want)
}
