package commit_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"ladle/internal/commit"
	"ladle/internal/store"
	"ladle/internal/store/local"
)

// A fault is what befalls one step of a run.
type fault string

const (
	refusal   fault = "refusal"    // the step fails
	lostReply fault = "lost reply" // the step happens, and reports failure
	kill      fault = "kill"       // neither the step nor any later one happens
	signal    fault = "signal"     // the context ends
)

var errInjected = errors.New("injected fault")

// A saboteur counts the steps that change something, and spoils one.
type saboteur struct {
	fault     fault
	countdown int
	mu        *sync.Mutex
	cancel    context.CancelFunc
	observe   func() // sees the state after each step
}

func (s *saboteur) struck() bool { return s.countdown < 0 }
func (s *saboteur) dead() bool   { return s.fault == kill && s.struck() }

func (s *saboteur) step(do func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.observe()
	s.countdown--
	switch {
	case s.dead() || s.countdown == -1 && s.fault == refusal:
		return errInjected
	case s.countdown == -1 && s.fault == lostReply:
		return errors.Join(do(), errInjected)
	case s.countdown == -1:
		s.cancel()
	}
	return do()
}

// faultyFS is the real local disk under a saboteur.
type faultyFS struct {
	store.FS
	*saboteur
}

func (f faultyFS) Create(ctx context.Context, name string) (w io.WriteCloser, err error) {
	err = f.step(func() error { w, err = f.FS.Create(ctx, name); return err })
	return w, err
}

func (f faultyFS) MkdirAll(ctx context.Context, dir string) error {
	return f.step(func() error { return f.FS.MkdirAll(ctx, dir) })
}

func (f faultyFS) Rename(ctx context.Context, from, to string) error {
	return f.step(func() error { return f.FS.Rename(ctx, from, to) })
}

func (f faultyFS) Remove(ctx context.Context, name string) error {
	return f.step(func() error { return f.FS.Remove(ctx, name) })
}

func (f faultyFS) RemoveAll(ctx context.Context, name string) error {
	return f.step(func() error { return f.FS.RemoveAll(ctx, name) })
}

// uploadingFS is the local disk as an object store: a file is uploaded beside its
// place, and a rename is a copy and a removal.
type uploadingFS struct{ faultyFS }

type upload struct {
	io.WriteCloser
	ticket string
}

func (u upload) Ticket() string { return u.ticket }

func (f uploadingFS) pending(name string) string {
	return filepath.Join(f.root(name), ".pending-"+strings.ReplaceAll(strings.TrimPrefix(name, f.root(name)), "/", "|"))
}

func (uploadingFS) root(name string) string { return name[:strings.LastIndex(name+"/", "/t/")] }

func (f uploadingFS) Upload(ctx context.Context, name string) (store.Upload, error) {
	w, err := f.Create(ctx, f.pending(name))
	return upload{w, f.pending(name)}, err
}

func (f uploadingFS) Complete(ctx context.Context, name, ticket string) error {
	return f.faultyFS.Rename(ctx, ticket, name)
}

func (f uploadingFS) Abandon(ctx context.Context, dir, mark string) error {
	return f.RemoveAll(ctx, f.pending(filepath.Join(dir, mark)))
}

func (f uploadingFS) Rename(ctx context.Context, from, to string) error {
	if err := f.step(func() error { return os.Link(from, to) }); err != nil {
		return err
	}
	return f.Remove(ctx, from)
}

// An entry is a catalog's view of a table.
type entry struct {
	Run         string
	Vouches     bool
	Untraceable bool
}

type ledger struct {
	*entry
	*saboteur
}

func (l ledger) Prepare(context.Context, commit.Survey) (json.RawMessage, error) {
	return json.Marshal(l.entry)
}

func (l ledger) Withdraw(context.Context) error {
	return l.step(func() error { l.Vouches = false; return nil })
}

func (l ledger) Record(_ context.Context, run string, _ commit.Survey) error {
	return l.step(func() error { *l.entry = entry{Run: run, Vouches: true}; return nil })
}

func (l ledger) Recorded(_ context.Context, run string, _ json.RawMessage) (bool, error) {
	if l.dead() {
		return false, errInjected
	}
	if l.Untraceable {
		return true, commit.ErrUntraceable
	}
	return l.Run == run, nil
}

func (ledger) Announce(context.Context, commit.Survey) {}

func (l ledger) Restore(_ context.Context, _ string, memo json.RawMessage, _ commit.Survey) error {
	return l.step(func() error { return json.Unmarshal(memo, l.entry) })
}

// target returns dir under s, as a table if it has an entry.
func target(dir string, e *entry, s *saboteur) commit.Target {
	t := commit.Target{FS: faultyFS{local.New(), s}, Dir: dir}
	if e != nil {
		t.Ledger = ledger{e, s}
	}
	return t
}

func harmless() *saboteur {
	return &saboteur{mu: new(sync.Mutex), countdown: 1 << 30, observe: func() {}}
}

// uploading makes t lie on an object store.
func uploading(t commit.Target) commit.Target {
	t.FS = uploadingFS{t.FS.(faultyFS)}
	return t
}

// stage writes a file for each of the contents. One such as "p/x" goes into the partition p.
func stage(ctx context.Context, t commit.Target, run *commit.Run, mode commit.Mode, contents ...string) (commit.Changes, error) {
	changes := commit.Changes{}
	for i, content := range contents {
		partition, content := filepath.Split(content)
		w, err := run.Create(ctx, t.FS, filepath.Join(t.Dir, partition), commit.PartName(i, ""))
		if err != nil {
			return nil, err
		}
		_, writeErr := io.WriteString(w, content)
		part, err := w.Close()
		if err := errors.Join(writeErr, err); err != nil {
			return nil, err
		}
		changes.Add(part)
		changes[part.Dir].Mode = mode
	}
	changes.In(t.Dir).Markers = []string{"_SUCCESS"}
	return changes, nil
}

func load(ctx context.Context, t commit.Target, mode commit.Mode, contents ...string) error {
	return loadWith(ctx, t, mode, func(commit.Changes) {}, contents...)
}

func loadWith(ctx context.Context, t commit.Target, mode commit.Mode, amend func(commit.Changes), contents ...string) error {
	run, err := t.Begin(ctx)
	if err != nil {
		return err
	}
	defer run.Close(ctx)
	run.Fresh = mode == commit.Create
	changes, err := stage(ctx, t, run, mode, contents...)
	if err != nil {
		return err
	}
	amend(changes)
	return run.Commit(ctx, changes)
}

// tree spells all files beneath root, or only those that a reader sees, as "path=content".
func tree(t *testing.T, root string, hidden bool) string {
	t.Helper()
	var files []string
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, d fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case !hidden && store.Hidden(d.Name()) && d.IsDir():
			return fs.SkipDir
		case d.IsDir():
			if inside, _ := os.ReadDir(filepath.Join(root, name)); hidden && name != "t" && (len(inside) == 0 || store.Hidden(d.Name())) {
				files = append(files, name+"/")
			}
		case !d.IsDir() && (hidden || !store.Hidden(d.Name())):
			content, err := os.ReadFile(filepath.Join(root, name))
			files = append(files, name+"="+string(content))
			return err
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(files, " ")
}

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	m.Run()
}
