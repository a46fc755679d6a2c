//go:build cluster

package sequencefile

import (
	"testing"

	"ladle/internal/format/formattest"
	"ladle/internal/format/texttest"
	"ladle/internal/testenv"
)

func TestHive(t *testing.T) {
	testenv.EachHive(t, func(t *testing.T, e *testenv.Engine) { formattest.RunWith(t, e, texttest.WithoutZstd(tables)) })
}

// Hive writes no gzip SequenceFile without Hadoop's native library.
func TestHivesCompression(t *testing.T) {
	for _, unit := range []string{"RECORD", "BLOCK"} {
		texttest.ReadCompressed(t, testenv.Hive(t), tables, unit, texttest.Codecs[2:6]...)
	}
}
