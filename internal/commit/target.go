// Package commit puts new files into a directory, all or nothing: staging, the
// lease, publishing and recovery, for tables and plain directories alike.
//
// A run stages its files in a hidden directory. Holding the target's lease, it
// then writes down the renames it intends, makes them, and passes its point of
// no return: a write to the table's catalog entry or, for a plain directory, the
// retiring of that record. Whoever next holds the lease and finds a record undoes
// its renames, unless the catalog shows that the run got through.
package commit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"path"
	"strings"
	"time"

	"ladle/internal/store"
)

// A Target is a directory that commits change.
type Target struct {
	FS     store.FS
	Dir    string
	Ledger Ledger // nil for a plain directory
}

// A Ledger is the catalog entry that changes along with a table's files. All of
// its methods are called under the lease.
type Ledger interface {
	// Prepare checks that the commit can still go ahead, and changes nothing. Its
	// memo is kept in the commit record, for Recorded and Restore in a later process.
	Prepare(ctx context.Context, present Totals) (memo json.RawMessage, err error)
	// Withdraw stops the catalog from vouching for the files, before any moves.
	Withdraw(ctx context.Context) error
	// Record is the point of no return. It may be repeated.
	Record(ctx context.Context, run string, published Totals) error
	Recorded(ctx context.Context, run string, memo json.RawMessage) (bool, error)
	// Restore undoes Withdraw, once the files are back. It may be repeated.
	Restore(ctx context.Context, memo json.RawMessage, present Totals) error
}

// Totals sums up what a directory shows to a reader.
type Totals struct {
	Files, Bytes int64
	Directories  int // their contents are not counted
}

// Empty reports whether a reader would find nothing.
func (t Totals) Empty() bool { return t.Files == 0 && t.Directories == 0 }

// Sum totals the entries that are not hidden.
func Sum(entries []store.Entry) (t Totals) {
	for _, e := range entries {
		switch {
		case store.Hidden(e.Name):
		case e.IsDir:
			t.Directories++
		default:
			t.Files++
			t.Bytes += e.Size
		}
	}
	return t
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
	all, err := t.FS.List(ctx, t.Dir)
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

// withLease runs do while no other commit or recovery can touch the target.
func (t Target) withLease(ctx context.Context, do func(lease store.Lock) error) error {
	if err := t.FS.MkdirAll(ctx, t.Dir); err != nil {
		return err
	}
	lease, err := t.lock(ctx, path.Join(t.Dir, leaseName))
	if err != nil {
		return err
	}
	defer release(ctx, lease)
	return do(lease)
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
