//go:build cluster

package parquet

import (
	"testing"

	"ladle/internal/format/formattest"
	"ladle/internal/testenv"
)

func TestHive(t *testing.T) {
	testenv.EachHive(t, func(t *testing.T, hive *testenv.Engine) { formattest.RunWith(t, hive, subject) })
}
