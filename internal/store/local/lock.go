package local

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"syscall"

	"ladle/internal/store"
)

// A lock is an flock, which belongs to the open file and so excludes this process too.
type lock struct{ file *os.File }

func (disk) TryLock(ctx context.Context, path string) (store.Lock, error) {
	for ctx.Err() == nil {
		// Read access is enough, so one user can take over from another.
		f, err := os.OpenFile(path, os.O_RDONLY|os.O_CREATE, fileMode)
		if err != nil {
			return nil, err
		}
		l := lock{f}
		err = l.take(ctx)
		if err == nil {
			return l, nil
		}
		f.Close()
		// The last holder may have unlinked the file between our open and our flock.
		if !errors.Is(err, store.ErrLockLost) {
			return nil, err
		}
	}
	return nil, ctx.Err()
}

func (l lock) take(ctx context.Context) error {
	err := syscall.Flock(int(l.file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		err = store.ErrLocked
	}
	if err != nil {
		return &fs.PathError{Op: "lock", Path: l.file.Name(), Err: err}
	}
	return l.Check(ctx)
}

func (l lock) Check(context.Context) error {
	held, err := l.file.Stat()
	if err != nil {
		return err
	}
	named, err := os.Stat(l.file.Name())
	if errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(held, named) {
		return &fs.PathError{Op: "lock", Path: l.file.Name(), Err: store.ErrLockLost}
	}
	return err
}

func (l lock) Release(ctx context.Context) error {
	defer l.file.Close()
	if err := l.Check(ctx); err != nil {
		return err
	}
	return os.Remove(l.file.Name())
}
