package commit

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"path"
	"strings"

	"ladle/internal/store"
)

// A Run stages files for one commit.
type Run struct {
	Stage

	target    Target
	madeDir   bool // taking the lease made the target
	alive     store.Lock
	lease     store.Lock      // nil unless it is held
	published map[string]bool // staged names
}

func (r *Run) work() workspace { return workspace(r.Work) }

// Begin starts a run. Nothing of it shows before Commit.
func (t Target) Begin(ctx context.Context) (_ *Run, err error) {
	r := &Run{target: t}
	prefix, beside := t.workspacePrefixes()
	if exists, err := t.exists(ctx, t.Dir); err != nil {
		return nil, err
	} else if !exists {
		prefix = beside
		if err := t.FS.MkdirAll(ctx, path.Dir(t.Dir)); err != nil {
			return nil, err
		}
	}
	r.Work = prefix + strings.ToLower(rand.Text())
	if r.alive, err = t.lock(ctx, r.work().lock()); err != nil {
		return nil, fmt.Errorf("cannot write to %s: %w", t.Dir, err)
	}
	if err = t.FS.MkdirAll(ctx, r.work().staged()); err == nil && t.uploads() {
		all, listErr := t.workspaces(ctx)
		r.Crowded, err = len(all) > 1, errors.Join(listErr, t.FS.MkdirAll(ctx, r.work().uploads()))
	}
	if err != nil {
		r.Close(ctx)
		return nil, err
	}
	return r, nil
}

// Hold takes the lease ahead of the commit, for a run whose changes depend on the files that are there.
func (r *Run) Hold(ctx context.Context) error {
	if r.lease != nil {
		return nil
	}
	exists, err := r.target.exists(ctx, r.target.Dir)
	if err == nil {
		r.madeDir = !exists
		r.lease, err = r.target.lease(ctx)
	}
	return err
}

func (r *Run) letGo(ctx context.Context) {
	if r.lease != nil {
		release(ctx, r.lease)
		r.lease = nil
	}
}

// Close removes what is left of the run, committed or not.
func (r *Run) Close(ctx context.Context) {
	t, ctx := r.target, context.WithoutCancel(ctx)
	r.letGo(ctx)
	if r.madeDir && r.published == nil {
		_ = t.FS.Remove(ctx, t.Dir) // only if it is still empty
	}
	if err := t.discard(ctx, r.work(), r.published); err != nil {
		slog.Warn(fmt.Sprintf("The next run will remove %s, which this one could not: %v", r.Work, err))
	}
	release(ctx, r.alive)
}
