package dictionary

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
)

// A key is a short value itself, with its length in the last byte, or the hash of
// a longer one. Its fixed size spares the branches that mixed lengths mispredict.
type key struct{ a, b, c uint64 }

const (
	keySize     = 24
	maxShortKey = keySize - 1
)

func loadKey(b *[keySize]byte) key {
	return key{binary.LittleEndian.Uint64(b[:]), binary.LittleEndian.Uint64(b[8:]), binary.LittleEndian.Uint64(b[16:])}
}

// keyMasks[n] keeps the first n bytes.
var keyMasks = func() (masks [keySize]key) {
	var ones [keySize]byte
	for n := range masks {
		masks[n], ones[n] = loadKey(&ones), 0xff
	}
	return masks
}()

// The seeds are random so that no data can be built to collide.
var (
	longSeed = maphash.MakeSeed()
	keySeed  = key{rand.Uint64(), rand.Uint64(), rand.Uint64()}
)

// slowKey makes the key of a value that is long, or too near the end of its buffer for one load.
func slowKey(value []byte) key {
	if len(value) > maxShortKey {
		return key{a: maphash.Bytes(longSeed, value), c: keySize << 56}
	}
	short := [keySize]byte{maxShortKey: byte(len(value))}
	copy(short[:], value)
	return loadKey(&short)
}

func (k key) is(other key) bool { return (k.a^other.a)|(k.b^other.b)|(k.c^other.c) == 0 }

func (k key) hash() int {
	hi, lo := bits.Mul64(k.a^keySeed.a, k.b^keySeed.b)
	hi, lo = bits.Mul64(hi^lo, k.c^keySeed.c)
	return int(hi ^ lo)
}
