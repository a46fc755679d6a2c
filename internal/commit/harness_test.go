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
	cancel    context.CancelFunc
	observe   func() // sees the state after each step
}

func (s *saboteur) struck() bool { return s.countdown < 0 }
func (s *saboteur) dead() bool   { return s.fault == kill && s.struck() }

func (s *saboteur) step(do func() error) error {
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

// An entry is a catalog's view of a table.
type entry struct {
	Run     string
	Vouches bool
}

type ledger struct {
	*entry
	*saboteur
}

func (l ledger) Prepare(context.Context, commit.Totals) (json.RawMessage, error) {
	return json.Marshal(l.entry)
}

func (l ledger) Withdraw(context.Context) error {
	return l.step(func() error { l.Vouches = false; return nil })
}

func (l ledger) Record(_ context.Context, run string, _ commit.Totals) error {
	return l.step(func() error { *l.entry = entry{run, true}; return nil })
}

func (l ledger) Recorded(_ context.Context, run string, _ json.RawMessage) (bool, error) {
	if l.dead() {
		return false, errInjected
	}
	return l.Run == run, nil
}

func (l ledger) Restore(_ context.Context, memo json.RawMessage, _ commit.Totals) error {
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

func harmless() *saboteur { return &saboteur{countdown: 1 << 30, observe: func() {}} }

func stage(ctx context.Context, run *commit.Run, contents ...string) error {
	for _, content := range contents {
		w, err := run.CreatePart(ctx, "")
		if err != nil {
			return err
		}
		_, err = io.WriteString(w, content)
		if err := errors.Join(err, w.Close()); err != nil {
			return err
		}
	}
	return run.Mark(ctx, "_SUCCESS")
}

func load(ctx context.Context, t commit.Target, mode commit.Mode, contents ...string) error {
	run, err := t.Begin(ctx)
	if err != nil {
		return err
	}
	defer run.Close(ctx)
	if err := stage(ctx, run, contents...); err != nil {
		return err
	}
	return run.Commit(ctx, mode)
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
		case d.IsDir() && store.Hidden(d.Name()):
			files = append(files, name+"/")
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
