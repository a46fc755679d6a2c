package rle

const (
	maxLiterals   = 128
	maxByteRepeat = 127 + minRepeat
)

// AppendBytes appends the byte run-length encoding of values.
func AppendBytes(dst, values []byte) []byte {
	literals := 0
	for i := 0; i < len(values); {
		n := 1
		for n < maxByteRepeat && i+n < len(values) && values[i+n] == values[i] {
			n++
		}
		if n >= minRepeat {
			dst = append(appendByteLiterals(dst, values[literals:i]), byte(n-minRepeat), values[i])
			literals = i + n
		}
		i += n
	}
	return appendByteLiterals(dst, values[literals:])
}

func appendByteLiterals(dst, values []byte) []byte {
	for len(values) > 0 {
		n := min(len(values), maxLiterals)
		dst, values = append(append(dst, byte(-n)), values[:n]...), values[n:]
	}
	return dst
}

// DecodeBytes appends the first run of src as signed bytes, and returns what follows it.
func DecodeBytes(dst []int64, src []byte) (values []int64, rest []byte, err error) {
	if len(src) < 2 {
		return dst, nil, ErrDamaged
	}
	header := int(int8(src[0]))
	if header >= 0 {
		return appendSeries(dst, int64(int8(src[1])), 0, header+minRepeat), src[2:], nil
	}
	if len(src) < 1-header {
		return dst, nil, ErrDamaged
	}
	for _, b := range src[1 : 1-header] {
		dst = append(dst, int64(int8(b)))
	}
	return dst, src[1-header:], nil
}

// DecodeBits appends the bits of the first run of src, and returns what follows it.
func DecodeBits(dst []int64, src []byte) (values []int64, rest []byte, err error) {
	var run [maxByteRepeat]int64
	bytes, rest, err := DecodeBytes(run[:0], src)
	dst, added := extend(dst, 8*len(bytes))
	for i := range added {
		added[i] = bytes[i>>3] >> (7 - i&7) & 1
	}
	return dst, rest, err
}
