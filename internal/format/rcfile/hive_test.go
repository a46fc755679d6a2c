//go:build cluster

package rcfile

import (
	"testing"

	"ladle/internal/batch/batchtest"
	"ladle/internal/format"
	"ladle/internal/format/formattest"
	"ladle/internal/format/texttest"
	"ladle/internal/testenv"
)

func TestHive(t *testing.T) {
	for name, s := range map[string]formattest.Subject{"binary": binaryTables, "text": textTables} {
		t.Run(name, func(t *testing.T) {
			testenv.EachHive(t, func(t *testing.T, e *testenv.Engine) {
				formattest.RunWith(t, e, texttest.WithoutZstd(s))
				texttest.UnionsAndInstants(t, e, s)
			})
		})
	}
}

// Without Hadoop's native library, Hive writes gzip RCFiles that it cannot read itself.
func TestHivesCodecs(t *testing.T) {
	texttest.ReadCompressed(t, testenv.Hive(t), binaryTables, "BLOCK", format.Deflate, format.Snappy, format.LZ4)
}

func TestHiveShowsAwkwardTimes(t *testing.T) {
	schema := batchtest.Schema(t, "d:date,t:timestamp")
	data := formattest.Write(t, Format{}, schema, binaryLayout, batchtest.Build(t, schema, awkwardTimes...))
	testenv.EachHive(t, func(t *testing.T, e *testenv.Engine) {
		formattest.Equal(t, texttest.Shown(t, e, schema, binaryTables.Stanza, data), awkwardTimes)
	})
}
