package parquet

import (
	"encoding/binary"
	"math"
	"slices"
	"time"

	"ladle/internal/batch"
	"ladle/internal/format"
)

// A shape is how values are laid out in the PLAIN encoding.
type shape uint8

const (
	// These fit in a word.
	int32s shape = iota
	int64s
	floats
	doubles
	bigEndian // a narrow decimal, or a boolean until its page is packed

	// These are strings of bytes.
	wide // a decimal of more than 18 digits
	int96s
	prefixed
)

// julianDay1970 is the Julian day number of 1970-01-01, from which INT96 counts.
const julianDay1970 = 2440588

// A form turns vectors into values, and values into bytes.
type form struct {
	shape shape
	width int           // in bytes, unless prefixed
	unit  time.Duration // of an INT64 timestamp
}

func (f form) inWords() bool { return f.shape < wide }

// values is a run of values with no NULLs: words, or else data cut at offsets.
// A float's word is its bits as a float64.
type values struct {
	words   []int64
	offsets []int
	data    []byte
}

func (v values) len() int { return max(len(v.words), len(v.offsets)-1) }

func (v values) bytes(i int) []byte { return v.data[v.offsets[i]:v.offsets[i+1]] }

func (v values) at(i int) values {
	if len(v.words) > 0 {
		return values{words: v.words[i : i+1]}
	}
	return values{offsets: v.offsets[i : i+2], data: v.data}
}

// load returns the values of v, which alias v or scratch. A failure names a row of v.
func (f form) load(v *batch.Vector, scratch *values) (values, *batch.ValueError) {
	if f.inWords() {
		words, err := f.loadWords(v, scratch)
		if v.HasNulls() {
			scratch.words = withoutNulls(scratch.words[:0], words, v.Nulls)
			words = scratch.words
		}
		return values{words: words}, err
	}
	if f.shape == prefixed {
		if !v.HasNulls() {
			return values{offsets: v.Offsets, data: v.Data}, nil
		}
		scratch.offsets = withoutNulls(scratch.offsets[:0], v.Offsets, v.Nulls)
		return values{offsets: scratch.offsets, data: v.Data}, nil
	}
	scratch.offsets, scratch.data = append(scratch.offsets[:0], 0), scratch.data[:0]
	for i := range v.Len() {
		if v.IsNull(i) {
			continue
		}
		if f.shape == wide {
			b := v.Decimals[i].BigEndian()
			scratch.data = append(scratch.data, b[len(b)-f.width:]...)
		} else {
			scratch.data = appendInt96(scratch.data, v.Times[i])
		}
		scratch.offsets = append(scratch.offsets, len(scratch.data))
	}
	return values{offsets: scratch.offsets, data: scratch.data}, nil
}

func (f form) loadWords(v *batch.Vector, scratch *values) ([]int64, *batch.ValueError) {
	if len(v.Ints) > 0 {
		return v.Ints, nil
	}
	words := slices.Grow(scratch.words[:0], v.Len())[:v.Len()]
	scratch.words = words
	for i, x := range v.Decimals {
		words[i] = int64(x.Lo)
	}
	for i, x := range v.Floats {
		words[i] = int64(math.Float64bits(x))
	}
	for i, t := range v.Times {
		var err error
		if words[i], err = format.CountUnits(t, f.unit); err != nil {
			return words, &batch.ValueError{Row: i, Err: err}
		}
	}
	return words, nil
}

// withoutNulls may filter in place.
func withoutNulls[T any](dst, all []T, nulls []bool) []T {
	for i, null := range nulls {
		if !null {
			dst = append(dst, all[i])
		}
	}
	return append(dst, all[len(nulls):]...)
}

func appendInt96(dst []byte, t batch.Time) []byte {
	day, second := t.Split()
	dst = binary.LittleEndian.AppendUint64(dst, uint64(second*1e9+int64(t.Nanos)))
	return binary.LittleEndian.AppendUint32(dst, uint32(day+julianDay1970))
}

func (f form) plainSize(v values) int {
	n := v.len()
	if f.shape == prefixed && n > 0 {
		return 4*n + v.offsets[n] - v.offsets[0]
	}
	return n * f.width
}

// appendPlain encodes v as PLAIN.
func (f form) appendPlain(dst []byte, v values) []byte {
	start, size := len(dst), f.plainSize(v)
	if size == 0 {
		return dst
	}
	const slack = 8 // lets a narrow value be stored as a whole word
	dst = slices.Grow(dst, size+slack)
	out := dst[start : start+size+slack]
	switch f.shape {
	case int32s:
		for i, w := range v.words {
			binary.LittleEndian.PutUint32(out[4*i:], uint32(w))
		}
	case floats:
		for i, w := range v.words {
			binary.LittleEndian.PutUint32(out[4*i:], math.Float32bits(float32(math.Float64frombits(uint64(w)))))
		}
	case int64s, doubles:
		for i, w := range v.words {
			binary.LittleEndian.PutUint64(out[8*i:], uint64(w))
		}
	case bigEndian:
		shift := uint(64-8*f.width) & 63
		for i, w := range v.words {
			binary.BigEndian.PutUint64(out[f.width*i:], uint64(w)<<shift)
		}
	case prefixed:
		for i := range v.len() {
			value := v.bytes(i)
			binary.LittleEndian.PutUint32(out, uint32(len(value)))
			out = out[4+copy(out[4:], value):]
		}
	default:
		copy(out, v.data[v.offsets[0]:][:size])
	}
	return dst[:start+size]
}

// appendBits packs booleans, eight to a byte.
func appendBits(dst, booleans []byte) []byte {
	for eight := range slices.Chunk(booleans, 8) {
		var packed byte
		for i, b := range eight {
			packed |= b << i
		}
		dst = append(dst, packed)
	}
	return dst
}
