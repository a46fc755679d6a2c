//go:build servers

package rcfile

import (
	"testing"

	"ladle/internal/batch/batchtest"
	"ladle/internal/format"
	"ladle/internal/format/formattest"
	"ladle/internal/format/texttest"
)

func TestSpark(t *testing.T) {
	hive2 := binaryTables
	hive2.Layouts = texttest.Layouts(hive2Layout(texttest.SparkZone), format.Uncompressed, format.Gzip, format.Snappy)
	t.Run("binary", func(t *testing.T) { formattest.RunWith(t, texttest.Spark(t), hive2) })
	t.Run("text", func(t *testing.T) { formattest.RunWith(t, texttest.Spark(t), textTables) })
}

func TestSparkShowsAwkwardTimes(t *testing.T) {
	schema := batchtest.Schema(t, "d:date,t:timestamp")
	data := formattest.Write(t, Format{}, schema, hive2Layout(texttest.SparkZone), batchtest.Build(t, schema, awkwardTimes...))
	formattest.Equal(t, texttest.Shown(t, texttest.Spark(t), schema, binaryTables.Stanza, data), awkwardTimes)
}
