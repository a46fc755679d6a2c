package container

import (
	"bytes"
	"testing"

	"ladle/internal/format/formattest"
)

// The second mark is moved across the border of two parts, and of two buffers of the search for it.
func TestPartsHoldEveryRecordOnce(t *testing.T) {
	var out bytes.Buffer
	for _, at := range []int{partSize - 7, partSize, partSize + bufferSize - 7} {
		out.Reset()
		w, err := NewWriter(&out, Header{Magic: RCMagic})
		if err != nil {
			t.Fatal(err)
		}
		for _, size := range []int{at - len(w.Pending) - syncSize - 4, 2, 3} {
			w.Sync()
			w.Ints(size)
			w.Pending = append(w.Pending, make([]byte, size)...)
		}
		if err := w.Flush(); err != nil {
			t.Fatal(err)
		}
		f, err := Open(formattest.Input("f", out.Bytes()))
		if err != nil || f.Parts() != 2 {
			t.Fatalf("%d parts, %v", f.Parts(), err)
		}
		var counts [2]int
		for part := range counts {
			s := f.Part(part)
			for ; s.More(); counts[part]++ {
				s.Skip(s.Int())
			}
			if err := s.Err(); err != nil {
				t.Fatal(err)
			}
		}
		if counts[0]+counts[1] != 3 || counts[1] == 0 {
			t.Errorf("with a mark at %d, the parts have %v records", at, counts)
		}
	}
}
