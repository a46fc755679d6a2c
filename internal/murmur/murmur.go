// Package murmur has Hive's variants of MurmurHash3, which place rows in
// buckets, distinct-value sketches and bloom filters. Stock libraries give other results.
package murmur

import (
	"encoding/binary"
	"math"
	"math/bits"
)

const seed = 104729

// Sum32 is the 32-bit hash, except that the last one to three bytes are taken as signed.
func Sum32(data []byte) int32 {
	scramble := func(k uint32) uint32 { return bits.RotateLeft32(k*0xcc9e2d51, 15) * 0x1b873593 }
	h, rest := uint32(seed), data
	for ; len(rest) >= 4; rest = rest[4:] {
		h = bits.RotateLeft32(h^scramble(binary.LittleEndian.Uint32(rest)), 13)*5 + 0xe6546b64
	}
	var tail uint32
	for i, c := range rest {
		tail ^= uint32(int8(c)) << (8 * i)
	}
	h ^= scramble(tail) ^ uint32(len(data))
	h = (h ^ h>>16) * 0x85ebca6b
	h = (h ^ h>>13) * 0xc2b2ae35
	return int32(h ^ h>>16)
}

// Sum64 is one lane of the 128-bit hash. It is fastest when data has eight
// bytes of spare capacity, which it then reads and ignores.
func Sum64(data []byte) uint64 {
	h, at := uint64(seed), 0
	for ; at+8 <= len(data); at += 8 {
		h = mix(h, binary.LittleEndian.Uint64(data[at:]))
	}
	var tail uint64
	if at+8 <= cap(data) {
		tail = binary.LittleEndian.Uint64(data[at:at+8]) & (1<<(len(data)&7*8) - 1)
	} else {
		for i, c := range data[at:] {
			tail |= uint64(c) << (8 * i)
		}
	}
	return finish(h ^ scramble(tail) ^ uint64(len(data)))
}

// Long is Sum64 of the big-endian bytes of n.
func Long(n int64) uint64 {
	k := bits.RotateLeft64(bits.ReverseBytes64(uint64(n))*c1, 31) * c2
	return finish((bits.RotateLeft64(seed^k, 27)*5 + 0x52dce729) ^ 8)
}

// DoubleBits is the number that Java hashes for f: its bits, with every NaN the same.
func DoubleBits(f float64) int64 {
	if math.IsNaN(f) {
		return 0x7ff8 << 48
	}
	return int64(math.Float64bits(f))
}

const c1, c2 = 0x87c37b91114253d5, 0x4cf5ad432745937f

func scramble(k uint64) uint64 { return bits.RotateLeft64(k*c1, 31) * c2 }

func mix(h, k uint64) uint64 { return bits.RotateLeft64(h^scramble(k), 27)*5 + 0x52dce729 }

func finish(h uint64) uint64 {
	h = (h ^ h>>33) * 0xff51afd7ed558ccd
	h = (h ^ h>>33) * 0xc4ceb9fe1a85ec53
	return h ^ h>>33
}
