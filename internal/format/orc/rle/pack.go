package rle

import (
	"math/bits"
	"slices"
)

// appendLoaded appends the values that load has just seen.
func (e *Encoder) appendLoaded(dst []byte, values []int64, width int) []byte {
	words := e.words[:len(values)]
	if mostlyNarrow(words, width) {
		if base, narrow, ok := planPatches(values, width); ok {
			return e.appendPatched(dst, values, base, slices.Max(values), narrow)
		}
	}
	if width > 8 && mostlyDistinct(words) {
		low, high := bounds(values)
		exact := widths[widthCode(bits.Len64(e.word(low)|e.word(high)))]
		narrow := bits.Len64(uint64(high - low))
		if narrow < exact && narrow <= maxTightWidth && low > -patchLimit && high < patchLimit {
			return e.appendPatched(dst, values, low, high, narrow)
		}
		if exact <= maxTightWidth && (e.signed || low >= 0) {
			width = exact
		}
	}
	return appendPacked(appendHeader(dst, direct, widthCode(width), len(words)), words, width)
}

// mostlyDistinct guesses from a sample whether a compressor would find too few
// repeats to make up for the bits that alignment wastes.
func mostlyDistinct(words []uint64) bool {
	const sample = 48
	if len(words) < 2*sample {
		return false
	}
	var seen [64]uint64
	var repeats uint64
	for _, word := range words[:sample] {
		hash := word * 0x9e3779b97f4a7c15 >> 52
		repeats += seen[hash>>6] >> (hash & 63) & 1
		seen[hash>>6] |= 1 << (hash & 63)
	}
	return repeats <= 2
}

func bounds(values []int64) (low, high int64) {
	low, high = values[0], values[0]
	for _, v := range values {
		low, high = min(low, v), max(high, v)
	}
	return low, high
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
	base, top := bounds(values)
	if base <= -patchLimit || top >= patchLimit {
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

// appendPatched appends values from base to top as offsets from base, with the bits past narrow listed apart.
func (e *Encoder) appendPatched(dst []byte, values []int64, base, top int64, narrow int) []byte {
	const gapWidth = 8
	patchCode := widthCode(bits.Len64(uint64(top-base)) - narrow)
	patchWidth := widths[patchCode]
	words := e.words[:len(values)]
	for i, v := range values {
		words[i] = uint64(v - base)
	}
	patches := make([]uint64, 1, maxOutliers+2) // readers need one, and a zero changes nothing
	if (top-base)>>narrow != 0 {
		patches = cutPatches(patches[:0], words, narrow, patchWidth)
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

// cutPatches moves the bits past narrow from words to patches, each with its distance from the last.
func cutPatches(patches, words []uint64, narrow, patchWidth int) []uint64 {
	previous := 0
	for i, word := range words {
		high := word >> narrow
		if high == 0 {
			continue
		}
		for ; i-previous > maxGap; previous += maxGap {
			patches = append(patches, maxGap<<patchWidth)
		}
		words[i] = word &^ (high << narrow)
		patches, previous = append(patches, uint64(i-previous)<<patchWidth|high), i
	}
	return patches
}
