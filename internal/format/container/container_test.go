package container

import (
	"bytes"
	"encoding/hex"
	"math"
	"testing"

	"ladle/internal/format/formattest"
)

func TestVInt(t *testing.T) {
	for n, want := range map[int64]string{
		0: "00", 127: "7f", -112: "90", 128: "8f80", -113: "8770", 256: "8e0100", -257: "860100",
		math.MaxInt64: "887fffffffffffffff", math.MinInt64: "807fffffffffffffff",
	} {
		data := AppendVInt(nil, n)
		whole, cut := Cursor{Rest: data}, Cursor{Rest: data[:len(data)-1]}
		if got := whole.VInt(); hex.EncodeToString(data) != want || got != n || whole.Failed || len(whole.Rest) > 0 {
			t.Errorf("%d is written as %x, want %s, and read as %d", n, data, want, got)
		}
		if cut.VInt(); !cut.Failed {
			t.Errorf("%d was read without its last byte", n)
		}
	}
}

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
