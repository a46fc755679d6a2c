package ingest

import (
	"context"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"ladle/internal/batch"
	"ladle/internal/dataset"
	"ladle/internal/db"
)

// A Task is one process's share of the work. A local run is a single task.
type Task struct {
	work         *Work
	index, count int
	meters       []meter // by order

	snapshot db.Snapshot
	workers  int
	limiter  *rate.Limiter // nil for no limit
}

// Task returns share index of count: every count-th chunk.
func (w *Work) Task(index, count int) *Task {
	return &Task{work: w, index: index, count: count, meters: make([]meter, len(w.Orders))}
}

// Progress may be called while the task runs.
func (t *Task) Progress() (total Counts) {
	for i := range t.meters {
		total.Add(t.meters[i].counts())
	}
	return total
}

// Run stages the task's rows, with a worker for each reader of the snapshot.
func (t *Task) Run(ctx context.Context, snapshot db.Snapshot, stores dataset.Stores) (Result, error) {
	t.snapshot = snapshot
	t.workers, _ = snapshot.Readers()
	if limit := t.work.RowsPerSecond; limit > 0 {
		t.limiter = rate.NewLimiter(rate.Limit(float64(limit)/float64(t.count)), batch.MaxRows)
		t.limiter.AllowN(time.Now(), batch.MaxRows) // no head start
	}
	moves := make([]*move, len(t.work.Orders))
	dealt := 0
	for i := range moves {
		order := &t.work.Orders[i]
		fs, err := stores.FS(ctx, order.Destination.Location)
		if err != nil {
			return nil, err
		}
		moves[i] = newMove(t, order, fs, &t.meters[i])
		defer moves[i].sorter.Close()
		for _, chunk := range order.Chunks {
			if dealt++; (dealt-1)%t.count == t.index {
				moves[i].chunks = append(moves[i].chunks, chunk)
			}
		}
	}
	// A worker that finds nothing left in its table goes on to the next.
	for _, phase := range []struct {
		workers int
		do      func(*move, context.Context) error
	}{{t.workers, (*move).read}, {min(max(t.workers, runtime.GOMAXPROCS(0)), maxDrainers), (*move).drain}} {
		group, groupCtx := errgroup.WithContext(ctx)
		for range phase.workers {
			group.Go(func() (err error) {
				for i := 0; i < len(moves) && err == nil; i++ {
					err = phase.do(moves[i], groupCtx)
				}
				return err
			})
		}
		if err := group.Wait(); ctx.Err() != nil {
			return nil, context.Cause(ctx)
		} else if err != nil {
			return nil, err
		}
	}
	result := make(Result, len(moves))
	for i, m := range moves {
		result[i] = m.report
	}
	return result, nil
}

// maxDrainers bounds the memory of the files that are written from disk at once.
const maxDrainers = 8
