// Package rletest makes integers that call for each run-length encoding.
package rletest

import (
	"math"
	"math/rand/v2"
)

// Integers returns at least n values, in stretches of differing length, width and pattern.
func Integers(r *rand.Rand, n int) (values []int64) {
	for len(values) < n {
		next := pattern(r)
		for range []int{1 + r.IntN(12), r.IntN(200), 1100}[r.IntN(3)] {
			values = append(values, next())
		}
	}
	return values
}

func pattern(r *rand.Rand) func() int64 {
	below := func(width int) int64 { return int64(r.Uint64() >> (64 - width)) }
	sign, width := int64(1-2*r.IntN(2)), 1+r.IntN(1<<(3+r.IntN(4)))
	value := []int64{0, sign * below(r.IntN(64)), math.MinInt64, math.MaxInt64}[r.IntN(7)/2]
	step, wide, rarity := sign*below(width), 1+r.IntN(63), 10+r.IntN(400)
	patterns := []func() int64{
		func() int64 { return value },
		func() int64 { value += step; return value },
		func() int64 { value += sign * below(width); return value },
		func() int64 { value += sign * below(1) * below(1) * below(width); return value },
		func() int64 { return value + below(width) },
		func() int64 { return sign * below(width) },
		func() int64 {
			if r.IntN(rarity) == 0 {
				return below(wide)
			}
			return sign * below(width)
		},
	}
	return patterns[r.IntN(len(patterns))]
}
