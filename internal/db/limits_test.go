package db

import (
	"math/big"
	"regexp"
	"testing"
)

var plainNumber = regexp.MustCompile(`^-?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?$`)

func FuzzExceedsScale(f *testing.F) {
	for _, text := range []string{"1.25", "1.20", "120", "0.000", "1e-2", "1.25E+1", "100e-3", ".5", "0e-9", "{1.5,e}", "1e"} {
		for scale := range int8(5) {
			f.Add(text, scale-2)
		}
	}
	f.Fuzz(func(t *testing.T, text string, scale int8) {
		got := exceedsScale([]byte(text), int(scale))
		if !plainNumber.MatchString(text) {
			return
		}
		x, _ := new(big.Rat).SetString(text)
		unit, _ := new(big.Rat).SetString("1e" + big.NewInt(int64(scale)).String())
		if want := !x.Mul(x, unit).IsInt(); got != want {
			t.Errorf("%s at scale %d: got %t, want %t", text, scale, got, want)
		}
	})
}
