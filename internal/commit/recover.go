package commit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"path"
	"slices"
	"strings"

	"ladle/internal/store"
)

// Recover settles any commit that was cut short, and removes what dead runs
// staged. It leaves live runs alone, and writes nothing if there are no others.
func (t Target) Recover(ctx context.Context) error {
	all, err := t.workspaces(ctx)
	if err != nil {
		return err
	}
	for _, w := range all {
		if open, err := t.open(ctx, w); err != nil {
			return err
		} else if open {
			lease, err := t.lease(ctx)
			if err != nil {
				return err
			}
			release(ctx, lease)
		}
		if dead, err := t.FS.TryLock(ctx, w.lock()); err == nil {
			t.clearAway(ctx, w)
			release(ctx, dead)
		}
	}
	return nil
}

// clearAway removes a dead run's leavings. What cannot be removed, such as
// another user's files, is hidden and harmless.
func (t Target) clearAway(ctx context.Context, w workspace) {
	if lease, err := t.FS.TryLock(ctx, path.Join(t.Dir, leaseName)); err == nil {
		release(ctx, lease)
	}
	if _, beside := t.workspacePrefixes(); t.Ledger == nil && strings.HasPrefix(string(w), beside) {
		_ = t.FS.Remove(ctx, t.Dir) // it may have been made for the lease, and goes only if it is empty
	}
	_ = t.discard(ctx, w, nil)
}

// settleAll needs the lease. Commits hold that throughout, so any record it finds is abandoned.
func (t Target) settleAll(ctx context.Context) error {
	all, err := t.workspaces(ctx)
	if err != nil {
		return err
	}
	for _, w := range all {
		if err := t.settle(context.WithoutCancel(ctx), w); err != nil {
			return fmt.Errorf("recovering from an interrupted commit in %s: %w", t.Dir, err)
		}
	}
	return nil
}

// settle completes or undoes w's commit, if it has one.
func (t Target) settle(ctx context.Context, w workspace) error {
	rec, err := t.readRecord(ctx, w.intent())
	if errors.Is(err, fs.ErrNotExist) {
		rec, err = t.readRecord(ctx, w.committed())
	}
	if err != nil {
		return unlessGone(err)
	}
	committed, err := t.decide(ctx, w, rec)
	if committed && err == nil {
		err = t.deleteOld(ctx, rec)
	} else if err == nil {
		slog.Info("Undid an interrupted commit in " + t.Dir + ".")
	}
	if err != nil {
		return err
	}
	return t.retire(ctx, w)
}

// decide undoes a commit unless it passed its point of no return.
func (t Target) decide(ctx context.Context, w workspace, rec *record) (committed bool, err error) {
	switch {
	case rec.Memo == nil:
		committed, err = t.exists(ctx, w.committed())
	case t.Ledger == nil:
		err = errors.New("it was loading a Hive table that lies here; run ladle recover on that table first")
	default:
		committed, err = t.Ledger.Recorded(ctx, w.id(), rec.Memo)
	}
	if errors.Is(err, ErrUntraceable) {
		return true, t.disown(ctx, rec.Folders[0])
	} else if committed || err != nil {
		return committed && err == nil, err
	}
	return false, t.undo(ctx, w, rec)
}

// disown removes a commit's markers, so that none vouches for rows that may be absent.
func (t Target) disown(ctx context.Context, root folder) error {
	for _, m := range root.Moves {
		if m.Kind == moveIn && store.Hidden(m.To) {
			if err := unlessGone(t.FS.Remove(ctx, path.Join(t.Dir, m.To))); err != nil {
				return err
			}
		}
	}
	return nil
}

// undo can itself be cut short and repeated.
func (t Target) undo(ctx context.Context, w workspace, rec *record) error {
	others := rec.Folders[1:]
	if err := each(len(others), func(i int) error { return t.takeBack(ctx, w, others[i]) }); err != nil {
		return err
	}
	t.removeMade(ctx, others)
	if err := t.takeBack(ctx, w, rec.Folders[0]); err != nil || rec.Memo == nil {
		return err
	}
	totals, present := make([]Totals, len(rec.Folders)), Survey{}
	err := each(len(totals), func(i int) error {
		entries, _, err := t.list(ctx, t.pathOf(rec.Folders[i]))
		totals[i] = Sum(entries)
		return err
	})
	if err != nil {
		return err
	}
	for i, f := range rec.Folders {
		present[t.pathOf(f)] = totals[i]
	}
	return t.Ledger.Restore(ctx, w.id(), rec.Memo, present)
}

// removeMade removes the directories that a commit made, and their parents in the target, as far as they are empty.
func (t Target) removeMade(ctx context.Context, folders []folder) {
	var made []string
	for _, f := range folders {
		for dir := f.Dir; f.New && dir != "."; dir = path.Dir(dir) {
			if made = append(made, dir); path.IsAbs(dir) {
				break
			}
		}
	}
	for _, dir := range slices.Backward(slices.Compact(slices.Sorted(slices.Values(made)))) {
		_ = t.FS.Remove(ctx, t.pathOf(folder{Dir: dir}))
	}
}

// takeBack reverses the moves that were made, last first.
func (t Target) takeBack(ctx context.Context, w workspace, f folder) error {
	made, err := t.movesMade(ctx, w, f)
	if err != nil {
		return err
	}
	stale, err := t.replacedSince(ctx, f, made)
	if err != nil {
		return err
	}
	for _, m := range slices.Backward(made) {
		if stale && m.Kind == moveOut {
			continue
		}
		if from, to := m.paths(t.pathOf(f), w); t.uploads() {
			err = t.FS.Remove(ctx, to)
		} else {
			err = t.FS.Rename(ctx, to, from)
		}
		if unlessGone(err) != nil {
			return err
		}
	}
	return nil
}

// replacedSince reports whether another program has taken the first new file away,
// as Hive's own overwrite does. The old files must not come back beside that one's.
func (t Target) replacedSince(ctx context.Context, f folder, made []move) (bool, error) {
	var name string
	for _, m := range made {
		if name == "" && m.Kind == moveIn && !store.Hidden(m.To) || m.Kind == moveWithin && m.From == name {
			name = m.To
		}
	}
	if name == "" || t.uploads() {
		return false, nil
	}
	exists, err := t.exists(ctx, path.Join(t.pathOf(f), name))
	return !exists, err
}

// movesMade looks only at names that are the run's own, since an old file and a
// new one may share theirs. On a store.Uploader they never do.
func (t Target) movesMade(ctx context.Context, w workspace, f folder) ([]move, error) {
	if t.uploads() {
		return f.Moves, nil
	}
	for i, m := range f.Moves {
		own, to := m.paths(t.pathOf(f), w)
		if m.Kind == moveOut {
			own = to
		}
		exists, err := t.exists(ctx, own)
		if err != nil || exists != (m.Kind == moveOut) {
			return f.Moves[:i], err
		}
	}
	return f.Moves, nil
}
