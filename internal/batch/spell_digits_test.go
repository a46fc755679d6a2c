package batch

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"
)

func TestSpellDateAgreesWithPackageTime(t *testing.T) {
	var got, want []byte
	for day := int64(MinDay - 400); day <= MaxDay+400; day++ {
		got, want = SpellDate(got[:0], day), time.Unix(day*SecondsPerDay, 0).UTC().AppendFormat(want[:0], time.DateOnly)
		if string(got) != string(want) {
			t.Fatalf("day %d: got %s, want %s", day, got, want)
		}
	}
}

func TestSpellNumbersAgreeWithTheStandardLibrary(t *testing.T) {
	numbers := []int64{math.MinInt64, math.MaxInt64}
	for _, power := range powersOfTen[:maxStep] {
		numbers = append(numbers, int64(power.Lo)-1, int64(power.Lo), -int64(power.Lo))
	}
	r := rand.New(rand.NewPCG(1, 1))
	for n := range int64(1e4) {
		numbers = append(numbers, n*10001, int64(r.Uint64())>>r.IntN(64))
	}
	for i, n := range numbers {
		if got := string(SpellInt([]byte("x"), n)); got != "x"+strconv.FormatInt(n, 10) {
			t.Fatalf("%d is spelled %s", n, got)
		}
		for _, scale := range []int{i % 9, i % 39} {
			want := new(big.Rat).SetFrac(big.NewInt(n), new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)).FloatString(scale)
			if got := string(SpellDecimal(nil, FromInt64(n), scale)); got != want {
				t.Fatalf("got %s, want %s", got, want)
			}
		}
	}
}
