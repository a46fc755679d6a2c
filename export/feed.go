package export

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"ladle/internal/batch"
	"ladle/internal/dataset"
	"ladle/typemap"
)

// lookahead is how many batches a worker may decode before the database has taken them.
const lookahead = 4

// A lane holds the free buffers of one worker.
type lane chan *batch.Batch

// A piece is a decoded batch on its way to the database.
type piece struct {
	*batch.Batch
	at   position
	home lane
}

// A feed decodes the parts of all files in parallel, and yields their rows as one
// stream. It always takes from the earliest part that has rows ready, so they keep
// their order, which indexes favour, unless the database would have to wait for that.
type feed struct {
	*Job
	ready   chan piece // closed once every worker has ended
	result  error      // of the workers, set before that
	stop    context.CancelFunc
	waiting []piece
	ledger  ledger
	failure error // that Read has returned
}

func (j *Job) startFeed(ctx context.Context) *feed {
	f := &feed{Job: j, ready: make(chan piece, j.Workers*lookahead)}
	ctx, f.stop = context.WithCancel(ctx)
	lanes := make(chan lane, j.Workers)
	for range j.Workers {
		l := make(lane, lookahead)
		for range lookahead {
			l <- batch.New(j.Plan.Load)
		}
		lanes <- l
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		for at := range j.Plan.Source.Files() {
			if err := f.startFile(ctx, group, at, lanes); err != nil {
				return err
			}
		}
		return nil
	})
	go func() {
		f.result = group.Wait()
		close(f.ready)
	}()
	return f
}

// startFile gives each part of a file to the next free worker. The last to finish closes the file.
func (f *feed) startFile(ctx context.Context, group *errgroup.Group, at dataset.Place, lanes chan lane) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	rows, err := f.Plan.Source.Open(ctx, f.stores, at, f.Plan.Read)
	if err != nil {
		return err
	}
	f.meter.begin(rows)
	var users atomic.Int64
	release := func() {
		if users.Add(-1) == 0 {
			f.meter.end(rows)
			_ = rows.Close() // it was only read
		}
	}
	users.Add(1)
	defer release()
	for part := range rows.Parts() {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case l := <-lanes:
			users.Add(1)
			group.Go(func() error {
				defer func() { f.meter.endPart(rows); release(); lanes <- l }()
				return f.decode(ctx, rows, position{file: at, part: part}, l)
			})
		}
	}
	return nil
}

func (f *feed) decode(ctx context.Context, rows *dataset.Rows, at position, l lane) error {
	converters, err := f.Plan.converters(rows.Schema)
	if err != nil {
		return fmt.Errorf("%s: %w", rows.Name(), err)
	}
	return rows.Read(ctx, at.part, func(b *batch.Batch) error {
		var out *batch.Batch
		select {
		case out = <-l:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		for c, converter := range converters {
			v, err := converter.Convert(b.Columns[c])
			if bad, ok := errors.AsType[*batch.ValueError](err); ok {
				return &batch.ValueError{Column: c, Row: bad.Row, Err: typemap.ExplainLoad(bad.Err, f.Plan.Load[c].Name, rows.Schema[c].Type)}
			}
			out.Columns[c].Set(v)
		}
		out.Rows = b.Rows
		f.ready <- piece{out, at, l} // it has room for every buffer
		at.row += int64(b.Rows)
		return nil
	})
}

// Read implements batch.Reader.
func (f *feed) Read(b *batch.Batch) error {
	for len(f.waiting) == 0 || len(f.ready) > 0 {
		p, more := <-f.ready
		if !more {
			f.failure = f.result
			return cmp.Or(f.failure, io.EOF)
		}
		f.waiting = append(f.waiting, p)
	}
	next := slices.MinFunc(f.waiting, func(a, b piece) int { return a.at.compare(b.at) })
	f.waiting = slices.DeleteFunc(f.waiting, func(p piece) bool { return p == next })
	b.Swap(next.Batch)
	next.home <- next.Batch
	f.ledger.add(next.at, b.Rows)
	f.meter.rows.Add(int64(b.Rows))
	return nil
}

// Close stops the workers, and waits for them.
func (f *feed) Close() error {
	f.stop()
	for range f.ready {
	}
	return nil
}
