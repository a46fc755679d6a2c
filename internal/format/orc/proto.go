package orc

import (
	"errors"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

// A message is an encoded protocol buffer. Its methods append a field.
type message []byte

func (m message) uint(field protowire.Number, n uint64) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), n)
}

func (m message) count(field protowire.Number, n int) message { return m.uint(field, uint64(n)) }

func (m message) sint(field protowire.Number, n int64) message {
	return m.uint(field, protowire.EncodeZigZag(n))
}

func (m message) double(field protowire.Number, f float64) message {
	return protowire.AppendFixed64(protowire.AppendTag(m, field, protowire.Fixed64Type), math.Float64bits(f))
}

func (m message) bytes(field protowire.Number, b []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), b)
}

func (m message) packed(field protowire.Number, numbers ...uint64) message {
	return m.nest(field, func(m message) message {
		for _, n := range numbers {
			m = protowire.AppendVarint(m, n)
		}
		return m
	})
}

// nest makes a field of what build appends.
func (m message) nest(field protowire.Number, build func(message) message) message {
	start := len(m)
	m = build(m)
	size := len(m) - start
	var buf [16]byte
	header := protowire.AppendVarint(protowire.AppendTag(buf[:0], field, protowire.BytesType), uint64(size))
	m = append(m, header...)
	copy(m[start+len(header):], m[start:start+size])
	copy(m[start:], header)
	return m
}

// A field is one decoded field, with a number or bytes for its value.
type field struct {
	id      protowire.Number
	number  uint64
	bytes   message
	isBytes bool
}

var errMalformed = errors.New("its metadata is malformed")

// each visits the fields of m until visit fails.
func (m message) each(visit func(field) error) error {
	for len(m) > 0 {
		id, wire, n := protowire.ConsumeTag(m)
		if n < 0 {
			return errMalformed
		}
		f := field{id: id, isBytes: wire == protowire.BytesType}
		switch m = m[n:]; wire {
		case protowire.VarintType:
			f.number, n = protowire.ConsumeVarint(m)
		case protowire.BytesType:
			f.bytes, n = protowire.ConsumeBytes(m)
		default:
			n = protowire.ConsumeFieldValue(id, wire, m)
		}
		if n < 0 {
			return errMalformed
		}
		if err := visit(f); err != nil {
			return err
		}
		m = m[n:]
	}
	return nil
}

// numbers decodes the low-numbered numeric fields of m. Absent ones are zero.
func (m message) numbers() (byField [12]uint64, err error) {
	err = m.each(func(f field) error {
		if int(f.id) < len(byField) {
			byField[f.id] = f.number
		}
		return nil
	})
	return byField, err
}

// appendNumbers appends the values of a repeated field, packed or not.
func (f field) appendNumbers(dst []uint64) ([]uint64, error) {
	if !f.isBytes {
		return append(dst, f.number), nil
	}
	for rest := f.bytes; len(rest) > 0; {
		value, n := protowire.ConsumeVarint(rest)
		if n < 0 {
			return dst, errMalformed
		}
		dst, rest = append(dst, value), rest[n:]
	}
	return dst, nil
}
