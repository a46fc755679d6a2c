package parquet

import (
	"encoding/binary"
	"math"
)

// runs decodes the hybrid of run lengths and bit packing a little at a time. The
// library expands a whole page at once, and six bytes can claim 2^31 values.
type runs struct {
	src   []byte
	width int

	left   int    // in the current run
	value  int32  // that it repeats, unless it is packed
	packed []byte // starts with the run's bits
	bit    int
}

func newRuns(src []byte, width int) runs {
	if width == 0 {
		return runs{left: math.MaxInt}
	}
	return runs{src: src, width: width}
}

// packedRun decodes src as bits with no header.
func packedRun(src []byte, width int) runs {
	return runs{width: width, packed: src, left: 8 * len(src) / width}
}

func (r *runs) read(dst []int32) error {
	for len(dst) > 0 {
		if r.left == 0 && !r.nextRun() {
			return errShortPage
		}
		part := dst[:min(len(dst), r.left)]
		if r.packed == nil {
			for i := range part {
				part[i] = r.value
			}
		} else {
			for i := range part {
				part[i] = int32(bitsAt(r.packed, r.bit+i*r.width, r.width))
			}
			r.bit += len(part) * r.width
		}
		dst, r.left = dst[len(part):], r.left-len(part)
	}
	return nil
}

func (r *runs) nextRun() bool {
	header, n := binary.Uvarint(r.src)
	if n <= 0 || header > math.MaxUint32 {
		return false
	}
	count, src := int(header>>1), r.src[n:]
	if header&1 == 1 {
		size := min(count*r.width, len(src)) // some writers leave out the padding of the last group
		r.packed, r.bit, r.left, r.src = src, 0, 8*size/r.width, src[size:]
		return true
	}
	size := (r.width + 7) / 8
	if size > len(src) {
		return false
	}
	r.packed, r.value, r.left, r.src = nil, int32(bitsAt(src, 0, 8*size)), count, src[size:]
	return true
}

// bitsAt reads up to 56 bits, the lowest first. Those past the end of src are zero.
func bitsAt(src []byte, bit, width int) uint64 {
	var word [8]byte
	if src = src[bit>>3:]; len(src) >= 8 {
		word = [8]byte(src)
	} else {
		copy(word[:], src)
	}
	return le.Uint64(word[:]) >> (bit & 7) & (1<<(width&63) - 1)
}

// cutBitPacked splits off levels in the deprecated BIT_PACKED encoding, which puts the highest bit first.
func cutBitPacked(src []byte, count, width int) (levels runs, rest []byte, ok bool) {
	size := (count*width + 7) / 8
	if size > len(src) {
		return runs{}, nil, false
	}
	unpacked := make([]byte, count)
	for bit := range count * width {
		unpacked[bit/width] = unpacked[bit/width]<<1 | src[bit/8]>>(7-bit%8)&1
	}
	return packedRun(unpacked, 8), src[size:], true
}
