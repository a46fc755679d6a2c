package spill

import (
	"container/heap"
	"errors"
	"io"
	"slices"

	"ladle/internal/batch"
)

// Read yields the rows of a slot. It may be called again for the same slot.
func (s *Sorter) Read(slot int) batch.Reader {
	s.mu.Lock()
	defer s.mu.Unlock()
	runs := slices.Clone(s.runs[slot])
	if s.order == nil || len(runs) < 2 {
		return &chain{runs: runs}
	}
	return &merge{sorter: s, unopened: runs}
}

// A chain reads runs one after another.
type chain struct {
	blockReader
	runs []run
}

func (c *chain) Read(b *batch.Batch) error {
	for ; len(c.runs) > 0; c.runs = c.runs[1:] {
		if err := c.read(&c.runs[0], b); !errors.Is(err, io.EOF) {
			return err
		}
	}
	return io.EOF
}

func (*chain) Close() error { return nil }

// A merge reads sorted runs side by side. It is a heap of their next rows.
type merge struct {
	blockReader
	sorter   *Sorter
	unopened []run
	heads    []*head
}

type head struct {
	rest  run
	block *batch.Batch
	row   int
}

func (m *merge) Len() int      { return len(m.heads) }
func (m *merge) Swap(i, j int) { m.heads[i], m.heads[j] = m.heads[j], m.heads[i] }
func (m *merge) Push(h any)    { m.heads = append(m.heads, h.(*head)) }

func (m *merge) Pop() any {
	m.heads = m.heads[:len(m.heads)-1]
	return nil
}

func (m *merge) Less(i, j int) bool {
	a, b := m.heads[i], m.heads[j]
	return m.sorter.compare(a.block, a.row, b.block, b.row) < 0
}

func (m *merge) Read(b *batch.Batch) error {
	for ; len(m.unopened) > 0; m.unopened = m.unopened[1:] {
		h := &head{rest: m.unopened[0], block: batch.New(m.sorter.schema)}
		if err := m.read(&h.rest, h.block); err != nil {
			return err
		}
		heap.Push(m, h)
	}
	const sizeEvery = 16 // rows; measuring costs as much as copying one
	for b.Reset(); len(m.heads) > 0 && b.Rows < batch.MaxRows && (b.Rows%sizeEvery != 1 || b.Size() < batch.MaxBytes); b.Rows++ {
		h := m.heads[0]
		for c, v := range b.Columns {
			v.AppendRow(h.block.Columns[c], h.row)
		}
		var err error
		if h.row++; h.row == h.block.Rows {
			h.row, err = 0, m.read(&h.rest, h.block)
		}
		switch {
		case err == nil:
			heap.Fix(m, 0)
		case errors.Is(err, io.EOF):
			heap.Pop(m)
		default:
			return err
		}
	}
	if b.Rows == 0 {
		return io.EOF
	}
	return nil
}

func (*merge) Close() error { return nil }
