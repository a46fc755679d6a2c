//go:build cluster

package json

import (
	"testing"

	"ladle/internal/batch"
	"ladle/internal/format/formattest"
	"ladle/internal/testenv"
)

func TestHive(t *testing.T) {
	t.Run("hive4", func(t *testing.T) { formattest.RunWith(t, testenv.Hive(t), subject) })
	s := subject
	s.Lacks = []batch.Kind{batch.Binary}
	testenv.EachHive(t, func(t *testing.T, e *testenv.Engine) { formattest.RunWith(t, e, s) })
}
