package bucket

import (
	"math"
	"strings"
	"testing"

	"ladle/internal/batch/batchtest"
)

func TestKnownHashes(t *testing.T) {
	for _, c := range []struct {
		kind, value string
		codes       [2]int32
	}{
		{"int", batchtest.Null, [2]int32{0, 0}},
		{"smallint", "32767", [2]int32{32767, -684075052}},
		{"int", "300000", [2]int32{300000, -678663480}},
		{"bigint", "300000000000", [2]int32{-647710651, -888935297}},
		{"double", "12.34", [2]int32{986311098, -2070733568}},
		{"varchar(20)", "test string", [2]int32{-189841218, -138301454}},
	} {
		schema := batchtest.Schema(t, "c:"+c.kind)
		for i, code := range c.codes {
			h, err := New(schema, []int{0}, i+1, math.MaxInt32)
			if err != nil {
				t.Fatal(err)
			}
			if got := h.Assign(batchtest.Build(t, schema, []string{c.value}), []int32{9, 9}); len(got) != 1 || got[0] != code&math.MaxInt32 {
				t.Errorf("%s %s, version %d: got %d, want %d", c.kind, c.value, i+1, got, code&math.MaxInt32)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		kind           string
		version, count int
		want           string
	}{
		{"timestamp", 1, 4, "time zone"},
		{"binary", 2, 4, "buffer"},
		{"array<int>", 2, 4, `"c" has type array<int>`},
		{"int", 3, 4, "bucketing_version 3"},
		{"int", 2, 0, "0 buckets"},
	} {
		if _, err := New(batchtest.Schema(t, "c:"+c.kind), []int{0}, c.version, c.count); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
