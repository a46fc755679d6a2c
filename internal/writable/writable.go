// Package writable spells numbers and text as Hadoop's Writables do.
package writable

import (
	"math/bits"
	"slices"
)

// AppendVInt appends one of Hadoop's variable-length integers: a byte from -112
// to 127, or a byte for the sign and length and then the magnitude.
func AppendVInt(dst []byte, n int64) []byte {
	if n >= -112 && n <= 127 {
		return append(dst, byte(n))
	}
	first := -112
	if n < 0 {
		n, first = ^n, -120
	}
	size := (bits.Len64(uint64(n)) + 7) / 8
	dst = append(slices.Grow(dst, 1+size), byte(first-size))
	for shift := 8 * (size - 1); shift >= 0; shift -= 8 {
		dst = append(dst, byte(n>>shift))
	}
	return dst
}

// AppendText appends Hadoop's Text: a vint length, then the bytes.
func AppendText[T string | []byte](dst []byte, text T) []byte {
	return append(AppendVInt(dst, int64(len(text))), text...)
}

// A Cursor takes values from the front of Rest. Once that runs short, it sets Failed and gives zeros.
type Cursor struct {
	Rest   []byte
	Failed bool
}

// Bytes takes n bytes.
func (c *Cursor) Bytes(n int64) []byte {
	if n < 0 || n > int64(len(c.Rest)) {
		c.Rest, c.Failed = nil, true
		return nil
	}
	taken := c.Rest[:n:n]
	c.Rest = c.Rest[n:]
	return taken
}

// Int takes a signed big-endian integer of size bytes.
func (c *Cursor) Int(size int) int64 { return c.uint(size) << (64 - 8*size) >> (64 - 8*size) }

func (c *Cursor) uint(size int) (n int64) {
	for _, b := range c.Bytes(int64(size)) {
		n = n<<8 | int64(b)
	}
	return n
}

// VInt takes a variable-length integer.
func (c *Cursor) VInt() int64 {
	switch first := c.Int(1); {
	case first >= -112:
		return first
	case first >= -120:
		return c.uint(int(-112 - first))
	default:
		return ^c.uint(int(-120 - first))
	}
}

// Text takes what AppendText wrote.
func (c *Cursor) Text() []byte { return c.Bytes(c.VInt()) }
