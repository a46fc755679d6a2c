//go:build cluster

package json

import (
	"math"
	"testing"

	"ladle/internal/batch"
	"ladle/internal/format/formattest"
	"ladle/internal/testenv"
)

func makeFinite(vectors []*batch.Vector) {
	for _, v := range vectors {
		for i, f := range v.Floats {
			if math.IsNaN(f) || math.IsInf(f, 0) {
				v.Floats[i] = 0
			}
		}
		makeFinite(v.Children)
	}
}

// Hive 4 passes decimals through a double, and Hive 3 has no base64.
func TestHive(t *testing.T) {
	s := subject
	s.Adjust = func(b *batch.Batch) { makeFinite(b.Columns) }
	testenv.EachHive(t, func(t *testing.T, e *testenv.Engine) {
		s.Lacks = []batch.Kind{batch.Decimal}
		if t.Name() == "TestHive/hive3" {
			s.Lacks = []batch.Kind{batch.Binary}
		}
		formattest.RunWith(t, e, s)
	})
}
