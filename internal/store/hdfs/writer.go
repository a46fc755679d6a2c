package hdfs

import (
	"context"
	"io"
	"io/fs"

	"github.com/colinmarc/hdfs/v2"
)

func (f *fileSystem) Create(ctx context.Context, path string) (io.WriteCloser, error) {
	l, err := f.newLink(ctx)
	if err != nil {
		return nil, f.explain("create", path, err)
	}
	file, err := l.create(path, fileMode&^f.settings.umask)
	if err != nil {
		l.end()
		return nil, f.explain("create", path, err)
	}
	return &writer{link: l, path: path, file: file}, nil
}

func (l *link) create(name string, mode fs.FileMode) (*hdfs.FileWriter, error) {
	return l.client.CreateFile(name, l.fs.settings.replication, l.fs.settings.blockSize, mode)
}

// A writer stops at its first failure. The library would go on, and complete a file with a gap.
type writer struct {
	link *link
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
	if err != nil {
		w.err = w.finish("write", err)
	}
	return n, w.err
}

func (w *writer) Close() error {
	if w.err != nil {
		return w.err
	}
	w.err = w.link.fs.explain("write", w.path, fs.ErrClosed)
	return w.finish("close", w.file.Close())
}

func (w *writer) finish(op string, err error) error {
	defer w.link.end()
	if err != nil && w.link.life.Err() != nil {
		err = context.Cause(w.link.life)
	} else if hdfs.IsErrWritePipelineFailed(err) {
		err = w.link.lose(err)
	}
	return w.link.fs.explain(op, w.path, err)
}
