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
	v    *batch.Vector
	path path
	tag  uint64 // the encoded branch

	kind         kind
	null, branch int64 // the indexes of those branches of a union
	source       int   // which column or child v is, or -1 if the field is always NULL

	node     *node
	unit     time.Duration
	symbols  map[string]int64
	children []encoder
}

// A path is a quick way for the commonest cells: those that follow a branch index of one byte.
type path uint8

const (
	anyPath path = iota
	intPath
	decimalPath
	bytesPath
)

// attach points encoders at the vectors of a batch.
func attach(encoders []encoder, vectors []*batch.Vector) {
	for i := range encoders {
		e := &encoders[i]
		if e.source < 0 {
			continue
		}
		e.v, e.path, e.tag = vectors[e.source], anyPath, uint64(e.branch<<1)
		attach(e.children, e.v.Children)
		switch {
		case e.tag >= 0x80:
		case e.kind == integer || e.kind == long && e.unit == 0:
			e.path = intPath
		case e.kind == binaryData && e.v.Type.Kind == batch.Decimal:
			e.path = decimalPath
		case e.kind == text || e.kind == binaryData:
			e.path = bytesPath
		}
	}
}

// cellRoom is the most that a quick path stores. Each stores whole words, and keeps the bytes that count.
const cellRoom = 2 + 64

// appendFields encodes one row of each encoder. A failure comes with the source of the one that failed.
// Small values are handled in place, as a call for each cell would cost more than the work.
func appendFields(dst []byte, encoders []encoder, row int) (_ []byte, source int, err error) {
	for i := range encoders {
		e, at := &encoders[i], len(dst)
		if v := e.v; e.path != anyPath && !v.IsNull(row) && cap(dst)-at >= cellRoom {
			out := (*[cellRoom]byte)(dst[at : at+cellRoom])
			switch e.path {
			case intPath:
				if u := zigzag(v.Ints[row]); u < 1<<28 {
					size := (bits.Len64(u|1)*37 + 222) >> 8 // sevenths, rounded up
					u = u&0x7f | u&0x3f80<<1 | u&0x1fc000<<2 | u&0xfe00000<<3 | 0x808080>>((32-8*size)&31)
					binary.LittleEndian.PutUint64(out[:], e.tag|u<<8)
					dst = dst[:at+1+size]
					continue
				}
			case decimalPath:
				if n, ok := v.Decimals[row].Int64(); ok {
					size := 1 + bits.Len64(uint64(n^n>>63))>>3
					out[0], out[1] = byte(e.tag), byte(size<<1)
					binary.BigEndian.PutUint64(out[2:], uint64(n)<<((64-8*size)&63))
					dst = dst[:at+2+size]
					continue
				}
			case bytesPath:
				if from, to := v.Offsets[row], v.Offsets[row+1]; to-from < 64 && from+64 <= len(v.Data) {
					out[0], out[1] = byte(e.tag), byte((to-from)<<1)
					word := [64]byte(v.Data[from:])
					*(*[64]byte)(out[2:]) = word
					dst = dst[:at+2+to-from]
					continue
				}
			}
		}
		if dst, err = e.appendCell(dst, row); err != nil {
			return nil, e.source, err
		}
	}
	return dst, 0, nil
}

func (e *encoder) appendCell(dst []byte, row int) ([]byte, error) {
	switch {
	case e.v != nil && !e.v.IsNull(row):
		return e.appendValue(appendBranch(dst, e.branch), row)
	case e.null == absent:
		return nil, errNotNullable
	}
	return appendBranch(dst, e.null), nil
}

func (e *encoder) appendValue(dst []byte, row int) (_ []byte, err error) {
	switch v := e.v; e.kind {
	case boolean:
		return append(dst, byte(v.Ints[row])), nil
	case integer, long:
		if e.unit == 0 {
			return appendLong(dst, v.Ints[row]), nil
		}
		n, err := format.CountUnits(v.Times[row], e.unit)
		return appendLong(dst, n), err
	case float:
		return binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(v.Floats[row]))), nil
	case double:
		return binary.LittleEndian.AppendUint64(dst, math.Float64bits(v.Floats[row])), nil
	case text, binaryData:
		if len(v.Decimals) > 0 {
			return appendDecimal(dst, v.Decimals[row]), nil
		}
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

func zigzag(n int64) uint64 { return uint64(n<<1 ^ n>>63) }

func appendLong(dst []byte, n int64) []byte { return binary.AppendUvarint(dst, zigzag(n)) }

func appendBytes(dst, value []byte) []byte {
	return append(appendLong(dst, int64(len(value))), value...)
}

// appendDecimal writes the fewest bytes of two's complement, as Java does.
func appendDecimal(dst []byte, x batch.Int128) []byte {
	b := x.BigEndian()
	return appendBytes(dst, b[len(b)-decimalSize(x):])
}

func decimalSize(x batch.Int128) int {
	sign := x.Hi >> 63
	if x.Hi != sign {
		return 9 + bits.Len64(uint64(x.Hi^sign))>>3
	}
	return 1 + bits.Len64(x.Lo^uint64(sign))>>3
}
