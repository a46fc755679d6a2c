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
	key        uint64
	start, end uint32 // in data
	group      int    // the last row group that held the value
}

// maxShortKey is the length up to which a key is the value itself, with its length.
const maxShortKey = 7

var (
	hashSeed   = maphash.MakeSeed()
	multiplier = rand.Uint64() | 1
)

// keyOf returns the key of data[start:end].
func keyOf(data []byte, start, end int) uint64 {
	n := uint(end - start)
	if n > maxShortKey {
		return maphash.Bytes(hashSeed, data[start:end]) | 1<<63
	}
	if start+8 <= len(data) {
		return binary.LittleEndian.Uint64(data[start:])&(1<<(8*n&63)-1) | uint64(n)<<56
	}
	word := [8]byte{7: byte(n)}
	copy(word[:], data[start:end])
	return binary.LittleEndian.Uint64(word[:])
}

func (d *dictionary) home(key uint64) int {
	hi, lo := bits.Mul64(key^multiplier, 0x9e3779b97f4a7c15)
	return int((hi^lo)>>32) & (len(d.slots) - 1)
}

func (d *dictionary) value(id int) []byte { return d.data[d.entries[id].start:d.entries[id].end] }

// number fills ids with the numbers of the values that offsets bound. It shows
// stats each value that is new to the row group.
func (d *dictionary) number(ids []int64, data []byte, offsets []int, group int, stats *statistics) {
	if len(d.slots) == 0 {
		d.grow()
	}
	for i := range ids {
		start, end := offsets[i], offsets[i+1]
		key := keyOf(data, start, end)
		slot := d.home(key)
		id := int(d.slots[slot]) - 1
		for id >= 0 && (d.entries[id].key != key || end-start > maxShortKey && !bytes.Equal(d.value(id), data[start:end])) {
			slot = (slot + 1) & (len(d.slots) - 1)
			id = int(d.slots[slot]) - 1
		}
		if id < 0 {
			id = d.add(slot, key, data[start:end])
		}
		if e := &d.entries[id]; e.group != group {
			e.group = group
			stats.addBounds(data[start:end], data[start:end])
		}
		ids[i] = int64(id)
	}
}

func (d *dictionary) add(slot int, key uint64, value []byte) (id int) {
	start := len(d.data)
	keep(d.ws, &d.data, value...)
	keep(d.ws, &d.entries, entry{key: key, start: uint32(start), end: uint32(len(d.data)), group: -1})
	d.slots[slot] = uint32(len(d.entries))
	// A small table is kept sparse, since each collision is a mispredicted branch.
	if n := len(d.entries); 2*n > len(d.slots) || n < 64 && 16*n > len(d.slots) {
		d.grow()
	}
	return len(d.entries) - 1
}

func (d *dictionary) grow() {
	size := max(64, 2*len(d.slots))
	d.ws.kept += 4 * (size - len(d.slots))
	d.slots = make([]uint32, size)
	for id, e := range d.entries {
		slot := d.home(e.key)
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
