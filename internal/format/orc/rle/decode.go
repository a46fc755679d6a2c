package rle

import "encoding/binary"

// DecodeV1 appends the first run of src, in version 1, and returns what follows it.
func DecodeV1(dst []int64, src []byte, signed bool) (values []int64, rest []byte, err error) {
	if len(src) < 2 {
		return dst, nil, ErrDamaged
	}
	c := cursor{rest: src[1:], ok: true}
	if header := int(int8(src[0])); header >= 0 {
		c.rest = src[2:]
		dst = appendSeries(dst, c.varint(signed), int64(int8(src[1])), header+minRepeat)
	} else {
		for range -header {
			dst = append(dst, c.varint(signed))
		}
	}
	return c.finish(dst)
}

// DecodeV2 appends the first run of src, in version 2, and returns what follows it.
func DecodeV2(dst []int64, src []byte, signed bool) (values []int64, rest []byte, err error) {
	if len(src) < 2 {
		return dst, nil, ErrDamaged
	}
	kind := src[0] >> 6
	if kind == shortRepeat {
		c := cursor{rest: src[1:], ok: true}
		value := c.bigEndian(int(src[0]>>3) + 1)
		if signed {
			value = unzigzag(uint64(value))
		}
		return c.finish(appendSeries(dst, value, 0, int(src[0]&7)+minRepeat))
	}
	c := cursor{rest: src[2:], ok: true}
	code := src[0] >> 1 & 31
	dst, run := extend(dst, int(binary.BigEndian.Uint16(src)&(MaxRun-1))+1)
	switch kind {
	case direct:
		c.unpack(run, widths[code])
		if signed {
			for i, v := range run {
				run[i] = unzigzag(uint64(v))
			}
		}
	case patchedBase:
		c.patched(run, widths[code])
	default:
		c.delta(run, code, signed)
	}
	return c.finish(dst)
}

func appendSeries(dst []int64, first, step int64, count int) []int64 {
	dst, run := extend(dst, count)
	for i := range run {
		run[i] = first + int64(i)*step
	}
	return dst
}

// A cursor reads the parts of one run, and remembers any failure.
type cursor struct {
	rest []byte
	ok   bool
}

func (c *cursor) finish(values []int64) ([]int64, []byte, error) {
	if !c.ok {
		return values, nil, ErrDamaged
	}
	return values, c.rest, nil
}

func (c *cursor) varint(signed bool) int64 {
	u, n := binary.Uvarint(c.rest)
	c.rest, c.ok = c.rest[max(n, 0):], c.ok && n > 0
	if signed {
		return unzigzag(u)
	}
	return int64(u)
}

func (c *cursor) bigEndian(size int) int64 {
	var value [1]int64
	c.unpack(value[:], 8*size)
	return value[0]
}

func (c *cursor) unpack(dst []int64, width int) {
	rest, ok := unpack(dst, c.rest, width)
	c.rest, c.ok = rest, c.ok && ok
}

func (c *cursor) delta(run []int64, code byte, signed bool) {
	first, step := c.varint(signed), c.varint(true)
	if code == 0 || len(run) < 2 {
		appendSeries(run[:0], first, step, len(run))
		c.ok = c.ok && code == 0
		return
	}
	run[0], run[1] = first, first+step
	c.unpack(run[2:], widths[code])
	sign, value := step>>63|1, run[1]
	for i := 2; i < len(run); i++ {
		value += sign * run[i]
		run[i] = value
	}
}

func (c *cursor) patched(run []int64, width int) {
	header := int(c.bigEndian(2))
	baseSize, patchWidth, gapWidth := header>>13+1, widths[header>>8&31], header>>5&7+1
	if gapWidth+patchWidth > 64 {
		c.ok = false
		return
	}
	base := c.bigEndian(baseSize)
	if sign := int64(1) << (8*baseSize - 1); base&sign != 0 {
		base = -(base &^ sign)
	}
	c.unpack(run, width)
	patches := make([]int64, header&31, 31)
	c.unpack(patches, widths[widthCode(gapWidth+patchWidth)])
	var at uint64
	for _, patch := range patches {
		if at += uint64(patch) >> patchWidth; at >= uint64(len(run)) {
			c.ok = false
			return
		}
		run[at] |= patch & (1<<patchWidth - 1) << width
	}
	for i := range run {
		run[i] += base
	}
}
