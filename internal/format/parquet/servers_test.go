//go:build servers

package parquet

import (
	"testing"

	"ladle/internal/format/formattest"
	"ladle/internal/testenv"
)

func TestSpark(t *testing.T) { formattest.RunWith(t, testenv.Spark(t), subject) }
