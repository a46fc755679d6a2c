//go:build servers

package sequencefile

import (
	"path/filepath"
	"testing"

	"ladle/internal/batch/batchtest"
	"ladle/internal/format"
	"ladle/internal/format/formattest"
	"ladle/internal/format/texttest"
)

func TestSpark(t *testing.T) { formattest.RunWith(t, texttest.Spark(t), texttest.WithoutZstd(tables)) }

func TestSparksCompression(t *testing.T) {
	texttest.ReadCompressed(t, texttest.Spark(t), tables, "RECORD", format.Deflate)
	texttest.ReadCompressed(t, texttest.Spark(t), tables, "BLOCK", format.Snappy)
}

func TestSparkReadsAPlainFile(t *testing.T) {
	e, schema, want := texttest.Spark(t), batchtest.Schema(t, "n:int,s:string"), [][]string{{"1", "a,b"}, {"2", "é"}}
	name, dir := formattest.Table(t, e, schema, `STORED AS SEQUENCEFILE TBLPROPERTIES ('field.delim'=',', 'escape.delim'='\\')`)
	formattest.Save(t, filepath.Join(dir, "data"), formattest.Write(t, Format{}, schema, directories.Layouts[1], batchtest.Build(t, schema, want...)))
	formattest.Equal(t, e.Query(t, "SELECT * FROM "+name), want)
}
