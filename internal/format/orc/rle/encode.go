package rle

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

const (
	maxShortRepeat = 10
	// maxOutliers leaves room, in a patch list of 31, for two entries that only bridge gaps.
	maxOutliers = 29
	maxGap      = 255
	// patchLimit keeps a base, and a patch with its gap, within 64 bits.
	patchLimit = 1 << 54
	// maxTightWidth is the widest packing that ignores byte boundaries. A wider
	// value is worth a compressor's match even if it seldom recurs.
	maxTightWidth = 24
)

// An Encoder writes integers in version 2. It holds only scratch space, so many
// streams can share one.
type Encoder struct {
	signed bool
	words  [MaxRun]uint64
}

// Append appends whole runs that hold values.
func (e *Encoder) Append(dst []byte, values []int64, signed bool) []byte {
	e.signed = signed
	for len(values) > 0 {
		block := values[:min(len(values), MaxRun)]
		dst, values = e.appendBlock(dst, block), values[len(block):]
	}
	return dst
}

// AppendRepeat appends runs that hold one value count times.
func (e *Encoder) AppendRepeat(dst []byte, value int64, count int, signed bool) []byte {
	e.signed = signed
	for ; count > 0; count -= MaxRun {
		dst = e.appendSeries(dst, value, 0, min(count, MaxRun))
	}
	return dst
}

func (e *Encoder) word(n int64) uint64 {
	if e.signed {
		return zigzag(n)
	}
	return uint64(n)
}

// appendBlock gives a repeat a run of its own only where that saves more than
// the extra headers cost.
func (e *Encoder) appendBlock(dst []byte, block []int64) []byte {
	width, headers := e.stepWidth(block), 0
	if width > 0 {
		headers = 5 + 2*packedSize(1, bits.Len64(e.word(block[0])))
	} else {
		width = aligned(e.load(block))
		headers = 3 + packedSize(1, width)
		if from, _ := findRepeat(block, max(minRepeat, 8*headers/width+1)); from == len(block) {
			return e.appendLoaded(dst, block, width)
		}
	}
	for len(block) > 0 {
		from, to := findRepeat(block, max(minRepeat, 8*headers/width+1))
		if from > 0 {
			dst = e.appendVaried(dst, block[:from])
		}
		if from < to {
			dst = e.appendSeries(dst, block[from], 0, to-from)
		}
		block = block[to:]
	}
	return dst
}

// findRepeat finds the first stretch of at least n equal values, or returns the empty one at the end.
func findRepeat(values []int64, n int) (from, to int) {
	// Such a stretch covers two neighbouring probes, so most values are never looked at.
	stride := n / 2
	for i := stride; i < len(values); i += stride {
		v := values[i]
		if (values[i-stride]^v)|(values[i-1]^v)|(values[i-stride/2]^v) != 0 {
			continue
		}
		for from = i; from > 0 && values[from-1] == v; {
			from--
		}
		for to = i; to < len(values) && values[to] == v; {
			to++
		}
		if to-from >= n {
			return from, to
		}
	}
	return len(values), len(values)
}

// stepWidth is the width of the steps between values that only rise or only
// fall, and zero for any others.
func (e *Encoder) stepWidth(values []int64) int {
	first, last := values[0], values[len(values)-1]
	if span := last - first; (span < 0) != (last < first) || span == -span && span != 0 {
		return 0 // a step might overflow
	}
	var flip, all int64
	if last < first {
		flip = -1
	}
	previous := first ^ flip
	for _, v := range values[1:] {
		if v ^= flip; v < previous {
			return 0
		}
		all, previous = all|(v-previous), v
	}
	return max(2, aligned(bits.Len64(uint64(all)))) // the code of width one means a fixed step
}

// appendVaried appends values that hold no repeat worth a run.
func (e *Encoder) appendVaried(dst []byte, values []int64) []byte {
	width := e.stepWidth(values)
	if width == 0 || len(values) <= minRepeat {
		return e.appendLoaded(dst, values, aligned(e.load(values)))
	}
	// The first step gives the direction, so it must not be zero.
	lead := slices.IndexFunc(values, func(v int64) bool { return v != values[0] }) - 1
	if lead < 0 {
		return e.appendSeries(dst, values[0], 0, len(values))
	}
	if lead > 0 {
		return e.appendVaried(e.appendSeries(dst, values[0], 0, lead), values[lead:])
	}
	step, steps := values[1]-values[0], e.words[:len(values)-2]
	var uneven int64
	for i := range steps {
		d := values[i+2] - values[i+1]
		steps[i], uneven = uint64(max(d, -d)), uneven|(d^step)
	}
	if uneven == 0 {
		return e.appendSeries(dst, values[0], step, len(values))
	}
	dst = appendHeader(dst, delta, widthCode(width), len(values))
	return appendPacked(binary.AppendVarint(binary.AppendUvarint(dst, e.word(values[0])), step), steps, width)
}

// appendSeries appends count values that lie a fixed step apart.
func (e *Encoder) appendSeries(dst []byte, first, step int64, count int) []byte {
	word := e.word(first)
	size := packedSize(1, max(1, bits.Len64(word)))
	switch {
	case step != 0 || count > maxShortRepeat:
		return binary.AppendVarint(binary.AppendUvarint(appendHeader(dst, delta, 0, count), word), step)
	case count >= minRepeat:
		return appendPacked(append(dst, byte((size-1)<<3|(count-minRepeat))), []uint64{word}, 8*size)
	default:
		return appendPacked(appendHeader(dst, direct, widthCode(8*size), count), []uint64{word, word}[:count], 8*size)
	}
}

func appendHeader(dst []byte, kind, code, count int) []byte {
	return binary.BigEndian.AppendUint16(dst, uint16(kind<<14|code<<9|(count-1)))
}

// load fills e.words, and returns the width of the largest.
func (e *Encoder) load(values []int64) int {
	var all uint64
	words := e.words[:len(values)]
	if e.signed {
		for i, v := range values {
			words[i] = zigzag(v)
			all |= words[i]
		}
	} else {
		for i, v := range values {
			words[i] = uint64(v)
			all |= words[i]
		}
	}
	return bits.Len64(all)
}
