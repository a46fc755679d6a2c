package batch

import (
	"encoding/binary"
	"math/bits"
)

// An Int128 is a two's complement integer, wide enough for 38 decimal digits.
type Int128 struct {
	Lo uint64
	Hi int64
}

var powersOfTen = func() (powers [MaxPrecision + 1]Int128) {
	powers[0] = FromInt64(1)
	for i := 1; i < len(powers); i++ {
		powers[i], _ = powers[i-1].MulAdd(10, 0)
	}
	return powers
}()

// maxStep is the largest power of ten that a uint64 holds.
const maxStep = 19

// FromInt64 widens n.
func FromInt64(n int64) Int128 { return Int128{Lo: uint64(n), Hi: n >> 63} }

// FromBigEndian reads two's complement bytes of any length, and reports whether they fit.
func FromBigEndian(b []byte) (x Int128, ok bool) {
	if len(b) > 0 && b[0] >= 0x80 {
		x = FromInt64(-1)
	}
	for _, c := range b {
		if x.Hi>>55 != x.Hi>>63 {
			return x, false
		}
		x = Int128{Lo: x.Lo<<8 | uint64(c), Hi: x.Hi<<8 | int64(x.Lo>>56)}
	}
	return x, true
}

// BigEndian returns x as two's complement bytes.
func (x Int128) BigEndian() (b [16]byte) {
	binary.BigEndian.PutUint64(b[:8], uint64(x.Hi))
	binary.BigEndian.PutUint64(b[8:], x.Lo)
	return b
}

// Int64 narrows x, and reports whether it fits.
func (x Int128) Int64() (int64, bool) { return int64(x.Lo), x.Hi == int64(x.Lo)>>63 }

// Less reports whether x < y.
func (x Int128) Less(y Int128) bool { return x.Hi < y.Hi || x.Hi == y.Hi && x.Lo < y.Lo }

// Neg returns -x.
func (x Int128) Neg() Int128 {
	lo, borrow := bits.Sub64(0, x.Lo, 0)
	return Int128{Lo: lo, Hi: -x.Hi - int64(borrow)}
}

// Abs returns the magnitude of x.
func (x Int128) Abs() Int128 {
	if x.Hi < 0 {
		return x.Neg()
	}
	return x
}

// Add returns x+y, and reports whether it fits.
func (x Int128) Add(y Int128) (Int128, bool) {
	lo, carry := bits.Add64(x.Lo, y.Lo, 0)
	hi := x.Hi + y.Hi + int64(carry)
	return Int128{Lo: lo, Hi: hi}, (x.Hi^hi)&(y.Hi^hi) >= 0
}

// MulAdd returns x*m+a for an x that is not negative, and reports whether it fits.
func (x Int128) MulAdd(m, a uint64) (Int128, bool) {
	middle, lo := bits.Mul64(x.Lo, m)
	over, hi := bits.Mul64(uint64(x.Hi), m)
	lo, carry := bits.Add64(lo, a, 0)
	hi, carry = bits.Add64(hi, middle, carry)
	return Int128{Lo: lo, Hi: int64(hi)}, over|carry|hi>>63 == 0
}

// divMod divides x, taken as unsigned.
func (x Int128) divMod(d uint64) (quotient Int128, remainder uint64) {
	lo, remainder := bits.Div64(uint64(x.Hi)%d, x.Lo, d)
	return Int128{Lo: lo, Hi: int64(uint64(x.Hi) / d)}, remainder
}

// Fits reports whether x has at most the given number of digits.
func (x Int128) Fits(precision int) bool {
	x = x.Abs()
	return x.Hi >= 0 && x.Less(powersOfTen[precision])
}

// Shift returns x times ten to the power of places, which may be negative. It
// reports false if that overflows or drops a digit other than zero.
func (x Int128) Shift(places int) (Int128, bool) {
	y, ok := x.Abs(), true
	for ok && places != 0 && y != (Int128{}) {
		step := max(-maxStep, min(places, maxStep))
		if step > 0 {
			y, ok = y.MulAdd(powersOfTen[step].Lo, 0)
		} else {
			var dropped uint64
			y, dropped = y.divMod(powersOfTen[-step].Lo)
			ok = dropped == 0
		}
		places -= step
	}
	if x.Hi < 0 {
		y = y.Neg()
	}
	return y, ok
}
