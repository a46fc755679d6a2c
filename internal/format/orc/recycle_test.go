package orc

import (
	"bytes"
	"testing"

	"ladle/internal/format"
	"ladle/internal/format/formattest"
)

func TestAFileOwesNothingToTheLast(t *testing.T) {
	schema, layout := subject.Schema(t), properties("orc.bloom.filter.columns", "*")
	for seed := range uint64(6) {
		rows := subject.Random(seed, schema, 0.2*float64(seed%3), 40)
		formattest.Write(t, Format{}, schema[:1], format.Layout{}) // whose columns do not suit
		want := formattest.Write(t, Format{}, schema, layout, rows...)
		formattest.Write(t, Format{}, schema, layout, subject.Random(seed+10, schema, float64(seed)/5, 1100)...)
		if !bytes.Equal(formattest.Write(t, Format{}, schema, layout, rows...), want) {
			t.Errorf("seed %d: the same rows gave other bytes after another file", seed)
		}
	}
}
