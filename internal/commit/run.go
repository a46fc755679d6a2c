package commit

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"path"
	"slices"
	"strings"
	"sync"

	"ladle/internal/store"
)

// A workspace is one run's hidden directory. It lies in the target, which needs
// no rights elsewhere and keeps renames within one quota and encryption zone, or
// beside a target that does not exist yet.
type workspace string

func (w workspace) id() string     { return string(w[strings.LastIndexByte(string(w), '-')+1:]) }
func (w workspace) lock() string   { return string(w) + lockEnding } // held while the run lives
func (w workspace) staged() string { return path.Join(string(w), "new") }
func (w workspace) trash() string  { return path.Join(string(w), "old") }
func (w workspace) intent() string { return path.Join(string(w), "intent.json") }

const lockEnding = ".lock"

// workspacePrefixes returns how the paths of the target's workspaces begin. A hash
// stands for the target's name, which may be as long as a name can be.
func (t Target) workspacePrefixes() (inside, beside string) {
	hash := sha256.Sum256([]byte(path.Base(t.Dir)))
	return path.Join(t.Dir, workPrefix+"run-"), path.Join(path.Dir(t.Dir), fmt.Sprintf("%sfor-%x-", workPrefix, hash[:8]))
}

// A Run stages files for one commit.
type Run struct {
	target Target
	work   workspace
	alive  store.Lock

	mu      sync.Mutex
	parts   int
	markers []string
}

// Begin starts a run. Nothing of it shows before Commit.
func (t Target) Begin(ctx context.Context) (*Run, error) {
	prefix, beside := t.workspacePrefixes()
	if exists, err := t.exists(ctx, t.Dir); err != nil {
		return nil, err
	} else if !exists {
		prefix = beside
		if err := t.FS.MkdirAll(ctx, path.Dir(t.Dir)); err != nil {
			return nil, err
		}
	}
	r := &Run{target: t, work: workspace(prefix + strings.ToLower(rand.Text()))}
	var err error
	if r.alive, err = t.lock(ctx, r.work.lock()); err != nil {
		return nil, fmt.Errorf("cannot write to %s: %w", t.Dir, err)
	}
	if err := t.FS.MkdirAll(ctx, r.work.staged()); err != nil {
		r.Close(ctx)
		return nil, err
	}
	return r, nil
}

// CreatePart stages the next data file. It is safe for concurrent use.
func (r *Run) CreatePart(ctx context.Context, extension string) (io.WriteCloser, error) {
	r.mu.Lock()
	name := partName(r.parts, extension)
	r.parts++
	r.mu.Unlock()
	return r.target.FS.Create(ctx, path.Join(r.work.staged(), name))
}

// Mark stages an empty hidden file, such as _SUCCESS, unless it is staged already.
// It is safe for concurrent use.
func (r *Run) Mark(ctx context.Context, name string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if slices.Contains(r.markers, name) {
		return nil
	}
	r.markers = append(r.markers, name)
	return r.target.writeFile(ctx, path.Join(r.work.staged(), name), nil)
}

// Markers lists what Mark has staged, once all workers are done.
func (r *Run) Markers() []string { return r.markers }

// Close removes what is left of the run, committed or not.
func (r *Run) Close(ctx context.Context) {
	ctx = context.WithoutCancel(ctx)
	if err := r.target.discard(ctx, r.work); err != nil {
		slog.Warn(fmt.Sprintf("The next run will remove %s, which this one could not: %v", r.work, err))
	}
	release(ctx, r.alive)
}

// discard removes a workspace, unless a commit record still needs it.
func (t Target) discard(ctx context.Context, w workspace) error {
	if unsettled, err := t.exists(ctx, w.intent()); unsettled || err != nil {
		return err
	}
	return t.FS.RemoveAll(ctx, string(w))
}

func (t Target) writeFile(ctx context.Context, name string, content []byte) error {
	w, err := t.FS.Create(ctx, name)
	if err != nil {
		return err
	}
	_, err = w.Write(content)
	return errors.Join(err, w.Close())
}
