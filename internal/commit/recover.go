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
		if open, err := t.exists(ctx, w.intent()); err != nil {
			return err
		} else if open {
			if err := t.withLease(ctx, func(store.Lock) error { return t.settleAll(ctx) }); err != nil {
				return err
			}
		}
		// What cannot be removed, such as another user's files, is hidden and harmless.
		if dead, err := t.FS.TryLock(ctx, w.lock()); err == nil {
			_ = t.discard(ctx, w)
			release(ctx, dead)
		}
	}
	return nil
}

// Busy reports whether any run, live or dead, has a workspace on the target.
func (t Target) Busy(ctx context.Context) (bool, error) {
	all, err := t.workspaces(ctx)
	return len(all) > 0, err
}

// workspaces finds those of every run on the target, live or dead.
func (t Target) workspaces(ctx context.Context) ([]workspace, error) {
	var found []workspace
	inside, beside := t.workspacePrefixes()
	for _, prefix := range []string{inside, beside} {
		dir := path.Dir(prefix)
		entries, err := t.FS.List(ctx, dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) && (prefix == inside || !errors.Is(err, fs.ErrPermission)) {
			return nil, err
		}
		for _, e := range entries {
			if name := path.Join(dir, e.Name); strings.HasPrefix(name, prefix) {
				found = append(found, workspace(strings.TrimSuffix(name, lockEnding)))
			}
		}
	}
	return slices.Compact(found), nil
}

// settleAll needs the lease. Commits hold that throughout, so any record it finds is abandoned.
func (t Target) settleAll(ctx context.Context) error {
	all, err := t.workspaces(ctx)
	if err != nil {
		return err
	}
	for _, w := range all {
		if open, err := t.exists(ctx, w.intent()); err != nil {
			return err
		} else if !open {
			continue
		}
		committed, err := t.settle(context.WithoutCancel(ctx), w)
		if err != nil {
			return fmt.Errorf("recovering from an interrupted commit in %s: %w", t.Dir, err)
		}
		if !committed {
			slog.Info("Undid an interrupted commit in " + t.Dir + ".")
		}
	}
	return nil
}

// settle undoes w's commit unless it passed its point of no return, and retires its record.
func (t Target) settle(ctx context.Context, w workspace) (committed bool, err error) {
	rec, err := t.readRecord(ctx, w)
	if errors.Is(err, fs.ErrNotExist) && t.Ledger == nil {
		return t.exists(ctx, w.intent()+".retired") // only the reply to retire was lost
	} else if err != nil {
		return false, err
	}
	if rec.Memo != nil {
		if t.Ledger == nil {
			return false, errors.New("it was loading a Hive table that lies here; import into that table again first")
		}
		if committed, err = t.Ledger.Recorded(ctx, w.id(), rec.Memo); err != nil {
			return false, err
		}
	}
	if !committed {
		if err := t.undo(ctx, w, rec); err != nil {
			return false, err
		}
	}
	return committed, t.retire(ctx, w)
}

// undo takes back the moves that were made, last first, so that it can itself be cut short and repeated.
func (t Target) undo(ctx context.Context, w workspace, rec *record) error {
	made, err := t.movesMade(ctx, w, rec.Moves)
	if err != nil {
		return err
	}
	for _, m := range slices.Backward(made) {
		from, to := m.paths(t.Dir, w)
		if err := t.FS.Rename(ctx, to, from); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if rec.Memo == nil {
		return nil
	}
	present, _, err := t.List(ctx)
	if err != nil {
		return err
	}
	return t.Ledger.Restore(ctx, rec.Memo, Sum(present))
}

// movesMade looks only at names that are the run's own, since an old file and a new one may share theirs.
func (t Target) movesMade(ctx context.Context, w workspace, moves []move) ([]move, error) {
	for i, m := range moves {
		own, to := m.paths(t.Dir, w)
		if m.Kind == moveOut {
			own = to
		}
		exists, err := t.exists(ctx, own)
		if err != nil || exists != (m.Kind == moveOut) {
			return moves[:i], err
		}
	}
	return moves, nil
}
