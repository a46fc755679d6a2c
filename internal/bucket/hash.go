package bucket

import (
	"encoding/binary"
	"math"
	"math/bits"

	"ladle/internal/batch"
	"ladle/internal/murmur"
)

const unsupported = "Ladle has no hash for that type"

// version1 returns Java's hash code for a kind, or the reason that there is none.
func version1(kind batch.Kind) (h hash, why string) {
	switch kind {
	case batch.Boolean, batch.TinyInt, batch.SmallInt, batch.Int, batch.Date:
		return itself, ""
	case batch.BigInt:
		return func(v *batch.Vector, row int) int32 { return fold(v.Ints[row]) }, ""
	case batch.Float:
		return func(v *batch.Vector, row int) int32 { return floatBits(v.Floats[row]) }, ""
	case batch.Double:
		return func(v *batch.Vector, row int) int32 { return fold(murmur.DoubleBits(v.Floats[row])) }, ""
	case batch.Decimal:
		return bigDecimal, ""
	case batch.String:
		return func(v *batch.Vector, row int) int32 { return polynomial(0, v.Bytes(row)) }, ""
	case batch.Varchar, batch.Char, batch.Binary:
		return func(v *batch.Vector, row int) int32 { return polynomial(1, v.Bytes(row)) }, ""
	case batch.Timestamp:
		return nil, "its hash depends on the time zone of the Hive server"
	}
	return nil, unsupported
}

// version2 is like version1 for the hash that Hive 3 brought in.
func version2(kind batch.Kind) (h hash, why string) {
	switch kind {
	case batch.Boolean, batch.TinyInt:
		return itself, ""
	case batch.SmallInt, batch.Int, batch.BigInt:
		return func(v *batch.Vector, row int) int32 { return bigEndian(uint64(v.Ints[row]), kind.Bits()/8) }, ""
	case batch.Date:
		return func(v *batch.Vector, row int) int32 { return bigEndian(uint64(v.Ints[row]), 4) }, ""
	case batch.Float: // Hive takes the bits for a number, and hashes the bits of that
		return func(v *batch.Vector, row int) int32 {
			return bigEndian(uint64(math.Float32bits(float32(floatBits(v.Floats[row])))), 4)
		}, ""
	case batch.Double:
		return func(v *batch.Vector, row int) int32 {
			return bigEndian(math.Float64bits(float64(murmur.DoubleBits(v.Floats[row]))), 8)
		}, ""
	case batch.Decimal:
		return bigInteger, ""
	case batch.String, batch.Varchar, batch.Char:
		return func(v *batch.Vector, row int) int32 { return murmur.Sum32(v.Bytes(row)) }, ""
	case batch.Timestamp:
		return timestamp, ""
	case batch.Binary:
		return nil, "Hive hashes the unused part of its buffer along with the value"
	}
	return nil, unsupported
}

func itself(v *batch.Vector, row int) int32 { return int32(v.Ints[row]) }

func fold(n int64) int32 { return int32(n ^ n>>32) }

func floatBits(f float64) int32 {
	if math.IsNaN(f) {
		return 0x7fc00000
	}
	return int32(math.Float32bits(float32(f)))
}

func polynomial(h int32, data []byte) int32 {
	for _, c := range data {
		h = 31*h + int32(int8(c))
	}
	return h
}

func bigEndian(n uint64, size int) int32 {
	var b [8]byte
	binary.BigEndian.PutUint64(b[:], n)
	return murmur.Sum32(b[8-size:])
}

// trimmed drops the zeros that end a decimal's fraction, as Hive does.
func trimmed(v *batch.Vector, row int) (x batch.Int128, scale int) {
	for x, scale = v.Decimals[row], v.Type.Scale; scale > 0; scale-- {
		shorter, exact := x.Shift(-1)
		if !exact {
			break
		}
		x = shorter
	}
	return x, scale
}

// bigDecimal is the hash code of java.math.BigDecimal.
func bigDecimal(v *batch.Vector, row int) int32 {
	x, scale := trimmed(v, row)
	size := x.Abs()
	h := 31*(31*(31*int32(size.Hi>>32)+int32(size.Hi))+int32(size.Lo>>32)) + int32(size.Lo)
	if x.Hi < 0 {
		h = -h
	}
	return 31*h + int32(scale)
}

// bigInteger hashes the fewest two's complement bytes that hold a decimal's digits.
func bigInteger(v *batch.Vector, row int) int32 {
	x, _ := trimmed(v, row)
	all := x.BigEndian()
	b := all[:]
	for len(b) > 1 && int8(b[0]) == int8(b[1])>>7 {
		b = b[1:]
	}
	return murmur.Sum32(b)
}

// timestamp hashes Hive's binary form: 31 bits of seconds under a flag that says
// more follows, then the fraction's digits reversed, then the rest of the seconds.
func timestamp(v *batch.Vector, row int) int32 {
	const more = 1 << 31
	t := v.Times[row]
	var reversed int64
	for digits, i := int64(t.Nanos), 0; i < 9; digits, i = digits/10, i+1 {
		reversed = reversed*10 + digits%10
	}
	b := binary.BigEndian.AppendUint32(make([]byte, 0, 24), uint32(t.Seconds)|more)
	switch high := t.Seconds >> 31; {
	case high != 0:
		b = appendVLong(appendVLong(b, ^reversed), high)
	case reversed != 0:
		b = appendVLong(b, reversed)
	default:
		b[0] &^= more >> 24
	}
	return murmur.Sum32(b)
}

// appendVLong appends Hadoop's variable-length form of n.
func appendVLong(b []byte, n int64) []byte {
	if n >= -112 && n <= 127 {
		return append(b, byte(n))
	}
	marker := -112
	if n < 0 {
		n, marker = ^n, -120
	}
	size := (bits.Len64(uint64(n)) + 7) / 8
	for b = append(b, byte(marker-size)); size > 0; size-- {
		b = append(b, byte(n>>(8*(size-1))))
	}
	return b
}
