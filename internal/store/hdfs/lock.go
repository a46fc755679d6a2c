package hdfs

import (
	"context"
	"errors"
	"io/fs"

	"github.com/colinmarc/hdfs/v2"

	"ladle/internal/store"
)

// A lock is the NameNode's lease on an empty file that is open for writing. The
// library renews it every second. A minute after the last renewal, the NameNode
// gives it to the first client that opens the file for appending.
type lock struct {
	holder *fileSystem // a client of its own, so that the lease ends with the lock
	path   string
	file   *hdfs.FileWriter
	fileID uint64
}

func (f *fileSystem) TryLock(ctx context.Context, path string) (store.Lock, error) {
	holder, err := dial(ctx, f.root, f.settings)
	if err != nil {
		return nil, err
	}
	l := &lock{holder: holder, path: path}
	if err := l.take(ctx); err != nil {
		holder.Close()
		return nil, f.explain("lock", path, err)
	}
	return l, nil
}

func (l *lock) take(ctx context.Context) (err error) {
	for l.file == nil {
		// With no umask, one user can take over from another.
		l.file, err = l.holder.create(ctx, l.path, fileMode)
		if errors.Is(err, fs.ErrExist) {
			if l.file, err = l.holder.client.Append(l.path); errors.Is(err, fs.ErrNotExist) {
				continue // released meanwhile
			}
		}
		if threw(err, "AlreadyBeingCreatedException", "RecoveryInProgressException") {
			return store.ErrLocked
		}
		if err != nil {
			return err
		}
	}
	// Giving up now would leave the lock taken for a minute.
	info, err := l.holder.stat(context.WithoutCancel(ctx), l.path)
	if err != nil {
		return err
	}
	l.fileID = status(info).GetFileId()
	return nil
}

func (l *lock) Check(ctx context.Context) error {
	info, err := look(ctx, func() (fs.FileInfo, error) {
		// The NameNode lets only the holder of its lease sync a file.
		if err := l.file.Hsync(); err != nil {
			return nil, err
		}
		return l.holder.client.Stat(l.path)
	})
	if threw(err, "LeaseExpiredException") || errors.Is(err, fs.ErrNotExist) || err == nil && status(info).GetFileId() != l.fileID {
		err = store.ErrLockLost
	}
	return l.holder.explain("lock", l.path, err)
}

// Release goes on after ctx has ended, or a cancelled run would hold up the next for a minute.
func (l *lock) Release(ctx context.Context) error {
	defer l.holder.Close()
	ctx = context.WithoutCancel(ctx)
	if err := l.Check(ctx); err != nil {
		return err
	}
	return l.holder.Remove(ctx, l.path)
}
