//go:build cluster

package parquet

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"ladle/internal/format"
	"ladle/internal/format/formattest"
	"ladle/internal/testenv"
)

func TestHive(t *testing.T) {
	testenv.EachHive(t, func(t *testing.T, hive *testenv.Engine) {
		s, four := subject, strings.HasSuffix(t.Name(), "hive4")
		if !four { // Hive 3 needs Hadoop's native library for zstd
			s.Layouts = slices.DeleteFunc(slices.Clone(s.Layouts), func(l format.Layout) bool { return l.Codec == format.Zstd })
		}
		formattest.RunWith(t, hive, s)
		showsOldTimes(t, hive, table("", "hive.parquet.write.int64.timestamp", strconv.FormatBool(four)))
		writesOldTimes(t, hive)
		if four {
			hive.Exec(t, "SET hive.parquet.timestamp.write.legacy.conversion.enabled=true")
			writesOldTimes(t, hive)
		}
	})
}
