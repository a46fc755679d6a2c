//go:build servers && cluster

package ddl

import (
	"testing"

	"ladle/internal/testenv"
)

func TestHiveAgrees(t *testing.T) {
	testenv.EachHive(t, func(t *testing.T, hive *testenv.Engine) {
		// Spark refuses these, or stores something else.
		testEngine(t, hive,
			"stored as orcfile", "stored as parquetfile", "stored as avrofile",
			"row format delimited fields terminated by ',' null defined as '' stored as sequencefile",
			"row format delimited fields terminated by ',' stored as orc",
			"clustered by (a, b) sorted by (b desc, a) into 2 buckets stored as textfile")
	})
}
