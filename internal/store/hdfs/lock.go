package hdfs

import (
	"context"
	"errors"
	"io/fs"

	"github.com/colinmarc/hdfs/v2"

	"ladle/internal/store"
)

// A lock is the NameNode's lease on an empty file that is open for writing. Its
// link renews it every few seconds. A minute after the last renewal, the NameNode
// gives it to the first client that opens the file for appending.
type lock struct {
	fs     *fileSystem
	holder *link // the lease ends with it
	path   string
	file   *hdfs.FileWriter
	fileID uint64
}

func (f *fileSystem) TryLock(ctx context.Context, path string) (store.Lock, error) {
	if err := context.Cause(ctx); err != nil {
		return nil, f.explain("lock", path, err)
	}
	// From here, giving up would leave the lock taken for a minute.
	holder, err := f.newLink(context.WithoutCancel(ctx))
	if err != nil {
		return nil, f.explain("lock", path, err)
	}
	l := &lock{fs: f, holder: holder, path: path}
	if err := l.take(); err != nil {
		holder.end()
		return nil, f.explain("lock", path, err)
	}
	return l, nil
}

func (l *lock) take() (err error) {
	for l.file == nil {
		// With no umask, one user can take over from another.
		l.file, err = l.holder.create(l.path, fileMode)
		if errors.Is(err, fs.ErrExist) {
			if l.file, err = l.holder.client.Append(l.path); errors.Is(err, fs.ErrNotExist) {
				continue // released meanwhile
			}
		}
		if thrown(err).IsA("AlreadyBeingCreatedException", "RecoveryInProgressException") {
			return store.ErrLocked
		}
		if err != nil {
			return err
		}
	}
	info, err := l.holder.client.Stat(l.path)
	if err != nil {
		return err
	}
	l.fileID = status(info).GetFileId()
	return nil
}

func (l *lock) Check(ctx context.Context) error {
	// The NameNode lets only the holder of its lease sync a file.
	synced := make(chan error, 1)
	go func() { synced <- l.file.Hsync() }()
	var err error
	select {
	case err = <-synced:
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	var info fs.FileInfo
	if err == nil {
		info, err = l.fs.stat(ctx, l.path)
	}
	if thrown(err).IsA("LeaseExpiredException") || errors.Is(err, fs.ErrNotExist) || err == nil && status(info).GetFileId() != l.fileID {
		err = store.ErrLockLost
	}
	return l.fs.explain("lock", l.path, err)
}

// Release goes on after ctx has ended, or a cancelled run would hold up the next for a minute.
func (l *lock) Release(ctx context.Context) error {
	defer l.holder.end()
	ctx = context.WithoutCancel(ctx)
	if err := l.Check(ctx); err != nil {
		return err
	}
	return l.fs.Remove(ctx, l.path)
}
