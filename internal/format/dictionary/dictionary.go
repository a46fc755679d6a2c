// Package dictionary numbers the distinct values of a column, in the order in which they first appear.
package dictionary

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math/bits"
)

var seed = maphash.MakeSeed()

// A Dictionary holds either words or strings of bytes. The zero value is empty.
type Dictionary struct {
	// keys has a word for each entry: the value itself if it fits, or else its hash.
	keys []int64
	// offsets and data hold the entries of a column of bytes.
	offsets []int
	data    []byte
	// slots is an open-addressed table of entry numbers plus one, at most half full.
	slots []int32
	shift uint
}

// Len is the number of entries.
func (d *Dictionary) Len() int { return len(d.keys) }

// Entries returns the words of a dictionary of words, or else the offsets and data of one of bytes.
func (d *Dictionary) Entries() (words []int64, offsets []int, data []byte) {
	if len(d.offsets) > 0 {
		return nil, d.offsets, d.data
	}
	return d.keys, nil, nil
}

// Held is the memory that d takes.
func (d *Dictionary) Held() int {
	return 8*(cap(d.keys)+cap(d.offsets)) + cap(d.data) + 4*len(d.slots)
}

// Reset empties d and keeps its buffers.
func (d *Dictionary) Reset() {
	d.keys, d.offsets, d.data = d.keys[:0], d.offsets[:0], d.data[:0]
	clear(d.slots)
}

// NumberWords fills ids with the entry number of each word, and adds the entries that are new.
func (d *Dictionary) NumberWords(ids []int32, words []int64) {
	if d.slots == nil {
		d.grow()
	}
	for done := 0; done < len(words); done++ {
		slot, found := d.findWords(ids[done:], words[done:])
		if done += found; done < len(words) {
			ids[done] = d.add(slot, words[done]) - 1
		}
	}
}

// findWords stops at the first new word, and returns its slot. With no call in the loop, its state stays in registers.
func (d *Dictionary) findWords(ids []int32, words []int64) (slot, found int) {
	slots, keys, shift, ids := d.slots, d.keys, d.shift, ids[:len(words)]
	for i, key := range words {
		for slot = home(key, shift); ; slot = (slot + 1) & (len(slots) - 1) {
			id := slots[slot] - 1
			if id < 0 {
				return slot, i
			}
			if keys[id] == key {
				ids[i] = id
				break
			}
		}
	}
	return 0, len(words)
}

// NumberBytes is NumberWords for the values data[offsets[i]:offsets[i+1]].
func (d *Dictionary) NumberBytes(ids []int32, offsets []int, data []byte) {
	if d.slots == nil {
		d.grow()
	}
	if len(d.offsets) == 0 {
		d.offsets = append(d.offsets, 0)
	}
	for i := range ids {
		value := data[offsets[i]:offsets[i+1]]
		key := keyOf(value)
		slot := home(key, d.shift)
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
func home(key int64, shift uint) int {
	return int(uint64(key^key>>29) * 0x9e3779b97f4a7c15 >> (shift & 63))
}

func (d *Dictionary) add(slot int, key int64) int32 {
	d.keys = append(d.keys, key)
	d.slots[slot] = int32(len(d.keys))
	// Small tables stay emptier: a collision costs a mispredicted branch, and their memory is nothing.
	if n := len(d.keys); 2*n > len(d.slots) || len(d.slots) < 1<<12 && 8*n > len(d.slots) {
		d.grow()
	}
	return int32(len(d.keys))
}

func (d *Dictionary) grow() {
	d.slots = make([]int32, max(64, 2*len(d.slots)))
	d.shift = uint(bits.LeadingZeros64(uint64(len(d.slots) - 1)))
	for i, key := range d.keys {
		slot := home(key, d.shift)
		for d.slots[slot] != 0 {
			slot = (slot + 1) & (len(d.slots) - 1)
		}
		d.slots[slot] = int32(i + 1)
	}
}
