package orc

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
)

// A dictionary numbers distinct values in the order in which they first appear.
// Readers need no sorted one, and this way the numbers can be encoded at once.
type dictionary struct {
	ws      *workspace
	data    []byte
	entries []entry
	slots   []uint32 // an entry's number plus one, by open addressing
}

type entry struct {
	key        key
	start, end uint32 // in data
	group      int    // the last row group that held the value
}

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

func (d *dictionary) value(id int) []byte { return d.data[d.entries[id].start:d.entries[id].end] }

// number fills ids with the numbers of the values that offsets bound. It shows
// stats each value that is new to the row group.
func (d *dictionary) number(ids []int64, data []byte, offsets []int, group int, stats *statistics) {
	if len(d.slots) == 0 {
		d.grow()
	}
	for i := range ids {
		value := data[offsets[i]:offsets[i+1]]
		var k key
		if n := len(value); n <= maxShortKey && cap(value) >= keySize {
			whole, mask := loadKey((*[keySize]byte)(value[:keySize])), &keyMasks[n]
			k = key{whole.a & mask.a, whole.b & mask.b, whole.c&mask.c | uint64(n)<<56}
		} else {
			k = slowKey(value)
		}
		slot := k.hash() & (len(d.slots) - 1)
		id := int(d.slots[slot]) - 1
		for id >= 0 && (!d.entries[id].key.is(k) || len(value) > maxShortKey && !bytes.Equal(d.value(id), value)) {
			slot = (slot + 1) & (len(d.slots) - 1)
			id = int(d.slots[slot]) - 1
		}
		if id < 0 {
			id = d.add(slot, k, value)
		}
		if e := &d.entries[id]; e.group != group {
			e.group = group
			stats.addBounds(value, value)
		}
		ids[i] = int64(id)
	}
}

func (d *dictionary) add(slot int, k key, value []byte) (id int) {
	start := len(d.data)
	keep(d.ws, &d.data, value...)
	keep(d.ws, &d.entries, entry{key: k, start: uint32(start), end: uint32(len(d.data)), group: -1})
	d.slots[slot] = uint32(len(d.entries))
	// A small table is kept sparse, since each collision is a mispredicted branch.
	if n := len(d.entries); 2*n > len(d.slots) || n < 64 && 32*n > len(d.slots) {
		d.grow()
	}
	return len(d.entries) - 1
}

func (d *dictionary) grow() {
	size := max(64, 2*len(d.slots))
	d.ws.kept += 4 * (size - len(d.slots))
	d.slots = make([]uint32, size)
	for id, e := range d.entries {
		slot := e.key.hash() & (size - 1)
		for d.slots[slot] != 0 {
			slot = (slot + 1) & (size - 1)
		}
		d.slots[slot] = uint32(id + 1)
	}
}

func (d *dictionary) reset() {
	d.data, d.entries = d.data[:0], d.entries[:0]
	clear(d.slots)
}

func (d *dictionary) free() {
	drop(d.ws, &d.data)
	drop(d.ws, &d.entries)
	drop(d.ws, &d.slots)
}
