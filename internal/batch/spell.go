package batch

import (
	"bytes"
	"math"
	"slices"
	"strconv"
)

// Spell appends row i, which is not NULL, as Sqoop and Java write it. Nested
// values are written as JSON.
func (v *Vector) Spell(dst []byte, i int) []byte {
	switch kind := v.Type.Kind; kind {
	case Boolean:
		return strconv.AppendBool(dst, v.Ints[i] != 0)
	case TinyInt, SmallInt, Int, BigInt:
		return strconv.AppendInt(dst, v.Ints[i], 10)
	case Float, Double:
		return SpellFloat(dst, v.Floats[i], kind.Bits())
	case Decimal:
		return SpellDecimal(dst, v.Decimals[i], v.Type.Scale)
	case String, Varchar, Char:
		return append(dst, v.Bytes(i)...)
	case Binary:
		return SpellBinary(dst, v.Bytes(i))
	case Date:
		return SpellDate(dst, v.Ints[i])
	case Timestamp, Instant:
		return SpellTime(dst, v.Times[i])
	default:
		return v.SpellJSON(dst, i)
	}
}

// SpellFloat appends the shortest digits that give f back at that width, laid
// out as Java does: 5.0, 1.0E7, 1.234E-5, NaN, -Infinity.
func SpellFloat(dst []byte, f float64, bits int) []byte {
	switch abs := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case abs == 0 || abs >= 1e-3 && abs < 1e7:
		return withPoint(strconv.AppendFloat(dst, f, 'f', -1, bits), len(dst))
	}
	var buf [32]byte
	mantissa, exponent, _ := bytes.Cut(strconv.AppendFloat(buf[:0], f, 'e', -1, bits), []byte{'e'})
	dst = append(withPoint(append(dst, mantissa...), len(dst)), 'E')
	if exponent[0] == '-' {
		dst = append(dst, '-')
	}
	return append(dst, bytes.TrimLeft(exponent[1:], "0")...)
}

// withPoint makes sure that the number at dst[start:] has a fraction.
func withPoint(dst []byte, start int) []byte {
	if slices.Contains(dst[start:], '.') {
		return dst
	}
	return append(dst, ".0"...)
}

// SpellDecimal appends an unscaled value in plain notation, with scale fraction digits.
func SpellDecimal(dst []byte, x Int128, scale int) []byte {
	if x.Hi < 0 {
		dst, x = append(dst, '-'), x.Neg()
	}
	if x.Hi == 0 {
		dst = spellPadded(dst, x.Lo, scale+1)
	} else {
		high, low := x.divMod(powersOfTen[maxStep].Lo)
		dst = spellPadded(spellPadded(dst, high.Lo, scale+1-maxStep), low, maxStep)
	}
	if scale == 0 {
		return dst
	}
	dst = append(dst, 0)
	point := len(dst) - 1 - scale
	copy(dst[point+1:], dst[point:])
	dst[point] = '.'
	return dst
}

// SpellBinary appends hex pairs separated by spaces.
func SpellBinary(dst, value []byte) []byte {
	const hex = "0123456789abcdef"
	for i, c := range value {
		if i > 0 {
			dst = append(dst, ' ')
		}
		dst = append(dst, hex[c>>4], hex[c&15])
	}
	return dst
}

// SpellDate appends a day as 2020-01-31.
func SpellDate(dst []byte, day int64) []byte {
	y, m, d := civil(day)
	if y < 0 {
		dst, y = append(dst, '-'), -y
	}
	if y < 10000 {
		dst = append(dst, '0'+byte(y/1000), '0'+byte(y/100%10), '0'+byte(y/10%10), '0'+byte(y%10))
	} else {
		dst = strconv.AppendInt(dst, int64(y), 10)
	}
	return spellPair(spellPair(dst, '-', int64(m)), '-', int64(d))
}

// SpellTime appends t as 2020-01-31 13:05:09.0, with one to nine fraction digits.
func SpellTime(dst []byte, t Time) []byte {
	day, second := t.Split()
	dst = spellPair(spellPair(spellPair(SpellDate(dst, day), ' ', second/3600), ':', second/60%60), ':', second%60)
	if t.Nanos == 0 {
		return append(dst, ".0"...)
	}
	return bytes.TrimRight(spellPadded(append(dst, '.'), uint64(t.Nanos), 9), "0")
}

func spellPair(dst []byte, separator byte, n int64) []byte {
	return append(dst, separator, '0'+byte(n/10), '0'+byte(n%10))
}

// spellPadded appends n with leading zeros up to width.
func spellPadded(dst []byte, n uint64, width int) []byte {
	for ; width > 1 && (width > maxStep+1 || n < powersOfTen[width-1].Lo); width-- {
		dst = append(dst, '0')
	}
	return strconv.AppendUint(dst, n, 10)
}
