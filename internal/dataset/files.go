package dataset

import (
	"context"
	"fmt"
	"io"
	"path"

	"ladle/internal/batch"
	"ladle/internal/format"
	"ladle/internal/format/formats"
	"ladle/internal/format/text"
	"ladle/internal/store"
)

// A File is one data file, and how to read it.
type File struct {
	format.Input
	format.Layout
	declared batch.Schema
}

// Open reads the file's metadata.
func (f File) Open() (format.File, error) {
	return formats.Get(f.Format).Open(f.Input, f.declared, f.Layout)
}

// Files opens each data file in turn, descending into directories and passing
// over hidden and empty files, until visit returns false or an error.
func (d Dataset) Files(ctx context.Context, stores Stores, visit func(File) (more bool, err error)) error {
	fs, err := stores.FS(ctx, d.Location)
	if err != nil {
		return err
	}
	root, err := fs.Stat(ctx, d.Location.Path)
	if err != nil {
		return err
	}
	w := walker{d, fs, visit}
	if root.IsDir {
		_, err = w.walk(ctx, d.Location.Path, "", 0)
	} else {
		_, err = w.walk(ctx, path.Dir(d.Location.Path), path.Base(d.Location.Path), 0)
	}
	return err
}

type walker struct {
	Dataset
	fs    store.FS
	visit func(File) (bool, error)
}

// walk visits dir, or only its entry of the given name.
func (w walker) walk(ctx context.Context, dir, only string, depth int) (more bool, err error) {
	if depth > batch.MaxDepth {
		return false, fmt.Errorf("%s lies more than %d directories deep; look for a link that loops", dir, batch.MaxDepth)
	}
	entries, err := w.fs.List(ctx, dir)
	if err != nil {
		return false, err
	}
	names := store.Names(entries)
	if err := text.CheckMarkers(names); err != nil && w.Layout.SerDe == "" {
		return false, fmt.Errorf("%s: %w", dir, err)
	}
	layout := text.Obey(w.Layout, names)
	for _, e := range entries {
		more = true
		switch name := path.Join(dir, e.Name); {
		case only != e.Name && (only != "" || store.Hidden(e.Name)):
		case e.IsDir:
			more, err = w.walk(ctx, name, "", depth+1)
		case e.Size > 0:
			more, err = w.open(ctx, name, layout)
		}
		if !more || err != nil {
			return false, err
		}
	}
	return true, nil
}

func (w walker) open(ctx context.Context, name string, layout format.Layout) (bool, error) {
	in, err := w.fs.Open(ctx, name)
	if err != nil {
		return false, err
	}
	defer in.Close()
	if layout.Format == "" {
		if layout.Format, err = formats.Detect(in); err != nil {
			return false, err
		}
	}
	return w.visit(File{in, layout, w.Schema})
}

// ReadFile reads a small file, such as a schema or a password, and refuses one past limit bytes.
func ReadFile(ctx context.Context, stores Stores, name string, limit int64) ([]byte, error) {
	location, err := stores.Resolve(name)
	if err != nil {
		return nil, err
	}
	fs, err := stores.FS(ctx, location)
	if err != nil {
		return nil, err
	}
	f, err := fs.Open(ctx, location.Path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if f.Size() > limit {
		return nil, fmt.Errorf("%s has %d bytes, and the limit is %d; is it the right file?", location, f.Size(), limit)
	}
	return io.ReadAll(io.NewSectionReader(f, 0, f.Size()))
}
