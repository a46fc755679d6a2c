package writable

import (
	"encoding/hex"
	"math"
	"testing"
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
