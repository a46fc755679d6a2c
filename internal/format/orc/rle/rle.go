// Package rle holds ORC's run-length encodings of bytes and integers, as pure
// functions over slices.
package rle

import (
	"encoding/binary"
	"errors"
	"math/bits"
	"slices"
)

const (
	// MaxRun is the most values that one run holds.
	MaxRun = 512
	// MaxRunBytes is more than any run takes. A decoder needs that much input,
	// or all that is left.
	MaxRunBytes = (MaxRun + 4) * binary.MaxVarintLen64

	minRepeat = 3
)

// ErrDamaged reports a run that is cut short or makes no sense.
var ErrDamaged = errors.New("a run of values is cut short or malformed")

// The first two bits of a version 2 run.
const (
	shortRepeat = iota
	direct
	patchedBase
	delta
)

// widths lists the bit widths that version 2 can name, by their code.
var widths = [32]int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 26, 28, 30, 32, 40, 48, 56, 64}

// widthCode returns the code of the narrowest width that holds n bits.
func widthCode(n int) int {
	code, _ := slices.BinarySearch(widths[:], n)
	return code
}

// aligned rounds a width up so that values do not straddle bytes, which lets
// the compressor that follows find their repeats.
func aligned(n int) int {
	if n <= 4 {
		return 1 << bits.Len(uint(max(n, 1)-1))
	}
	return (n + 7) &^ 7
}

func zigzag(n int64) uint64   { return uint64(n<<1 ^ n>>63) }
func unzigzag(u uint64) int64 { return int64(u>>1) ^ -int64(u&1) }

func packedSize(count, width int) int { return (count*width + 7) / 8 }

// appendPacked appends values of the given width, most significant bit first.
func appendPacked(dst []byte, values []uint64, width int) []byte {
	start, size := len(dst), packedSize(len(values), width)
	dst = slices.Grow(dst, size+8)
	out := dst[start : start+size+8]
	if width <= 8 {
		for w := uint(width) & 63; len(values) >= 8; values, out = values[8:], out[w:] {
			a, b := (values[0]<<w|values[1])<<w|values[2], (values[3]<<w|values[4])<<w|values[5]
			word := (((a<<(3*w&63)|b)<<w|values[6])<<w | values[7])
			binary.BigEndian.PutUint64(out, word<<((64-8*w)&63))
		}
	}
	if width%8 == 0 {
		for i, v := range values {
			binary.BigEndian.PutUint64(out[i*(width>>3):], v<<((64-width)&63))
		}
		return dst[:start+size]
	}
	var word uint64
	used := 0
	for _, v := range values {
		used += width
		word |= v << ((64 - used) & 63)
		binary.BigEndian.PutUint64(out, word)
		out, word, used = out[used>>3:], word<<(used&56), used&7
	}
	return dst[:start+size]
}

// unpack fills dst from src, and returns what follows.
func unpack(dst []int64, src []byte, width int) (rest []byte, ok bool) {
	size := packedSize(len(dst), width)
	if size > len(src) {
		return nil, false
	}
	rest = src[size:]
	if len(rest) < 8 { // each value is cut from an eight-byte load
		src = append(src[:size:size], make([]byte, 8)...)
	}
	for i := range dst {
		bit := i * width
		dst[i] = int64(binary.BigEndian.Uint64(src[bit>>3:]) << (bit & 7) >> ((64 - width) & 63))
	}
	return rest, true
}

// extend lengthens s by n, and returns it with the new part.
func extend[T any](s []T, n int) (all, added []T) {
	all = slices.Grow(s, n)[:len(s)+n]
	return all, all[len(s):]
}
