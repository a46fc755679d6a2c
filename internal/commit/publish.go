package commit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"path"

	"ladle/internal/store"
)

// Commit makes the changes. If it fails, or ctx ends first, the target is as it
// was, unless the error says that the next run will settle it.
func (r *Run) Commit(ctx context.Context, changes Changes) (err error) {
	if err := errors.Join(context.Cause(ctx), r.alive.Check(ctx)); err != nil {
		return err
	}
	defer r.letGo(ctx)
	done, err := r.publishWhole(context.WithoutCancel(ctx), changes)
	if !done && err == nil {
		err = r.publishByRecord(ctx, changes)
	}
	if err == nil {
		r.published = map[string]bool{}
		for _, change := range changes {
			for _, p := range change.Parts {
				r.published[p.Staged] = true
			}
		}
	}
	return err
}

// publishWhole makes a new plain directory in one rename, which needs no record.
func (r *Run) publishWhole(ctx context.Context, changes Changes) (done bool, err error) {
	t, change := r.target, changes.In(r.target.Dir)
	if t.Ledger != nil || t.uploads() || r.lease != nil || len(changes) > 1 || len(change.Remove) > 0 {
		return false, nil
	}
	var occupied error
	if change.Mode == Create {
		occupied = fmt.Errorf("%s %w", t.Dir, ErrOccupied)
	}
	if exists, err := t.exists(ctx, t.Dir); err != nil {
		return false, err
	} else if exists {
		return false, occupied
	}
	whole := path.Join(r.Work, "whole")
	d := draft{folder: folder{Dir: whole}, run: r, change: *change}
	if err := d.workOut(ctx, true); err != nil {
		return false, err
	}
	if err := t.apply(ctx, r.work(), d.folder); err != nil {
		return false, err
	}
	switch err = t.FS.Rename(ctx, whole, t.Dir); {
	case err == nil:
		return true, nil
	case errors.Is(err, fs.ErrExist):
		return false, errors.Join(occupied, t.takeBack(ctx, r.work(), d.folder))
	}
	if unmoved, statErr := t.exists(ctx, whole); statErr == nil && !unmoved && !errors.Is(err, fs.ErrNotExist) {
		return true, nil // only the reply was lost
	}
	return false, err
}

// publishByRecord takes the commit back if it does not get through. A signal is
// noticed only between steps, so that none is left with an unknown outcome.
func (r *Run) publishByRecord(signal context.Context, changes Changes) error {
	t, w, ctx := r.target, r.work(), context.WithoutCancel(signal)
	if err := r.Hold(signal); err != nil {
		return err
	}
	rec, published, err := r.intend(signal, changes)
	if err != nil {
		return err
	}
	if err = r.lease.Check(ctx); err == nil {
		slog.Debug("Committing to " + t.Dir + ".")
		err = t.writeRecord(ctx, w, rec)
	}
	if err != nil {
		return errors.Join(err, t.retire(ctx, w))
	}
	err = r.move(signal, rec)
	if lost := r.lease.Check(ctx); lost != nil {
		// Its new holder may be settling this record right now.
		return unsettled(errors.Join(err, lost))
	}
	if err == nil {
		err = context.Cause(signal)
	}
	if err == nil {
		err = r.passPointOfNoReturn(ctx, rec, published)
	}
	if err != nil {
		if committed, settleErr := t.decide(ctx, w, rec); settleErr != nil {
			return unsettled(fmt.Errorf("%w; then %w", err, settleErr))
		} else if !committed {
			_ = t.retire(ctx, w) // if this fails, the next run finds nothing left to undo
			return err
		}
	}
	slog.Debug("Committed; tidying up.")
	if err := t.deleteOld(ctx, rec); err != nil && t.deleteOld(ctx, rec) != nil {
		return fmt.Errorf("the new files are committed, but old ones still show beside them: %w; the next run on this target, or ladle recover, will remove those", err)
	}
	if t.Ledger != nil {
		t.Ledger.Announce(ctx, published)
	}
	_ = t.retire(ctx, w) // if this fails, the next run finds it committed
	return nil
}

func unsettled(err error) error {
	return fmt.Errorf("%w; the commit is unfinished, and the next run on this target, or ladle recover, will complete or undo it", err)
}

func (r *Run) move(signal context.Context, rec *record) error {
	t, ctx := r.target, context.WithoutCancel(signal)
	if t.Ledger != nil {
		if err := t.Ledger.Withdraw(ctx); err != nil {
			return err
		}
	}
	if err := t.apply(ctx, r.work(), rec.Folders[0]); err != nil {
		return err
	}
	return each(len(rec.Folders)-1, func(i int) error {
		if err := context.Cause(signal); err != nil {
			return err
		}
		return t.apply(ctx, r.work(), rec.Folders[i+1])
	})
}

func (t Target) apply(ctx context.Context, w workspace, f folder) (err error) {
	dir := t.pathOf(f)
	if f.New {
		if err := t.FS.MkdirAll(ctx, dir); err != nil {
			return err
		}
	}
	for _, m := range f.Moves {
		from, to := m.paths(dir, w)
		if slog.Debug("Moving " + from + " to " + to + "."); m.ticket != "" {
			err = t.FS.(store.Uploader).Complete(ctx, to, m.ticket)
		} else {
			err = t.FS.Rename(ctx, from, to)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *Run) passPointOfNoReturn(ctx context.Context, rec *record, published Survey) error {
	t, w := r.target, r.work()
	slog.Debug("Passing the point of no return.")
	if t.Ledger == nil {
		return t.FS.Rename(ctx, w.intent(), w.committed())
	}
	err := t.Ledger.Record(ctx, w.id(), published)
	if err != nil {
		// A request whose reply was lost may still be on its way. Undoing the files
		// now could leave it vouching for rows that are gone, so press on instead.
		if done, _ := t.Ledger.Recorded(ctx, w.id(), rec.Memo); done || t.Ledger.Record(ctx, w.id(), published) == nil {
			return nil
		}
	}
	return err
}

func (t Target) deleteOld(ctx context.Context, rec *record) error {
	var old []string
	for _, f := range rec.Folders {
		for _, name := range f.Delete {
			old = append(old, path.Join(t.pathOf(f), name))
		}
	}
	return each(len(old), func(i int) error { return unlessGone(t.FS.Remove(ctx, old[i])) })
}

// retire ends a record's hold on its workspace. A store.Uploader may show it under
// both names for a moment, and then the later counts.
func (t Target) retire(ctx context.Context, w workspace) error {
	if err := unlessGone(t.FS.Remove(ctx, w.intent())); err != nil {
		return err
	}
	return unlessGone(t.FS.Remove(ctx, w.committed()))
}
