package batch

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"time"
)

// Spell appends row i, which is not NULL, as Sqoop and Java write it. Nested
// values are written as JSON.
func (v *Vector) Spell(dst []byte, i int) []byte {
	switch kind := v.Type.Kind; kind {
	case Boolean:
		return strconv.AppendBool(dst, v.Ints[i] != 0)
	case TinyInt, SmallInt, Int, BigInt:
		return SpellInt(dst, v.Ints[i])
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

// SpellInt is strconv.AppendInt, about three times as fast. Like the other Spell
// functions, it may overwrite spare capacity of dst beyond what it appends.
func SpellInt(dst []byte, n int64) []byte {
	if uint64(n) < 1e8 {
		return spellShort(dst, eightDigits(uint32(n)), 1)
	}
	if n < 0 {
		return spellPadded(append(dst, '-'), -uint64(n), 1)
	}
	return spellPadded(dst, uint64(n), 1)
}

// SpellFloat appends the shortest digits that give f back at that width, laid
// out as Java does: 5.0, 1.0E7, 1.234E-5, NaN, -Infinity.
func SpellFloat(dst []byte, f float64, width int) []byte {
	switch abs := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case abs == 0 || abs >= 1e-3 && abs < 1e7:
		return withPoint(strconv.AppendFloat(dst, f, 'f', -1, width), len(dst))
	}
	var buf [32]byte
	mantissa, exponent, _ := bytes.Cut(strconv.AppendFloat(buf[:0], f, 'e', -1, width), []byte{'e'})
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
	if x.Hi == 0 && x.Lo < 1e8 && scale > 0 && scale < 8 {
		digits := eightDigits(uint32(x.Lo))
		dst = spellShort(dst, digits<<(8*scale&63), 1)
		return appendWord(dst, (digits|asciiZeros)>>((64-8*scale)&63)<<8|'.', 1+scale)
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
	if day < MinDay || day > MaxDay {
		return spellFarDate(dst, day)
	}
	// These years start in March, so that a leap day comes last.
	const daysTo1970, daysIn400Years, daysIn4Years, january = 719468, 146097, 1461, 306
	quarterDays := 4*uint32(day+daysTo1970) + 3
	century, inCentury := quarterDays/daysIn400Years, quarterDays%daysIn400Years|3
	year, inYear := 100*century+inCentury/daysIn4Years, inCentury%daysIn4Years/4
	if inYear >= january {
		year++
	}
	monthAndDay := fromMarch[inYear]
	dst = binary.LittleEndian.AppendUint64(dst, uint64(fourDigits[year]|asciiZeros>>32)|monthAndDay<<32)
	return binary.LittleEndian.AppendUint16(dst, uint16(monthAndDay>>32))
}

// fromMarch holds the bytes of -03-01 to -02-29.
var fromMarch = func() (table [366]uint64) {
	for i := range table {
		table[i] = binary.LittleEndian.Uint64(time.Date(3, time.March, 1+i, 0, 0, 0, 0, time.UTC).AppendFormat(nil, "-01-02  "))
	}
	return table
}()

func spellFarDate(dst []byte, day int64) []byte {
	y, m, d := civil(day)
	if y < 0 {
		dst, y = append(dst, '-'), -y
	}
	return spellPair(spellPair(spellPadded(dst, uint64(y), 4), '-', int64(m)), '-', int64(d))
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
	if n >= 1e8 || width > 8 {
		return spellShort(spellPadded(dst, n/1e8, width-8), eightDigits(uint32(n%1e8)), 8)
	}
	return spellShort(dst, eightDigits(uint32(n)), max(width, 1))
}

// spellShort drops the leading zeros of eightDigits, down to a width of one to eight.
func spellShort(dst []byte, digits uint64, width int) []byte {
	zeroBits := bits.TrailingZeros64(digits|1<<((64-8*width)&63)) & 56
	return appendWord(dst, (digits|asciiZeros)>>zeroBits, 8-zeroBits>>3)
}

const asciiZeros = 0x3030303030303030

// fourDigits gives each digit of a number a byte, the first in the lowest.
var fourDigits = func() (table [1e4]uint32) {
	for n := range uint32(len(table)) {
		table[n] = n/1000 | n/100%10<<8 | n/10%10<<16 | n%10<<24
	}
	return table
}()

func eightDigits(n uint32) uint64 { return uint64(fourDigits[n/1e4]) | uint64(fourDigits[n%1e4])<<32 }

// appendWord appends the lowest size bytes of word.
func appendWord(dst []byte, word uint64, size int) []byte {
	return binary.LittleEndian.AppendUint64(dst, word)[:len(dst)+size]
}
