package acid

import (
	"iter"
	"maps"
	"math/bits"
	"slices"
)

const blockRows = 512

// A block has a bit for each of blockRows consecutive ids.
type block [blockRows / 64]uint64

func (b *block) add(id RowID)      { b[id.Row&(blockRows-1)>>6] |= 1 << (id.Row & 63) }
func (b *block) has(id RowID) bool { return b[id.Row&(blockRows-1)>>6]>>(id.Row&63)&1 != 0 }

// block is the first id of the block that id is in.
func (id RowID) block() RowID {
	id.Row &^= blockRows - 1
	return id
}

// An IDSet holds row ids of one partition, in under three bits for each row that the
// partition has. The zero value is empty. It is not safe for concurrent writes.
type IDSet struct {
	blocks map[RowID]*block
}

// Add is fastest for ids in order.
func (s *IDSet) Add(ids ...RowID) {
	if s.blocks == nil {
		s.blocks = map[RowID]*block{}
	}
	c := cursor{set: s}
	for _, id := range ids {
		if c.find(id) == nil {
			c.block = new(block)
			s.blocks[c.key] = c.block
		}
		c.block.add(id)
	}
}

// Len counts the ids.
func (s *IDSet) Len() (n int64) {
	for _, b := range s.blocks {
		for _, word := range b {
			n += int64(bits.OnesCount64(word))
		}
	}
	return n
}

// All yields the ids in order.
func (s *IDSet) All() iter.Seq[RowID] {
	return func(yield func(RowID) bool) {
		for _, key := range slices.SortedFunc(maps.Keys(s.blocks), RowID.Compare) {
			for i, word := range s.blocks[key] {
				for ; word != 0; word &= word - 1 {
					if !yield(RowID{key.Write, key.Bucket, key.Row + int64(64*i+bits.TrailingZeros64(word))}) {
						return
					}
				}
			}
		}
	}
}

// A cursor spares a run of neighbouring ids all but one look-up.
type cursor struct {
	set    *IDSet
	key    RowID
	block  *block
	placed bool
}

// find returns the block of id, or nil.
func (c *cursor) find(id RowID) *block {
	if key := id.block(); key != c.key || !c.placed {
		c.key, c.block, c.placed = key, c.set.blocks[key], true
	}
	return c.block
}

func (c *cursor) has(id RowID) bool {
	b := c.find(id)
	return b != nil && b.has(id)
}
