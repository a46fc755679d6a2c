// Package dictionary numbers the distinct values of a column, in the order in which they first appear.
package dictionary

import (
	"bytes"
	"math/bits"
)

// A Dictionary holds either words or strings of bytes. The zero value is empty.
type Dictionary struct {
	words []int64
	// keys, offsets and data hold the entries of a column of bytes.
	keys    []key
	offsets []int
	data    []byte
	// slots is an open-addressed table of entry numbers plus one, at most half full.
	slots []int32
	shift uint
}

// Len is the number of entries.
func (d *Dictionary) Len() int { return len(d.words) + len(d.keys) }

// Entries returns the words of a dictionary of words, or else the offsets and data of one of bytes.
func (d *Dictionary) Entries() (words []int64, offsets []int, data []byte) {
	if len(d.offsets) > 0 {
		return nil, d.offsets, d.data
	}
	return d.words, nil, nil
}

// Held is the memory that d takes.
func (d *Dictionary) Held() int {
	return 8*(cap(d.words)+cap(d.offsets)) + keySize*cap(d.keys) + cap(d.data) + 4*len(d.slots)
}

// Reset empties d and keeps its buffers.
func (d *Dictionary) Reset() {
	d.words, d.keys, d.offsets, d.data = d.words[:0], d.keys[:0], d.offsets[:0], d.data[:0]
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
			d.words = append(d.words, words[done])
			ids[done] = d.enter(slot)
		}
	}
}

// findWords stops at the first new word, and returns its slot. With no call in the loop, its state stays in registers.
func (d *Dictionary) findWords(ids []int32, words []int64) (slot, found int) {
	slots, keys, shift, ids := d.slots, d.words, d.shift, ids[:len(words)]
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
		var k key
		if n := len(value); n <= maxShortKey && cap(value) >= keySize {
			whole, mask := loadKey((*[keySize]byte)(value[:keySize])), &keyMasks[n]
			k = key{whole.a & mask.a, whole.b & mask.b, whole.c&mask.c | uint64(n)<<56}
		} else {
			k = slowKey(value)
		}
		slot := k.hash() & (len(d.slots) - 1)
		id := d.slots[slot] - 1
		for id >= 0 && (!d.keys[id].is(k) || len(value) > maxShortKey && !bytes.Equal(d.Bytes(id), value)) {
			slot = (slot + 1) & (len(d.slots) - 1)
			id = d.slots[slot] - 1
		}
		if id < 0 {
			d.keys, d.data = append(d.keys, k), append(d.data, value...)
			d.offsets = append(d.offsets, len(d.data))
			id = d.enter(slot)
		}
		ids[i] = id
	}
}

// Bytes returns one entry of a dictionary of bytes.
func (d *Dictionary) Bytes(id int32) []byte { return d.data[d.offsets[id]:d.offsets[id+1]] }

// home spreads keys by Fibonacci hashing.
func home(key int64, shift uint) int {
	return int(uint64(key^key>>29) * 0x9e3779b97f4a7c15 >> (shift & 63))
}

// enter gives slot to the entry that was just appended, and returns its number.
func (d *Dictionary) enter(slot int) int32 {
	n := d.Len()
	d.slots[slot] = int32(n)
	// Small tables stay emptier: a collision costs a mispredicted branch, and their memory is nothing.
	if 2*n > len(d.slots) || len(d.slots) < 1<<12 && 8*n > len(d.slots) || n < 64 && 32*n > len(d.slots) {
		d.grow()
	}
	return int32(n - 1)
}

func (d *Dictionary) grow() {
	d.slots = make([]int32, max(64, 2*len(d.slots)))
	d.shift = uint(bits.LeadingZeros64(uint64(len(d.slots) - 1)))
	place := func(id, slot int) {
		for slot &= len(d.slots) - 1; d.slots[slot] != 0; {
			slot = (slot + 1) & (len(d.slots) - 1)
		}
		d.slots[slot] = int32(id + 1)
	}
	for id, word := range d.words {
		place(id, home(word, d.shift))
	}
	for id, k := range d.keys {
		place(id, k.hash())
	}
}
