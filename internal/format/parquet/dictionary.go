package parquet

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"slices"
)

var seed = maphash.MakeSeed()

// A dictionary numbers the distinct values of a column chunk. The zero value is empty.
type dictionary struct {
	// keys has a word for each entry: the value itself if it fits, or else its hash.
	keys []int64
	// offsets and data hold the entries of a column of bytes.
	offsets []int
	data    []byte
	// slots is an open-addressed table of entry numbers plus one, at most half full.
	slots []int32
	shift uint
}

func (d *dictionary) entries() values {
	if len(d.offsets) > 0 {
		return values{offsets: d.offsets, data: d.data}
	}
	return values{words: d.keys}
}

func (d *dictionary) idWidth() int { return bits.Len(uint(max(len(d.keys)-1, 1))) }

// held is the memory that d takes.
func (d *dictionary) held() int {
	return 8*(cap(d.keys)+cap(d.offsets)) + cap(d.data) + 4*len(d.slots)
}

func (d *dictionary) reset() {
	d.keys, d.offsets, d.data = d.keys[:0], d.offsets[:0], d.data[:0]
	clear(d.slots)
}

// appendIDs appends the entry number of each of v, and adds the entries that are new.
func (d *dictionary) appendIDs(ids []int32, v values) []int32 {
	if d.slots == nil {
		d.grow()
	}
	start := len(ids)
	ids = slices.Grow(ids, v.len())[:start+v.len()]
	if len(v.words) > 0 {
		d.findWords(ids[start:], v.words)
	} else if v.len() > 0 {
		d.findBytes(ids[start:], v)
	}
	return ids
}

func (d *dictionary) findWords(ids []int32, words []int64) {
	for i, key := range words {
		slot := d.home(key)
		id := d.slots[slot]
		for id != 0 && d.keys[id-1] != key {
			slot = (slot + 1) & (len(d.slots) - 1)
			id = d.slots[slot]
		}
		if id == 0 {
			id = d.add(slot, key)
		}
		ids[i] = id - 1
	}
}

func (d *dictionary) findBytes(ids []int32, v values) {
	if len(d.offsets) == 0 {
		d.offsets = append(d.offsets, 0)
	}
	for i := range ids {
		value := v.bytes(i)
		key := keyOf(value)
		slot := d.home(key)
		id := d.slots[slot]
		for id != 0 && (d.keys[id-1] != key || key < 0 && !bytes.Equal(d.data[d.offsets[id-1]:d.offsets[id]], value)) {
			slot = (slot + 1) & (len(d.slots) - 1)
			id = d.slots[slot]
		}
		if id == 0 {
			id = d.add(slot, key)
			d.data = append(d.data, value...)
			d.offsets = append(d.offsets, len(d.data))
		}
		ids[i] = id - 1
	}
}

// keyOf packs up to seven bytes and their length, and gives longer values a negative hash.
func keyOf(value []byte) int64 {
	n := len(value)
	if n >= 8 {
		return int64(maphash.Bytes(seed, value) | 1<<63)
	}
	var word uint64
	if cap(value) >= 8 {
		word = binary.LittleEndian.Uint64(value[:8]) & (1<<(8*n) - 1)
	} else {
		for i, b := range value {
			word |= uint64(b) << (8 * i)
		}
	}
	return int64(word) | int64(n)<<56
}

// home spreads keys by Fibonacci hashing.
func (d *dictionary) home(key int64) int {
	return int(uint64(key^key>>29) * 0x9e3779b97f4a7c15 >> (d.shift & 63))
}

func (d *dictionary) add(slot int, key int64) int32 {
	d.keys = append(d.keys, key)
	d.slots[slot] = int32(len(d.keys))
	// Small tables stay emptier: a collision costs a mispredicted branch, and their memory is nothing.
	if n := len(d.keys); 2*n > len(d.slots) || len(d.slots) < 1<<14 && 8*n > len(d.slots) {
		d.grow()
	}
	return int32(len(d.keys))
}

func (d *dictionary) grow() {
	d.slots = make([]int32, max(64, 2*len(d.slots)))
	d.shift = uint(bits.LeadingZeros64(uint64(len(d.slots) - 1)))
	for i, key := range d.keys {
		slot := d.home(key)
		for d.slots[slot] != 0 {
			slot = (slot + 1) & (len(d.slots) - 1)
		}
		d.slots[slot] = int32(i + 1)
	}
}
