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

// appendLoaded appends the values that load has just seen.
func (e *Encoder) appendLoaded(dst []byte, values []int64, width int) []byte {
	words := e.words[:len(values)]
	if mostlyNarrow(words, width) {
		if base, narrow, ok := planPatches(values, width); ok {
			return e.appendPatched(dst, values, base, narrow)
		}
	}
	return appendPacked(appendHeader(dst, direct, widthCode(width), len(words)), words, width)
}

// mostlyNarrow guesses from a sample whether a few outliers set the width.
func mostlyNarrow(words []uint64, width int) bool {
	const sample = 16
	if len(words) < sample || width < 4 {
		return false
	}
	narrower, wide := max(width-8, width/2), 0
	for i := range sample {
		if words[i*len(words)/sample]>>narrower != 0 {
			wide++
		}
	}
	return wide <= 2
}

// planPatches picks the width that suits all but a few outliers, and reports whether that pays.
func planPatches(values []int64, width int) (base int64, narrow int, ok bool) {
	const limit = 1 << 54 // keeps the base, and a patch with its gap, within 64 bits
	base = slices.Min(values)
	top := slices.Max(values)
	if base <= -limit || top >= limit {
		return 0, 0, false
	}
	var counts [65]int
	for _, v := range values {
		counts[bits.Len64(uint64(v-base))]++
	}
	full := bits.Len64(uint64(top - base))
	best := packedSize(len(values), width) * 7 / 8
	for n, outliers := full-1, 0; n > 0; n-- {
		if outliers += counts[n+1]; outliers > maxOutliers {
			break
		}
		size := 10 + packedSize(len(values), n) + packedSize(outliers, 8+full-n)
		if n == aligned(n) && size < best {
			best, narrow = size, n
		}
	}
	return base, narrow, narrow > 0
}

func (e *Encoder) appendPatched(dst []byte, values []int64, base int64, narrow int) []byte {
	const gapWidth = 8
	patchCode := widthCode(bits.Len64(uint64(slices.Max(values)-base)) - narrow)
	patchWidth := widths[patchCode]
	words, patches, previous := e.words[:len(values)], make([]uint64, 0, maxOutliers+2), 0
	for i, v := range values {
		word := uint64(v - base)
		words[i] = word & (1<<narrow - 1)
		if high := word >> narrow; high != 0 {
			for ; i-previous > maxGap; previous += maxGap {
				patches = append(patches, maxGap<<patchWidth)
			}
			patches, previous = append(patches, uint64(i-previous)<<patchWidth|high), i
		}
	}
	magnitude := uint64(max(base, -base))
	baseSize := packedSize(1, bits.Len64(magnitude)+1)
	if base < 0 {
		magnitude |= 1 << (8*baseSize - 1)
	}
	dst = appendHeader(dst, patchedBase, widthCode(narrow), len(values))
	dst = append(dst, byte((baseSize-1)<<5|patchCode), byte((gapWidth-1)<<5|len(patches)))
	dst = appendPacked(appendPacked(dst, []uint64{magnitude}, 8*baseSize), words, narrow)
	return appendPacked(dst, patches, widths[widthCode(gapWidth+patchWidth)])
}
