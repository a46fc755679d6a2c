package ingest

import (
	"context"
	"slices"

	"ladle/internal/batch"
	"ladle/internal/bucket"
	"ladle/internal/dataset"
	"ladle/internal/spill"
)

// All of a task's workers share these, so that its memory grows with neither -m nor the partitions.
const (
	openFiles = 8
	pileBytes = 128 << 20
	leastPile = 8 << 20
)

// A router sends one worker's rows to their slots: straight into a file for the
// first few partitions that it meets, and into a pile for the rest and for buckets.
type router struct {
	*move
	into   dataset.Intake
	finder *finder
	hasher *bucket.Hasher // nil if the table has no buckets

	open  []*series
	slots []int // of the open series
	pile  *spill.Pile

	rowSlots      []int
	buckets, rows []int32
	gathered      *batch.Batch
}

func newRouter(m *move, into dataset.Intake) (_ *router, err error) {
	d := &m.Destination
	r := &router{move: m, into: into, finder: newFinder(m), pile: m.sorter.NewPile(max(pileBytes/m.task.workers, leastPile))}
	if d.Buckets != nil {
		r.hasher, err = bucket.New(d.Schema, d.Buckets.Columns, d.Buckets.Version, d.Buckets.Count)
	}
	return r, err
}

// write takes rows with all of the destination's Columns.
func (r *router) write(ctx context.Context, b *batch.Batch) (err error) {
	if r.rowSlots, err = r.finder.find(ctx, b, r.rowSlots); err != nil {
		return err
	}
	data := &batch.Batch{Rows: b.Rows, Columns: b.Columns[:len(r.Destination.Schema)]}
	if r.hasher != nil {
		r.buckets = r.hasher.Assign(data, r.buckets)
		for row, partition := range r.rowSlots {
			r.rowSlots[row] = r.slot(partition, int(r.buckets[row]))
		}
	} else if err := r.writeToOpen(ctx, data); err != nil {
		return err
	}
	return r.pile.Add(data, r.choose(func(slot int) bool { return slot != written }), r.rowSlots)
}

// written stands for the slot of a row that is in its file.
const written = -1

func (r *router) writeToOpen(ctx context.Context, b *batch.Batch) error {
	for row := 0; row < len(r.rowSlots) && len(r.open) < max(openFiles/r.task.workers, 1); row++ {
		if slot := r.rowSlots[row]; !slices.Contains(r.slots, slot) {
			r.open, r.slots = append(r.open, r.newSeries(slot, r.into)), append(r.slots, slot)
		}
	}
	for i, file := range r.open {
		rows, some := r.choose(func(slot int) bool { return slot == r.slots[i] }), b
		if len(rows) == 0 {
			continue
		} else if len(rows) < b.Rows {
			if r.gathered == nil {
				r.gathered = batch.New(r.Destination.Schema)
			}
			r.gathered.Reset()
			r.gathered.Gather(b, rows)
			some = r.gathered
		}
		if err := file.write(ctx, some); err != nil {
			return err
		}
		for _, row := range rows {
			r.rowSlots[row] = written
		}
	}
	return nil
}

func (r *router) choose(wanted func(slot int) bool) []int32 {
	r.rows = r.rows[:0]
	for row, slot := range r.rowSlots {
		if wanted(slot) {
			r.rows = append(r.rows, int32(row))
		}
	}
	return r.rows
}

// nearlyFull says that the only file had better end with this chunk, so that a later fault need not redo it.
func (r *router) nearlyFull() bool {
	_, only := r.Destination.OnlyPartition()
	return only && len(r.open) == 1 && r.open[0].filledTo(0.9)
}

func (r *router) close() error {
	for _, file := range r.open {
		if err := file.close(); err != nil {
			return err
		}
	}
	return r.pile.Keep()
}

// abandon frees whatever close has not.
func (r *router) abandon() {
	for _, file := range r.open {
		file.abandon()
	}
	r.pile.Drop()
}
