package batch

import "slices"

// AppendNulls adds n NULL rows, for much less than adding each would cost.
func (v *Vector) AppendNulls(n int) {
	row := v.Len()
	switch v.Type.Kind {
	case Float, Double:
		v.Floats = append(v.Floats, make([]float64, n)...)
	case Decimal:
		v.Decimals = append(v.Decimals, make([]Int128, n)...)
	case Timestamp, Instant:
		v.Times = append(v.Times, make([]Time, n)...)
	case String, Varchar, Char, Binary, Array, Map:
		v.Offsets = appendRepeated(v.Offsets, v.Offsets[row], n)
	case Struct, Union:
		for range n {
			v.AppendNull()
		}
		return
	default:
		v.Ints = append(v.Ints, make([]int64, n)...)
	}
	if n > 0 {
		v.Nulls = appendRepeated(append(v.Nulls, make([]bool, row-len(v.Nulls))...), true, n)
	}
}

func appendRepeated[T any](values []T, value T, n int) []T {
	values = slices.Grow(values, n)[:len(values)+n]
	added := values[len(values)-n:]
	for i := range added {
		added[i] = value
	}
	return values
}
