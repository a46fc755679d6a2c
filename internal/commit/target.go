// Package commit puts new files into a directory, all or nothing: staging, the
// lease, publishing and recovery, for tables and plain directories alike.
//
// A run stages its files in a hidden directory. Holding the target's lease, it
// then writes down the moves it intends, makes them, and passes its point of no
// return: a write to the table's catalog entry or, for a plain directory, the
// renaming of that record. Whoever next holds the lease and finds a record undoes
// its moves, unless the run got through.
package commit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"path"
	"strings"
	"time"

	"ladle/internal/parallel"
	"ladle/internal/store"
)

// A Target is a directory that commits change.
type Target struct {
	FS     store.FS
	Dir    string
	Ledger Ledger // nil for a plain directory
}

// ErrUntraceable means that a commit's files have been merged with others, and nothing tells whether its rows are among them.
var ErrUntraceable = errors.New("the outcome of the commit cannot be traced")

// A Ledger is the catalog entry that changes along with a table's files. All of
// its methods are called under the lease.
type Ledger interface {
	// Prepare checks that the commit can still go ahead, and changes nothing. Its
	// memo is kept in the commit record, for Recorded and Restore in a later process.
	Prepare(ctx context.Context, present Survey) (memo json.RawMessage, err error)
	// Withdraw stops the catalog from vouching for the files, before any moves.
	Withdraw(ctx context.Context) error
	// Record ends with the point of no return. It may be repeated.
	Record(ctx context.Context, run string, published Survey) error
	// Recorded may return ErrUntraceable.
	Recorded(ctx context.Context, run string, memo json.RawMessage) (bool, error)
	// Announce adds what a finished commit can do without.
	Announce(ctx context.Context, published Survey)
	// Restore undoes Withdraw and any part of Record, once the files are back. It may be repeated.
	Restore(ctx context.Context, run string, memo json.RawMessage, present Survey) error
}

const (
	workPrefix = ".ladle-work-"
	leaseName  = workPrefix + "lease"

	// leaseWait outlasts any commit, and the minute that HDFS takes to free a dead process's lock.
	leaseWait = 10 * time.Minute
	leasePoll = 100 * time.Millisecond
)

// List returns the target's entries without Ladle's own work files, and reports whether it exists.
func (t Target) List(ctx context.Context) (entries []store.Entry, exists bool, err error) {
	return t.list(ctx, t.Dir)
}

func (t Target) list(ctx context.Context, dir string) (entries []store.Entry, exists bool, err error) {
	all, err := t.FS.List(ctx, dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, false, nil
	}
	for _, e := range all {
		if !strings.HasPrefix(e.Name, workPrefix) {
			entries = append(entries, e)
		}
	}
	return entries, true, err
}

// lease keeps every other commit and recovery off the target, and settles any that was cut short.
func (t Target) lease(ctx context.Context) (store.Lock, error) {
	if err := t.FS.MkdirAll(ctx, t.Dir); err != nil {
		return nil, err
	}
	lease, err := t.lock(ctx, path.Join(t.Dir, leaseName))
	if err != nil {
		return nil, err
	}
	if err := t.settleAll(ctx); err != nil {
		release(ctx, lease)
		return nil, err
	}
	return lease, nil
}

// lock waits for the lock at name.
func (t Target) lock(ctx context.Context, name string) (store.Lock, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, leaseWait,
		fmt.Errorf("another Ladle run has held %s for %v; let it finish, or stop it, and run again", name, leaseWait))
	defer cancel()
	for tries := 1; ; tries++ {
		lock, err := t.FS.TryLock(context.WithoutCancel(ctx), name)
		if !errors.Is(err, store.ErrLocked) {
			return lock, err
		}
		if tries == int(time.Second/leasePoll) {
			slog.Info("Waiting for another run to finish its commit in " + t.Dir + ".")
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(leasePoll):
		}
	}
}

// release drops any error, since a lock also ends with its process.
func release(ctx context.Context, lock store.Lock) { _ = lock.Release(context.WithoutCancel(ctx)) }

func (t Target) exists(ctx context.Context, name string) (bool, error) {
	_, err := t.FS.Stat(ctx, name)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// uploads reports whether the store takes files at their final paths, rather than renaming them there.
func (t Target) uploads() bool {
	_, ok := t.FS.(store.Uploader)
	return ok
}

// callsAtOnce hides the round trips and disk syncs of thousands of partitions behind each other.
const callsAtOnce = 16

func each(n int, do func(i int) error) error { return parallel.Each(n, callsAtOnce, do) }

func writeFile(ctx context.Context, files store.FS, name string, content []byte) error {
	w, err := files.Create(ctx, name)
	if err != nil {
		return err
	}
	_, err = w.Write(content)
	return errors.Join(err, w.Close())
}

func (t Target) readFile(ctx context.Context, name string) ([]byte, error) {
	f, err := t.FS.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.NewSectionReader(f, 0, f.Size()))
}

// unlessGone drops the error of a step that was to make something absent.
func unlessGone(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
