package mysql

import "encoding/binary"

// A cursor reads the parts of a payload, and remembers if it ran out.
type cursor struct {
	rest  []byte
	short bool
}

func (c *cursor) take(n uint64) (part []byte) {
	if n > uint64(len(c.rest)) {
		c.rest, c.short = nil, true
		return nil
	}
	part, c.rest = c.rest[:n], c.rest[n:]
	return part
}

func (c *cursor) fixed(n uint64) uint64 {
	var word [8]byte
	copy(word[:], c.take(n))
	return binary.LittleEndian.Uint64(word[:])
}

// number reads an integer whose first byte gives its length.
func (c *cursor) number() uint64 {
	switch first := c.fixed(1); first {
	case 0xfc:
		return c.fixed(2)
	case 0xfd:
		return c.fixed(3)
	case 0xfe:
		return c.fixed(8)
	default:
		return first
	}
}

func (c *cursor) text() []byte { return c.take(c.number()) }
