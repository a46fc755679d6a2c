package postgres

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"math/bits"
	"time"

	"ladle/internal/batch"
	"ladle/internal/db"
)

// epochDay is 2000-01-01, from which the server counts.
const epochDay = 10957

func appendDate(v *batch.Vector, days int32) {
	switch day := int64(days) + epochDay; {
	case day >= batch.MinDay && day <= batch.MaxDay:
		v.Ints = append(v.Ints, day)
	case days == math.MaxInt32:
		v.AppendMisfit("infinity")
	case days == math.MinInt32:
		v.AppendMisfit("-infinity")
	default:
		v.AppendMisfit(spellDistant(batch.Time{Seconds: day * batch.SecondsPerDay}, "-01-02"))
	}
}

func appendTimestamp(v *batch.Vector, micros int64) {
	t := batch.FromUnits(micros, 1e6)
	switch t.Seconds += epochDay * batch.SecondsPerDay; {
	case t.InRange():
		v.Times = append(v.Times, t)
	case micros == math.MaxInt64:
		v.AppendMisfit("infinity")
	case micros == math.MinInt64:
		v.AppendMisfit("-infinity")
	case v.Type.Kind == batch.Instant:
		v.AppendMisfit(spellDistant(t, "-01-02 15:04:05.999999-07"))
	default:
		v.AppendMisfit(spellDistant(t, "-01-02 15:04:05.999999"))
	}
}

// spellDistant spells a time outside the years 1 to 9999, given the layout of what follows the year.
func spellDistant(t batch.Time, layout string) string {
	at := time.Unix(t.Seconds, int64(t.Nanos)).UTC()
	if at.Year() < 1 {
		return fmt.Sprintf("%04d%s BC", 1-at.Year(), at.Format(layout))
	}
	return fmt.Sprintf("%d%s", at.Year(), at.Format(layout))
}

func appendUUID(v *batch.Vector, id []byte) {
	text := [36]byte{8: '-', 13: '-', 18: '-', 23: '-'}
	hex.Encode(text[:], id[:4])
	hex.Encode(text[9:], id[4:6])
	hex.Encode(text[14:], id[6:8])
	hex.Encode(text[19:], id[8:10])
	hex.Encode(text[24:], id[10:])
	v.AppendBytes(text[:])
}

// A numeric is four 16-bit words (count, weight, sign, scale) and then digits
// in base 10000, of which the first counts 10000 to the power of weight.
const (
	numericHeader = 8
	negative      = 0x4000
)

var (
	nonFinite   = map[uint16]string{0xc000: "NaN", 0xd000: "Infinity", 0xf000: "-Infinity"}
	powersOfTen = func() (powers [20]uint64) {
		for i, power := 0, uint64(1); i < len(powers); i, power = i+1, power*10 {
			powers[i] = power
		}
		return powers
	}()
)

// appendNumeric reports whether cell is well formed.
func (r *rows) appendNumeric(v *batch.Vector, cell []byte) bool {
	if len(cell) < numericHeader {
		return false
	}
	header, digits := binary.BigEndian.Uint64(cell), cell[numericHeader:]
	count, weight, sign := int(header>>48), int(int16(header>>32)), uint16(header>>16)
	if len(digits) != 2*count {
		return false
	}
	if count <= 4 && sign&^negative == 0 {
		var n uint64
		for i := 0; i+1 < len(digits); i += 2 {
			n = n*10000 + uint64(digits[i])<<8 + uint64(digits[i+1])
		}
		n, exact := shift(n, 4*(weight+1-count)+v.Type.Scale)
		if exact && n < powersOfTen[min(v.Type.Precision, 18)] {
			x := int64(n)
			if sign == negative {
				x = -x
			}
			v.Decimals = append(v.Decimals, batch.FromInt64(x))
			return true
		}
	}
	if x, ok := wideNumeric(digits, weight, sign, v.Type); ok {
		v.Decimals = append(v.Decimals, x)
		return true
	}
	r.text = spellNumeric(r.text[:0], digits, weight, sign, int(uint16(header)))
	db.AppendText(v, r.text)
	return true
}

// wideNumeric reads a number that needs more than a machine word, if it plainly fits t.
func wideNumeric(digits []byte, weight int, sign uint16, t batch.Type) (x batch.Int128, ok bool) {
	places := 4*(weight+1-len(digits)/2) + t.Scale
	for ok = sign&^negative == 0; ok && len(digits) > 0; {
		var n uint64
		step := min(len(digits), 8)
		for i := 0; i < step; i += 2 {
			n = n*10000 + uint64(digits[i])<<8 + uint64(digits[i+1])
		}
		width := 2 * step
		if digits = digits[step:]; len(digits) == 0 && places < 0 { // the last digit is padded with zeros
			if n, ok = shift(n, places); !ok {
				return x, false
			}
			width, places = width+places, 0
		}
		x, ok = x.MulAdd(powersOfTen[width], n)
	}
	if ok && places != 0 {
		x, ok = x.Shift(places)
	}
	if sign == negative {
		x = x.Neg()
	}
	return x, ok && x.Fits(t.Precision)
}

// shift multiplies by a power of ten, and reports whether that is exact. Its divisors are constants, for speed.
func shift(n uint64, places int) (uint64, bool) {
	switch {
	case places == -1:
		return n / 10, n%10 == 0
	case places == -2:
		return n / 100, n%100 == 0
	case places == -3:
		return n / 1000, n%1000 == 0
	case uint(places) < uint(len(powersOfTen)):
		over, product := bits.Mul64(n, powersOfTen[places])
		return product, over == 0
	}
	return 0, false
}

func spellNumeric(dst, digits []byte, weight int, sign uint16, scale int) []byte {
	if name, found := nonFinite[sign]; found {
		return append(dst, name...)
	} else if sign == negative {
		dst = append(dst, '-')
	}
	digitAt := func(place int) byte { // place 0 is the units, and -1 the tenths
		i := 2 * (weight - place>>2)
		if i < 0 || i >= len(digits) {
			return '0'
		}
		return '0' + byte(uint64(binary.BigEndian.Uint16(digits[i:]))/powersOfTen[place&3]%10)
	}
	place := max(4*weight+3, 0)
	for place > 0 && digitAt(place) == '0' {
		place--
	}
	for ; place >= -scale; place-- {
		if place == -1 {
			dst = append(dst, '.')
		}
		dst = append(dst, digitAt(place))
	}
	return dst
}
