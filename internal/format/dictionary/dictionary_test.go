package dictionary

import (
	"math/rand/v2"
	"testing"
)

func TestNumbersByFirstAppearance(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	var ofWords, ofBytes Dictionary
	for range 2 {
		words, offsets, data := []int64{}, []int{0}, []byte{}
		for range 30_000 {
			words = append(words, (r.Int64N(5000)-2500)<<r.IntN(50))
			for range r.IntN(12) {
				data = append(data, byte(r.IntN(2))) // values that differ only in trailing zeros
			}
			offsets = append(offsets, len(data))
		}
		ids := make([]int32, len(words))
		ofWords.NumberWords(ids, words)
		check(t, ids, ofWords.Len(), func(i int) int64 { return words[i] })
		ofBytes.NumberBytes(ids, offsets, data)
		check(t, ids, ofBytes.Len(), func(i int) string { return string(data[offsets[i]:offsets[i+1]]) })
		ofWords.Reset()
		ofBytes.Reset()
	}
}

func check[T comparable](t *testing.T, ids []int32, entries int, value func(int) T) {
	t.Helper()
	want := map[T]int32{}
	for i, id := range ids {
		if _, seen := want[value(i)]; !seen {
			want[value(i)] = int32(len(want))
		}
		if id != want[value(i)] {
			t.Fatalf("value %d has number %d, want %d", i, id, want[value(i)])
		}
	}
	if entries != len(want) {
		t.Errorf("%d entries, want %d", entries, len(want))
	}
}
