package commit

import (
	"context"
	"errors"

	"ladle/internal/store"
)

// ID names the run among those of its target.
func (r *Run) ID() string { return r.work().id() }

// Dead reports whether the run of that id has ended for certain.
func (t Target) Dead(ctx context.Context, id string) (bool, error) {
	inside, beside := t.workspacePrefixes()
	for _, w := range []workspace{workspace(inside + id), workspace(beside + id)} {
		if there, err := t.exists(ctx, w.lock()); err != nil {
			return false, err
		} else if !there {
			continue
		}
		lock, err := t.FS.TryLock(ctx, w.lock())
		if errors.Is(err, store.ErrLocked) {
			return false, nil
		} else if err != nil {
			return false, err
		}
		release(ctx, lock)
	}
	return true, nil
}
