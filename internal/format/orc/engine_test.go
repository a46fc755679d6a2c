//go:build servers

package orc

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"ladle/internal/format"
	"ladle/internal/format/formattest"
	"ladle/internal/testenv"
)

// spark opens a session in the JVM's own zone, where Spark shows the wall clocks of ORC files.
func spark(t testing.TB) *testenv.Engine {
	e := testenv.Spark(t)
	e.Exec(t, "SET TIME ZONE 'America/Los_Angeles'", "SET spark.sql.orc.filterPushdown=true")
	return e
}

func TestWithSpark(t *testing.T) { formattest.RunWith(t, spark(t), subject) }

// BenchmarkSizeAgainstSpark reports the size of our file over that of Spark's copy of it.
func BenchmarkSizeAgainstSpark(b *testing.B) {
	e := spark(b)
	for _, s := range shapes {
		schema, batches := s.batches(b, 128)
		for _, codec := range []string{"snappy", "zlib", "zstd", "lz4", "none"} {
			b.Run(s.name+"/"+codec, func(b *testing.B) {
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
