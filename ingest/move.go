package ingest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"

	"ladle/internal/batch"
	"ladle/internal/db"
	"ladle/internal/spill"
	"ladle/internal/store"
)

// A move carries a task's share of one order into staged files. Its workers first
// read the chunks, and then write out the rows that they had to set aside.
type move struct {
	*Order
	task  *Task
	fs    store.FS
	meter *meter

	chunks []db.Chunk
	taken  atomic.Int64

	filled   filled
	sorter   *spill.Sorter
	spilled  func() []int // slots, once reading is over
	drained  atomic.Int64
	reportMu sync.Mutex
	report   Report
}

func newMove(t *Task, o *Order, fs store.FS, meter *meter) *move {
	m := &move{Order: o, task: t, fs: fs, meter: meter, report: newReport(), filled: filled{order: o}}
	var order []spill.Order
	if o.Destination.Buckets != nil {
		order = o.Destination.Buckets.Order
	}
	m.sorter = spill.New(o.Destination.Schema, order)
	m.spilled = sync.OnceValue(m.slotsToDrain)
	return m
}

func (m *move) nextChunk() (db.Chunk, bool) { return take(m.chunks, &m.taken) }

func take[T any](items []T, taken *atomic.Int64) (item T, ok bool) {
	if i := taken.Add(1) - 1; i < int64(len(items)) {
		return items[i], true
	}
	return item, false
}

func (m *move) keep(r Report) {
	m.reportMu.Lock()
	defer m.reportMu.Unlock()
	m.report.add(r)
}

// maxTries rides out the loss of a reader and of a DataNode or two, but not a fault that stays.
const maxTries = 4

// persist repeats an attempt that leaves nothing behind, if only its connection or its file was lost.
func (m *move) persist(ctx context.Context, attempt func() error) error {
	for tries := 1; ; tries++ {
		err := attempt()
		if tries == maxTries || ctx.Err() != nil || !errors.Is(err, db.ErrReaderLost) && !errors.Is(err, store.ErrWriteLost) {
			return err
		}
		slog.Warn(fmt.Sprintf("Redoing an unfinished file: %v", err))
	}
}

// read takes chunks until none is left.
func (m *move) read(ctx context.Context) error {
	first, ok := m.nextChunk()
	if !ok {
		return nil
	}
	w, err := newWorker(m, first)
	if err != nil {
		return err
	}
	return m.persist(ctx, func() error { return w.run(ctx) })
}

// slotsToDrain includes empty buckets, since Hive finds a bucket by counting files.
func (m *move) slotsToDrain() []int {
	if !m.Destination.WantsEmptyBuckets() {
		return m.sorter.Slots()
	}
	slots := make([]int, len(m.filled.all)*m.Destination.Buckets.Count)
	for i := range slots {
		slots[i] = i
	}
	return slots
}

// drain writes slots that were set aside until none is left.
func (m *move) drain(ctx context.Context) error {
	var b *batch.Batch
	for slot, ok := take(m.spilled(), &m.drained); ok; slot, ok = take(m.spilled(), &m.drained) {
		if b == nil {
			b = batch.New(m.Destination.Schema)
		}
		if err := m.persist(ctx, func() error { return m.drainSlot(ctx, slot, b) }); err != nil {
			return err
		}
	}
	return nil
}

func (m *move) drainSlot(ctx context.Context, slot int, b *batch.Batch) error {
	report, rows := newReport(), m.sorter.Read(slot)
	file := m.newSeries(slot, report.Intake)
	defer file.abandon()
	if err := file.open(ctx); err != nil {
		return err
	}
	for ctx.Err() == nil {
		if err := rows.Read(b); errors.Is(err, io.EOF) {
			if err = file.close(); err == nil {
				m.keep(report)
			}
			return err
		} else if err != nil {
			return fmt.Errorf("reading rows back from local disk: %w", err)
		}
		if err := file.write(ctx, b); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}
