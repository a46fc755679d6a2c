package avro

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"strings"
	"time"

	"ladle/internal/batch"
	"ladle/internal/format"
)

// In place of the index of a branch:
const (
	implied = -1 // there is no union, so nothing is written
	absent  = -2 // there is no such branch
)

var (
	errNotNullable = errors.New("it is or holds NULL, which the Avro schema does not allow there (make the field a union with \"null\")")
	errNullKey     = errors.New("a map has a NULL key, which Avro cannot hold (use ORC)")
)

// An encoder writes the values of one vector as one Avro type.
type encoder struct {
	v            *batch.Vector
	kind         kind
	null, branch int64 // the indexes of those branches of a union
	source       int   // which column or child v is, or -1 if the field is always NULL

	node     *node
	unit     time.Duration
	symbols  map[string]int64
	children []encoder
}

// attach points encoders at the vectors of a batch.
func attach(encoders []encoder, vectors []*batch.Vector) {
	for i := range encoders {
		if e := &encoders[i]; e.source >= 0 {
			e.v = vectors[e.source]
			attach(e.children, e.v.Children)
		}
	}
}

// appendFields encodes one row of each encoder. A failure comes with the source of the one that failed.
// The commonest types are handled here, as a call for each cell would cost more than the work.
func appendFields(dst []byte, encoders []encoder, row int) (_ []byte, source int, err error) {
	for i := range encoders {
		e := &encoders[i]
		v := e.v
		if v == nil || v.IsNull(row) {
			if e.null == absent {
				return nil, e.source, errNotNullable
			}
			dst = appendBranch(dst, e.null)
			continue
		}
		switch {
		case e.kind == integer || e.kind == long && e.unit == 0:
			dst = appendLong(appendBranch(dst, e.branch), v.Ints[row])
		case e.kind == text:
			dst = appendBytes(appendBranch(dst, e.branch), v.Bytes(row))
		case e.kind == binaryData && len(v.Decimals) > 0:
			dst = appendDecimal(appendBranch(dst, e.branch), v.Decimals[row])
		default:
			if dst, err = e.appendOther(appendBranch(dst, e.branch), row); err != nil {
				return nil, e.source, err
			}
		}
	}
	return dst, 0, nil
}

func (e *encoder) appendOther(dst []byte, row int) (_ []byte, err error) {
	switch v := e.v; e.kind {
	case boolean:
		return append(dst, byte(v.Ints[row])), nil
	case long:
		n, err := format.CountUnits(v.Times[row], e.unit)
		return appendLong(dst, n), err
	case float:
		return binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(v.Floats[row]))), nil
	case double:
		return binary.LittleEndian.AppendUint64(dst, math.Float64bits(v.Floats[row])), nil
	case binaryData:
		return appendBytes(dst, v.Bytes(row)), nil
	case fixed:
		return e.appendFixed(dst, row)
	case enum:
		if index, ok := e.symbols[string(v.Bytes(row))]; ok {
			return appendLong(dst, index), nil
		}
		return nil, fmt.Errorf("%.80q is not in the Avro enum %.200s (add it to the schema)", v.Bytes(row), strings.Join(e.node.symbols, ", "))
	case record:
		dst, _, err = appendFields(dst, e.children, row)
	case union:
		dst, _, err = appendFields(dst, e.children[v.Ints[row]:][:1], row)
	case array, mapping:
		return e.appendItems(dst, v.Offsets[row], v.Offsets[row+1])
	default:
		err = errors.New("the Avro schema allows only NULL there (give the field a type)")
	}
	return dst, err
}

func (e *encoder) appendItems(dst []byte, from, to int) (_ []byte, err error) {
	if to > from {
		dst = appendLong(dst, int64(to-from))
	}
	for i := from; i < to; i++ {
		if keys := e.v.Children[0]; e.kind == mapping {
			if keys.IsNull(i) {
				return nil, errNullKey
			}
			dst = appendBytes(dst, keys.Bytes(i))
		}
		if dst, _, err = appendFields(dst, e.children, i); err != nil {
			return nil, err
		}
	}
	return append(dst, 0), nil
}

func (e *encoder) appendFixed(dst []byte, row int) ([]byte, error) {
	if size := e.node.size; len(e.v.Decimals) == 0 {
		if value := e.v.Bytes(row); len(value) == size {
			return append(dst, value...), nil
		}
	} else if x := e.v.Decimals[row]; decimalSize(x) <= size {
		for range size - 16 {
			dst = append(dst, byte(x.Hi>>63))
		}
		b := x.BigEndian()
		return append(dst, b[max(0, len(b)-size):]...), nil
	}
	return nil, fmt.Errorf("%.80s does not fill the Avro fixed of %d bytes exactly (make the field bytes)", e.v.Spell(nil, row), e.node.size)
}

func appendBranch(dst []byte, index int64) []byte {
	if index == implied {
		return dst
	}
	return appendLong(dst, index)
}

func appendLong(dst []byte, n int64) []byte { return binary.AppendUvarint(dst, uint64(n<<1^n>>63)) }

func appendBytes(dst, value []byte) []byte {
	return append(appendLong(dst, int64(len(value))), value...)
}

// appendDecimal writes the fewest bytes of two's complement, as Java does.
func appendDecimal(dst []byte, x batch.Int128) []byte {
	size := decimalSize(x)
	dst = append(dst, byte(size<<1))
	if size <= 8 {
		return binary.BigEndian.AppendUint64(dst, x.Lo<<((64-8*size)&63))[:len(dst)+size]
	}
	b := x.BigEndian()
	return append(dst, b[len(b)-size:]...)
}

func decimalSize(x batch.Int128) int {
	sign := x.Hi >> 63
	if x.Hi != sign {
		return 9 + bits.Len64(uint64(x.Hi^sign))>>3
	}
	return 1 + bits.Len64(x.Lo^uint64(sign))>>3
}
