package orc

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"ladle/internal/batch"
	"ladle/internal/format/orc/chunk"
)

func readInts(data *intReader) readFunc {
	return func(v *batch.Vector, n int) error {
		values, err := data.next(n)
		v.Ints = append(v.Ints, values...)
		return err
	}
}

func readFloats(data *chunk.Reader, size int) readFunc {
	return func(v *batch.Vector, n int) error {
		src, err := data.Peek(n * size)
		if err != nil {
			return err
		}
		if len(src) < n*size {
			return chunk.ErrShort
		}
		for i := range n {
			if size == 8 {
				v.Floats = append(v.Floats, math.Float64frombits(binary.LittleEndian.Uint64(src[8*i:])))
			} else {
				v.Floats = append(v.Floats, float64(math.Float32frombits(binary.LittleEndian.Uint32(src[4*i:]))))
			}
		}
		data.Keep(len(src) - n*size)
		return nil
	}
}

// maxStoredScale is far past any scale that a writer gives a value.
const maxStoredScale = 1000

var errDamagedDecimal = errors.New("a decimal is cut short or has more than 38 digits")

// readDecimals brings each value from its own scale to the column's.
func readDecimals(data *chunk.Reader, scales *intReader, t batch.Type) readFunc {
	return func(v *batch.Vector, n int) error {
		src, err := data.Peek(n * maxDecimalBytes)
		if err != nil {
			return err
		}
		stored, err := scales.next(n)
		for _, scale := range stored {
			x, size := decodeDecimal(src)
			if size == 0 || scale < -maxStoredScale || scale > maxStoredScale {
				return errDamagedDecimal
			}
			scaled, ok := x, true
			if int(scale) != t.Scale {
				scaled, ok = x.Shift(t.Scale - int(scale))
			}
			if !ok || !scaled.Fits(t.Precision) {
				return fmt.Errorf("%sE%d does not fit %s: rewrite the file with Hive", batch.SpellDecimal(nil, x, 0), -scale, t)
			}
			v.Decimals, src = append(v.Decimals, scaled), src[size:]
		}
		data.Keep(len(src))
		return err
	}
}

// decodeDecimal reads a zigzag varint. Its size is zero if src starts with none that fits.
func decodeDecimal(src []byte) (x batch.Int128, size int) {
	var lo, hi uint64
	for i, b := range src {
		bits, shift := uint64(b&0x7f), uint(7*i)
		switch {
		case i < 9:
			lo |= bits << (shift & 63)
		case i == 9:
			lo, hi = lo|bits<<63, bits>>1
		case i == maxDecimalBytes-1 && b > 3:
			return x, 0
		default:
			hi |= bits << (shift - 64)
		}
		if b < 0x80 {
			sign := -(lo & 1)
			return batch.Int128{Lo: (lo>>1 | hi<<63) ^ sign, Hi: int64(hi>>1 ^ sign)}, i + 1
		}
	}
	return x, 0
}
