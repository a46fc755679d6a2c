package hdfs

import (
	"context"
	"io"
	"io/fs"
	"path"

	"github.com/colinmarc/hdfs/v2"
)

func (f *fileSystem) Create(ctx context.Context, path string) (io.WriteCloser, error) {
	file, err := f.create(ctx, path, fileMode&^f.settings.umask)
	if err != nil {
		return nil, f.explain("create", path, err)
	}
	return &writer{fs: f, path: path, file: file}, nil
}

func (f *fileSystem) create(ctx context.Context, name string, mode fs.FileMode) (*hdfs.FileWriter, error) {
	dir, err := f.stat(ctx, path.Dir(name))
	if err != nil {
		return nil, err
	}
	if err := refuseErasureCoding(dir); err != nil {
		return nil, err
	}
	return f.client.CreateFile(name, f.settings.replication, f.settings.blockSize, mode)
}

// A writer stops at its first failure. The library would go on, and complete a file with a gap.
type writer struct {
	fs   *fileSystem
	path string
	file *hdfs.FileWriter
	err  error
}

func (w *writer) Write(p []byte) (int, error) {
	// For no bytes the library would allocate a block, and the file could never be closed.
	if w.err != nil || len(p) == 0 {
		return 0, w.err
	}
	n, err := w.file.Write(p)
	w.err = w.fs.explain("write", w.path, err)
	return n, w.err
}

func (w *writer) Close() error {
	if w.err != nil {
		return w.err
	}
	w.err = w.fs.explain("write", w.path, fs.ErrClosed)
	return w.fs.explain("close", w.path, w.file.Close())
}
