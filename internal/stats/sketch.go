package stats

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
)

// Hive's HyperLogLog sketches have 2^precision registers, for a standard error of 3%.
const (
	precision     = 10
	registerCount = 1 << precision
	maxRank       = 64 - precision + 1
)

// The low bits of a hash pick a register, which keeps the highest rank it was
// offered: the place of the lowest set bit among the rest.
type registers [registerCount]uint8

func (r *registers) add(hash uint64) {
	if rank := uint8(bits.TrailingZeros64(hash>>precision|1<<(maxRank-1))) + 1; rank > r[hash%registerCount] {
		r[hash%registerCount] = rank
	}
}

// A Sketch estimates how many values are distinct. It holds a register in each
// byte, or two if all are small. The empty Sketch has seen no value.
type Sketch []byte

func (r *registers) sketch() Sketch {
	var all uint64
	for i := 0; i < len(r); i += 8 {
		all |= binary.LittleEndian.Uint64(r[i:])
	}
	if all == 0 {
		return nil
	}
	if all&0xf0f0f0f0f0f0f0f0 != 0 {
		return bytes.Clone(r[:])
	}
	s := new([registerCount / 2]byte)
	for i := 0; i < len(s); i += 4 {
		eight := binary.BigEndian.Uint64(r[2*i:])
		eight = (eight | eight>>4) & 0x00ff00ff00ff00ff
		eight = (eight | eight>>8) & 0x0000ffff0000ffff
		binary.BigEndian.PutUint32(s[i:], uint32(eight|eight>>16))
	}
	return s[:]
}

// eight returns the registers from i on, the first in the highest byte.
func (s Sketch) eight(i int) uint64 {
	switch len(s) {
	case registerCount:
		return binary.BigEndian.Uint64(s[i:])
	case registerCount / 2:
		eight := uint64(binary.BigEndian.Uint32(s[i/2:]))
		eight = (eight | eight<<16) & 0x0000ffff0000ffff
		eight = (eight | eight<<8) & 0x00ff00ff00ff00ff
		return (eight | eight<<4) & 0x0f0f0f0f0f0f0f0f
	}
	return 0
}

func (s Sketch) merge(other Sketch) Sketch {
	const tops = 0x8080808080808080
	var r registers
	for i := 0; i < len(r); i += 8 {
		a, b := s.eight(i), other.eight(i)
		keep := ((a | tops) - b) & tops >> 7 * 0xff // the bytes where a is no smaller
		binary.BigEndian.PutUint64(r[i:], a&keep|b&^keep)
	}
	return r.sketch()
}

// Estimate is the number of distinct values.
func (s Sketch) Estimate() int64 {
	const m = float64(registerCount)
	var ranks [64]int
	for i := 0; i < registerCount; i += 8 {
		for eight := s.eight(i); eight != 0; eight >>= 8 {
			ranks[eight%64]++
		}
	}
	sum, empty := 0.0, registerCount
	for rank := len(ranks) - 1; rank > 0; rank-- {
		sum, empty = (sum+float64(ranks[rank]))/2, empty-ranks[rank]
	}
	if empty == registerCount {
		return 0
	}
	// Ertl's series for the empty registers takes the place of a table of biases.
	x := float64(empty) / m
	series := x
	for weight := 1.0; x > 0; weight *= 2 {
		x *= x
		series += x * weight
	}
	return int64(math.Round(min(m*m/(2*math.Ln2)/(sum+m*series), 1<<62)))
}

const magic = "HLL"

// Hive returns the bit vector that a metastore stores: the precision and the
// bits in a register, the estimate, and the registers.
func (s Sketch) Hive() []byte {
	width := byte(4)
	if len(s) == 0 {
		return append([]byte(magic), precision<<4, 0, 0) // a sparse list of nothing
	} else if len(s) == registerCount {
		width = 7 // stands for 8
	}
	vector := append(append(make([]byte, 0, len(s)+16), magic...), precision<<4|width)
	return append(binary.AppendUvarint(vector, uint64(s.Estimate())), s...)
}

// FromHive reads a bit vector that a metastore stored. It reports false for one
// that cannot be merged: damaged, coarser than a Sketch, or of Hive's older kind.
func FromHive(vector []byte) (Sketch, bool) {
	rest, ok := bytes.CutPrefix(vector, []byte(magic))
	if !ok || len(rest) == 0 || rest[0]>>4 < precision {
		return nil, false
	}
	indexBits, width := int(rest[0]>>4), int(rest[0]&7)
	next := func() uint64 {
		n, size := binary.Uvarint(rest)
		rest, ok = rest[max(size, 0):], ok && size > 0
		return n
	}
	rest = rest[1:]
	next() // the estimate
	var r registers
	offer := func(index, rank uint64) {
		if rank > 0 { // rebuild as much of the hash as matters
			r.add(index&(1<<indexBits-1) | 1<<(uint64(indexBits)+rank-1))
		}
	}
	if width == 0 { // rising entries, each the low bits of a hash and a rank
		var entry uint32
		for n := next(); n > 0 && ok; n-- {
			entry += uint32(next())
			offer(uint64(entry>>6), uint64(entry%64))
		}
		return r.sketch(), ok
	}
	if width == 7 {
		width = 8
	}
	if !ok || len(rest)*8 < width<<indexBits {
		return nil, false
	}
	var pending uint64
	for index, held := uint64(0), 0; index < 1<<indexBits; index++ {
		if held < width {
			pending, held, rest = pending<<8|uint64(rest[0]), held+8, rest[1:]
		}
		held -= width
		offer(index, pending>>held&(1<<width-1))
	}
	return r.sketch(), true
}
