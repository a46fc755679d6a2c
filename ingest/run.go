package ingest

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"
)

// Run stages every plan's rows, and only then commits each in turn, so a failure
// while reading changes no target. It returns how many plans were committed.
func (j *Job) Run(ctx context.Context) (committed int, err error) {
	moves := make([]*move, len(j.Plans))
	for i, plan := range j.Plans {
		run, err := j.targets[i].Begin(ctx)
		if err != nil {
			return 0, err
		}
		defer run.Close(ctx)
		moves[i] = &move{plan: plan, snapshot: j.snapshot, run: run, meter: &j.meters[i]}
	}
	if err := j.stage(ctx, moves); err != nil {
		return 0, err
	}
	j.Close() // the source need not wait for the commits
	for i, m := range moves {
		if err := j.targets[i].Commit(ctx, m.run, m.meter.rows.Load()); err != nil {
			if i > 0 {
				err = fmt.Errorf("%w (%d of %d tables were committed before that)", err, i, len(moves))
			}
			return i, err
		}
	}
	return len(moves), nil
}

// stage shares the readers among the moves: one that finds no chunk left in its table goes on to the next.
func (j *Job) stage(ctx context.Context, moves []*move) error {
	group, groupCtx := errgroup.WithContext(ctx)
	for range j.Workers {
		group.Go(func() error {
			for _, m := range moves {
				if err := m.work(groupCtx); err != nil {
					return err
				}
			}
			return nil
		})
	}
	if err := group.Wait(); ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil {
		return err
	}
	for _, m := range moves {
		if err := m.ensureFile(ctx); err != nil {
			return err
		}
	}
	return nil
}
