package token

import (
	"errors"
	"math/bits"
)

var errDamaged = errors.New("it is cut short or damaged")

// A reader takes apart what Hadoop's Writables wrote. After a fault it gives zeros.
type reader struct {
	rest []byte
	err  error
}

func (r *reader) take(n int64) []byte {
	if n < 0 || n > int64(len(r.rest)) {
		r.rest, r.err = nil, errDamaged
		return nil
	}
	taken := r.rest[:n:n]
	r.rest = r.rest[n:]
	return taken
}

// The first byte of a number is the number itself, or else its sign and length.
const (
	positiveMark = -112
	negativeMark = -120
)

// count reads a number that cannot be negative.
func (r *reader) count() int64 {
	first := r.take(1)
	if first == nil {
		return 0
	}
	n := int64(int8(first[0]))
	if n < positiveMark && n >= negativeMark {
		digits := r.take(positiveMark - n)
		n = 0
		for _, digit := range digits {
			n = n<<8 | int64(digit)
		}
	}
	if n < 0 {
		r.take(n)
		return 0
	}
	return n
}

func (r *reader) bytes() []byte { return r.take(r.count()) }
func (r *reader) text() string  { return string(r.bytes()) }

func appendCount(to []byte, n int) []byte {
	if n < 128 {
		return append(to, byte(n))
	}
	size := (bits.Len(uint(n)) + 7) / 8
	to = append(to, byte(positiveMark-size))
	for i := size - 1; i >= 0; i-- {
		to = append(to, byte(n>>(8*i)))
	}
	return to
}

func appendBytes[T string | []byte](to []byte, value T) []byte {
	return append(appendCount(to, len(value)), value...)
}
