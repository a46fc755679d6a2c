package orc

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"

	"ladle/internal/batch"
)

// statistics sums up the values of a column in a row group, stripe or file.
// Readers skip rows on their word, so a bound may be loose but never wrong.
type statistics struct {
	of      *batch.Type
	count   int // of values that are not NULL
	hasNull bool
	bounded bool // whether the bounds below are set

	// Integers, dates, decimals, and times as milliseconds.
	low, high, sum batch.Int128
	overflowed     bool

	lowFloat, highFloat, floatSum float64

	lowText, highText []byte // cut to one byte past maxBoundBytes
	bytes             int
}

func (s *statistics) reset() {
	*s = statistics{of: s.of, lowText: s.lowText[:0], highText: s.highText[:0]}
}

func (s *statistics) merge(other *statistics) {
	s.count, s.bytes, s.hasNull = s.count+other.count, s.bytes+other.bytes, s.hasNull || other.hasNull
	switch kind := s.of.Kind; {
	case !other.bounded:
	case kind.IsText():
		s.addBounds(other.lowText, other.highText)
	case kind.IsFloat():
		s.addFloatRange(other.lowFloat, other.highFloat, other.floatSum)
	default:
		s.addRange(other.low, other.high, other.sum, other.overflowed)
	}
}

func (s *statistics) addRange(low, high, sum batch.Int128, overflowed bool) {
	if !s.bounded || low.Less(s.low) {
		s.low = low
	}
	if !s.bounded || s.high.Less(high) {
		s.high = high
	}
	sum, ok := s.sum.Add(sum)
	s.sum, s.overflowed, s.bounded = sum, s.overflowed || overflowed || !ok, true
}

// addInts reports whether the column's kind holds the values.
func (s *statistics) addInts(values []int64) bool {
	low, high := values[0], values[0]
	var wrapped, upper int64 // the sum modulo 2^64, and the sum of the upper halves
	for _, v := range values {
		low, high, wrapped, upper = min(low, v), max(high, v), wrapped+v, upper+v>>32
	}
	sum, _ := batch.Int128{Lo: uint64(upper << 32), Hi: upper >> 32}.Add(batch.FromInt64(wrapped - upper<<32))
	s.addRange(batch.FromInt64(low), batch.FromInt64(high), sum, false)
	lowest, highest := intRange(s.of.Kind)
	return low >= lowest && high <= highest
}

// addDecimals reports whether the column's precision holds the values.
func (s *statistics) addDecimals(values []batch.Int128) bool {
	low, high := int64(math.MaxInt64), int64(math.MinInt64)
	var sum, wide int64
	for _, x := range values {
		v := int64(x.Lo)
		low, high, sum, wide = min(low, v), max(high, v), sum+v, wide|(x.Hi^v>>63)
	}
	if limit := math.MaxInt64 / int64(len(values)); wide == 0 && low > -limit && high < limit {
		s.addRange(batch.FromInt64(low), batch.FromInt64(high), batch.FromInt64(sum), false)
	} else {
		for _, x := range values {
			s.addRange(x, x, x, false)
		}
	}
	return s.low.Fits(s.of.Precision) && s.high.Fits(s.of.Precision)
}

// addTimes reports whether the values lie in the years that Hive holds. The
// bounds are rounded outward, since older readers know only milliseconds.
func (s *statistics) addTimes(values []batch.Time) bool {
	low, high := values[0], values[0]
	for _, t := range values {
		if t.Less(low) {
			low = t
		}
		if high.Less(t) {
			high = t
		}
	}
	first, last := low.Seconds*1e3+int64(low.Nanos)/1e6, high.Seconds*1e3+(int64(high.Nanos)+1e6-1)/1e6
	s.addRange(batch.FromInt64(first), batch.FromInt64(last), batch.Int128{}, false)
	return low.InRange() && high.InRange()
}

func (s *statistics) addFloats(values []float64) {
	low, high, sum := math.Inf(1), math.Inf(-1), 0.0
	for _, f := range values {
		if f < low {
			low = f
		}
		if f > high || math.IsNaN(f) {
			high = f
		}
		sum += f
	}
	s.addFloatRange(low, high, sum)
}

// addFloatRange lets a NaN reach the sum, where newer readers look for it, and
// the maximum, since older ones sort it last.
func (s *statistics) addFloatRange(low, high, sum float64) {
	if s.bounded {
		low, high = min(low, s.lowFloat), max(high, s.highFloat)
	}
	s.lowFloat, s.highFloat, s.floatSum, s.bounded = low, high, s.floatSum+sum, true
}

// addTexts takes the bounds of the values between offsets.
func (s *statistics) addTexts(data []byte, offsets []int) {
	if !s.bounded {
		s.addBounds(data[offsets[0]:offsets[1]], data[offsets[0]:offsets[1]])
	}
	low, high := s.lowText, s.highText
	lowPrefix, highPrefix := prefix(low), prefix(high)
	for i, end := range offsets[1:] {
		value := data[offsets[i]:end]
		p := prefix(value)
		if p <= lowPrefix && bytes.Compare(value, low) < 0 {
			low, lowPrefix = value, p
		}
		if p >= highPrefix && bytes.Compare(value, high) > 0 {
			high, highPrefix = value, p
		}
	}
	s.addBounds(low, high)
}

// prefix returns the first eight bytes as a number, which settles most comparisons.
func prefix(value []byte) uint64 {
	if cap(value) < 8 {
		var word [8]byte
		copy(word[:], value)
		return binary.BigEndian.Uint64(word[:])
	}
	return bits.ReverseBytes64(binary.LittleEndian.Uint64(value[:8]) & (1<<(8*uint(min(len(value), 8))) - 1))
}

func (s *statistics) addBounds(low, high []byte) {
	if !s.bounded || bytes.Compare(low, s.lowText) < 0 {
		s.lowText = append(s.lowText[:0], low[:min(len(low), maxBoundBytes+1)]...)
	}
	if !s.bounded || bytes.Compare(high, s.highText) > 0 {
		s.highText = append(s.highText[:0], high[:min(len(high), maxBoundBytes+1)]...)
	}
	s.bounded = true
}
