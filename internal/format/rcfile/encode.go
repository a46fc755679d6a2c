package rcfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"ladle/internal/batch"
	"ladle/internal/format/textrow"
	"ladle/internal/writable"
)

// emptyString stands for "" at the top level, where no bytes at all mean NULL.
const emptyString = 0xbf

// A binaryEncoder is LazyBinaryColumnarSerDe's writer.
type binaryEncoder struct {
	clock
	fields []textrow.Cells
}

func (e *binaryEncoder) Fields(b *batch.Batch) ([]textrow.Cells, error) {
	for c, v := range b.Columns {
		data, offsets := e.fields[c].Data[:0], e.fields[c].Offsets[:0]
		offsets = append(offsets, 0)
		for row := range b.Rows {
			if !v.IsNull(row) {
				var err error
				if data, err = e.appendValue(data, v, row); err == nil && len(data) == offsets[row] {
					data, err = appendEmpty(data, v.Type.Kind)
				}
				if err != nil {
					return nil, &batch.ValueError{Column: c, Row: row, Err: err}
				}
			}
			offsets = append(offsets, len(data))
		}
		e.fields[c] = textrow.Cells{Data: data, Offsets: offsets}
	}
	return e.fields, nil
}

func appendEmpty(dst []byte, kind batch.Kind) ([]byte, error) {
	switch kind {
	case batch.String:
		return append(dst, emptyString), nil
	case batch.Char:
		return append(dst, ' '), nil
	}
	return nil, fmt.Errorf("Hive reads an empty %s in a binary RCFile as NULL: use a table stored as ORC", kind) //nolint:staticcheck // a name
}

// appendValue writes a value that is not NULL, without its length.
func (e *binaryEncoder) appendValue(dst []byte, v *batch.Vector, i int) ([]byte, error) {
	switch v.Type.Kind {
	case batch.Boolean, batch.TinyInt:
		return append(dst, byte(v.Ints[i])), nil
	case batch.SmallInt:
		return binary.BigEndian.AppendUint16(dst, uint16(v.Ints[i])), nil
	case batch.Int, batch.BigInt:
		return writable.AppendVInt(dst, v.Ints[i]), nil
	case batch.Float:
		return binary.BigEndian.AppendUint32(dst, math.Float32bits(float32(v.Floats[i]))), nil
	case batch.Double:
		return binary.BigEndian.AppendUint64(dst, math.Float64bits(v.Floats[i])), nil
	case batch.Decimal:
		return appendDecimal(dst, v.Decimals[i], v.Type.Scale), nil
	case batch.Date:
		day, err := e.storeDay(v.Ints[i])
		return writable.AppendVInt(dst, day), err
	case batch.Timestamp:
		t, err := e.store(v.Times[i])
		return appendTime(dst, t), err
	case batch.Instant:
		return appendTime(dst, v.Times[i]), nil
	case batch.Array, batch.Map:
		return e.appendList(dst, v, i)
	case batch.Struct:
		return e.appendStruct(dst, v, i)
	case batch.Union:
		member := v.Children[v.Ints[i]]
		if member.IsNull(i) {
			return nil, errors.New("a binary RCFile cannot hold a union of NULL: use a table stored as ORC")
		}
		return e.appendMember(append(dst, byte(v.Ints[i])), member, i)
	default:
		return append(dst, v.Bytes(i)...), nil
	}
}

// appendMember writes a value within another, where it needs a length unless it shows its own end.
func (e *binaryEncoder) appendMember(dst []byte, v *batch.Vector, i int) ([]byte, error) {
	switch kind := v.Type.Kind; {
	case v.IsNull(i):
		return dst, nil
	case kind.IsText() || kind == batch.Binary:
		return writable.AppendText(dst, v.Bytes(i)), nil
	case !kind.IsNested():
		return e.appendValue(dst, v, i)
	}
	start := len(dst) + 4
	dst, err := e.appendValue(append(dst, 0, 0, 0, 0), v, i)
	if err == nil {
		binary.BigEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
	}
	return dst, err
}

// appendList writes a count, a bit for each element (or key and value) that is present, and those.
func (e *binaryEncoder) appendList(dst []byte, v *batch.Vector, i int) (_ []byte, err error) {
	from, to := v.Offsets[i], v.Offsets[i+1]
	dst = writable.AppendVInt(dst, int64(to-from))
	present, bit := len(dst), 0
	dst = append(dst, make([]byte, ((to-from)*len(v.Children)+7)/8)...)
	for j := from; j < to; j++ {
		for _, child := range v.Children {
			if !child.IsNull(j) {
				dst[present+bit/8] |= 1 << (bit % 8)
			}
			if dst, err = e.appendMember(dst, child, j); err != nil {
				return nil, err
			}
			bit++
		}
	}
	return dst, nil
}

// appendStruct writes the members in eights, each after a byte that says which are present.
func (e *binaryEncoder) appendStruct(dst []byte, v *batch.Vector, i int) (_ []byte, err error) {
	present := 0
	for c, child := range v.Children {
		if c%8 == 0 {
			present, dst = len(dst), append(dst, 0)
		}
		if !child.IsNull(i) {
			dst[present] |= 1 << (c % 8)
		}
		if dst, err = e.appendMember(dst, child, i); err != nil {
			return nil, err
		}
	}
	return dst, nil
}

func appendDecimal(dst []byte, x batch.Int128, scale int) []byte {
	wide := x.BigEndian()
	digits := wide[:]
	if _, narrow := x.Int64(); narrow {
		digits = digits[8:]
	}
	for len(digits) > 1 && int8(digits[0]) == int8(digits[1])>>7 {
		digits = digits[1:]
	}
	return writable.AppendText(writable.AppendVInt(dst, int64(scale)), digits)
}

// A time is the low 31 bits of its seconds, under a flag that says that more follows:
// its nanoseconds with their digits reversed, complemented if the high bits come too.
const (
	moreFollows = 1 << 31
	lowSeconds  = moreFollows - 1
)

func appendTime(dst []byte, t batch.Time) []byte {
	low, high := uint32(t.Seconds&lowSeconds), t.Seconds>>31
	if high == 0 && t.Nanos == 0 {
		return binary.BigEndian.AppendUint32(dst, low)
	}
	dst = binary.BigEndian.AppendUint32(dst, low|moreFollows)
	if high == 0 {
		return writable.AppendVInt(dst, reverseNanos(int64(t.Nanos)))
	}
	return writable.AppendVInt(writable.AppendVInt(dst, ^reverseNanos(int64(t.Nanos))), high)
}

// reverseNanos reverses nine digits, and so is its own inverse.
func reverseNanos(n int64) (reversed int64) {
	for range 9 {
		reversed, n = reversed*10+n%10, n/10
	}
	return reversed
}
