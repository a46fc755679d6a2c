package commit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"ladle/internal/store"
)

// ErrOccupied means that a plain directory to be created is already there.
var ErrOccupied = errors.New("already exists")

// Commit publishes the staged files. If it fails, or ctx ends first, the target
// is as it was, unless the error says that the next run will settle it.
func (r *Run) Commit(ctx context.Context, mode Mode) error {
	t := r.target
	if err := errors.Join(context.Cause(ctx), r.alive.Check(ctx)); err != nil {
		return err
	}
	existed, err := t.exists(ctx, t.Dir)
	if err != nil {
		return err
	}
	if t.Ledger == nil && (!existed || mode == Create) {
		if err := r.publishWhole(context.WithoutCancel(ctx)); mode == Create || !errors.Is(err, ErrOccupied) {
			return err
		}
	}
	err = t.withLease(ctx, func(lease store.Lock) error {
		if err := t.settleAll(ctx); err != nil {
			return err
		}
		rec, err := r.intend(ctx, mode)
		if err != nil {
			return err
		}
		return r.publish(ctx, rec, lease)
	})
	if err != nil && !existed {
		_ = t.FS.Remove(context.WithoutCancel(ctx), t.Dir) // only if it is still empty
	}
	return err
}

// publishWhole makes a new plain directory in one rename, which needs no record.
func (r *Run) publishWhole(ctx context.Context) error {
	t := r.target
	if exists, err := t.exists(ctx, t.Dir); err != nil {
		return err
	} else if exists {
		return fmt.Errorf("%s %w", t.Dir, ErrOccupied)
	}
	err := t.FS.Rename(ctx, r.work.staged(), t.Dir)
	if err == nil {
		return nil
	}
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s %w", t.Dir, ErrOccupied)
	}
	if unmoved, statErr := t.exists(ctx, r.work.staged()); statErr == nil && !unmoved && !errors.Is(err, fs.ErrNotExist) {
		return nil // only the reply was lost
	}
	return err
}

// intend works out the commit, and changes nothing that a reader sees.
func (r *Run) intend(ctx context.Context, mode Mode) (*record, error) {
	t := r.target
	staged, err := t.FS.List(ctx, r.work.staged())
	if err != nil {
		return nil, err
	}
	present, _, err := t.List(ctx)
	if err != nil {
		return nil, err
	}
	rec := &record{Version: recordVersion, Moves: appendMoves(staged, present)}
	if t.Ledger != nil {
		if rec.Memo, err = t.Ledger.Prepare(ctx, Sum(present)); err != nil {
			return nil, err
		}
		present = tableData(present, staged)
	}
	if mode == Overwrite {
		rec.Moves = overwriteMoves(staged, present, r.work.id())
		return rec, t.FS.MkdirAll(ctx, r.work.trash())
	}
	return rec, nil
}

// publish carries out rec, and takes it back if it does not get through. A signal
// is noticed only between steps, so that none is left with an unknown outcome.
func (r *Run) publish(signal context.Context, rec *record, lease store.Lock) error {
	t, ctx := r.target, context.WithoutCancel(signal)
	if err := t.writeRecord(ctx, r.work, rec); err != nil {
		return err
	}
	err := r.move(ctx, rec)
	if lost := lease.Check(ctx); lost != nil {
		// Its new holder may be settling this record right now.
		return unsettled(errors.Join(err, lost))
	}
	if err == nil {
		err = context.Cause(signal)
	}
	if err == nil {
		if err = r.passPointOfNoReturn(ctx, rec); err == nil {
			return nil
		}
	}
	committed, settleErr := t.settle(ctx, r.work)
	switch {
	case committed:
		return nil
	case settleErr != nil:
		return unsettled(fmt.Errorf("%w; then %w", err, settleErr))
	}
	return err
}

func unsettled(err error) error {
	return fmt.Errorf("%w; the commit is unfinished, and the next run on this target will complete or undo it", err)
}

func (r *Run) move(ctx context.Context, rec *record) error {
	t := r.target
	if t.Ledger != nil {
		if err := t.Ledger.Withdraw(ctx); err != nil {
			return err
		}
	}
	for _, m := range rec.Moves {
		from, to := m.paths(t.Dir, r.work)
		if err := t.FS.Rename(ctx, from, to); err != nil {
			return err
		}
	}
	return nil
}

func (r *Run) passPointOfNoReturn(ctx context.Context, rec *record) error {
	t := r.target
	if t.Ledger == nil {
		return t.retire(ctx, r.work)
	}
	published, _, err := t.List(ctx)
	if err != nil {
		return err
	}
	if err := t.Ledger.Record(ctx, r.work.id(), Sum(published)); err != nil {
		// A request whose reply was lost may still be on its way. Undoing the files
		// now could leave it vouching for rows that are gone, so press on instead.
		if done, _ := t.Ledger.Recorded(ctx, r.work.id(), rec.Memo); !done && t.Ledger.Record(ctx, r.work.id(), Sum(published)) != nil {
			return err
		}
	}
	_ = t.retire(ctx, r.work) // if this fails, the next run finds it recorded
	return nil
}
