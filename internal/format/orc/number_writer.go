package orc

import (
	"encoding/binary"
	"math"
	"math/bits"

	"ladle/internal/batch"
)

type booleanWriter struct {
	plain
	data bitStream
}

func (w *booleanWriter) write(rows span, stats *statistics) bool {
	values := dense(rows, rows.Ints, &w.data.ws.ints)
	w.data.write(values)
	return stats.addInts(values)
}

func (w *booleanWriter) startGroup()                        { w.data.startGroup() }
func (w *booleanWriter) finish(streams []*stream) []*stream { return append(streams, w.data.finish()) }

type tinyIntWriter struct {
	plain
	data byteStream
}

func (w *tinyIntWriter) write(rows span, stats *statistics) bool {
	values := dense(rows, rows.Ints, &w.data.ws.ints)
	w.data.write(values)
	return stats.addInts(values)
}

func (w *tinyIntWriter) startGroup()                        { w.data.startGroup() }
func (w *tinyIntWriter) finish(streams []*stream) []*stream { return append(streams, w.data.finish()) }

type intWriter struct {
	runLength
	data intStream
}

func (w *intWriter) write(rows span, stats *statistics) bool {
	values := dense(rows, rows.Ints, &w.data.ws.ints)
	w.data.write(values)
	return stats.addInts(values)
}

func (w *intWriter) startGroup()                        { w.data.startGroup() }
func (w *intWriter) finish(streams []*stream) []*stream { return append(streams, w.data.finish()) }

type floatWriter struct {
	plain
	data stream
}

func (w *floatWriter) write(rows span, stats *statistics) bool {
	ws := w.data.ws
	values, out := dense(rows, rows.Floats, &ws.floats), ws.bytes[:0]
	if stats.of.Kind == batch.Double {
		for _, f := range values {
			out = binary.LittleEndian.AppendUint64(out, math.Float64bits(f))
		}
	} else {
		for _, f := range values {
			if !fitsFloat(f) {
				return false
			}
			out = binary.LittleEndian.AppendUint32(out, math.Float32bits(float32(f)))
		}
	}
	w.data.emit(out)
	stats.addFloats(values)
	return true
}

func (w *floatWriter) startGroup()                        { w.data.mark() }
func (w *floatWriter) finish(streams []*stream) []*stream { return append(streams, &w.data) }

// maxFixedScale is the largest scale at which every decimal is stored as it is.
// Above it, trailing zeros take more room than a scale for each value.
const maxFixedScale = 4

// maxDecimalBytes is the length of the longest 128-bit varint.
const maxDecimalBytes = 19

type decimalWriter struct {
	runLength
	data   stream
	scales intStream
	scale  int
	owed   int // values at that scale that are not yet in scales
}

func (w *decimalWriter) write(rows span, stats *statistics) bool {
	ws := w.data.ws
	values := dense(rows, rows.Decimals, &ws.decimals)
	if !stats.addDecimals(values) {
		return false
	}
	if w.scale = stats.of.Scale; w.scale <= maxFixedScale {
		w.owed += len(values)
	} else {
		trimmed, scales := sized(&ws.decimals, len(values)), sized(&ws.ints, len(values))
		for i, x := range values {
			trimmed[i], scales[i] = trimZeros(x, w.scale)
		}
		values = trimmed
		w.scales.write(scales)
	}
	w.data.emit(encodeDecimals(sized(&ws.bytes, len(values)*maxDecimalBytes+8), values))
	return true
}

// trimZeros returns the same number at the smallest scale that is not negative.
func trimZeros(x batch.Int128, scale int) (batch.Int128, int64) {
	if x == (batch.Int128{}) {
		return x, 0
	}
	for step := 32; step > 0; step /= 2 {
		if step > scale || bits.TrailingZeros64(x.Lo) < step { // a multiple of ten is a multiple of two
			continue
		}
		if shorter, ok := x.Shift(-step); ok {
			x, scale = shorter, scale-step
		}
	}
	return x, int64(scale)
}

// encodeDecimals fills the start of out with zigzag varints, and returns that part.
func encodeDecimals(out []byte, values []batch.Int128) []byte {
	n := 0
	for _, x := range values {
		sign := uint64(x.Hi >> 63)
		lo, hi := x.Lo<<1^sign, (uint64(x.Hi)<<1|x.Lo>>63)^sign
		for hi != 0 || lo >= 1<<56 {
			binary.LittleEndian.PutUint64(out[n:], spread(lo&(1<<56-1))|continued)
			lo, hi, n = lo>>56|hi<<8, hi>>56, n+8
		}
		// Lengths vary at random, so a loop over the bytes would mispredict.
		last := (bits.Len64(lo|1) - 1) * 37 >> 8 // divides by seven
		binary.LittleEndian.PutUint64(out[n:n+8], spread(lo)|continued&(1<<(8*last&63)-1))
		n += last + 1
	}
	return out[:n]
}

const continued = 0x8080808080808080

// spread puts seven bits of x in each byte.
func spread(x uint64) uint64 {
	x = x&0x000000000fffffff | x&0x00fffffff0000000<<4
	x = x&0x00003fff00003fff | x&0x0fffc0000fffc000<<2
	return x&0x007f007f007f007f | x&0x3f803f803f803f80<<1
}

func (w *decimalWriter) payScales() {
	ws := w.data.ws
	w.scales.emit(ws.encoder.AppendRepeat(ws.bytes[:0], int64(w.scale), w.owed, true))
	w.owed = 0
}

func (w *decimalWriter) startGroup() {
	w.payScales()
	w.data.mark()
	w.scales.startGroup()
}

func (w *decimalWriter) finish(streams []*stream) []*stream {
	w.payScales()
	return append(streams, &w.data, w.scales.finish())
}
