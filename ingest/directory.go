package ingest

import (
	"context"
	"errors"
	"fmt"

	"ladle/internal/batch"
	"ladle/internal/commit"
	"ladle/internal/dataset"
	"ladle/internal/format"
	"ladle/internal/store"
)

// A Directory is a Target that is no Hive table.
type Directory struct {
	Stores   dataset.Stores
	Location store.Location
	Layout   format.Layout
	Mode     commit.Mode
	// Shared lists locations, such as homes, that are never replaced whole.
	Shared []store.Location
}

func (d *Directory) files(ctx context.Context) (commit.Target, error) {
	fs, err := d.Stores.FS(ctx, d.Location)
	return commit.Target{FS: fs, Dir: d.Location.Path}, err
}

// Recover implements Target.
func (d *Directory) Recover(ctx context.Context) error {
	files, err := d.files(ctx)
	if err != nil {
		return err
	}
	return files.Recover(ctx)
}

// Inspect implements Target. It gives the columns of the files that are there,
// since a table or program that reads the directory expects their types.
func (d *Directory) Inspect(ctx context.Context) (held dataset.Dataset, fixed bool, err error) {
	files, err := d.files(ctx)
	if err != nil {
		return held, false, err
	}
	if d.Mode == commit.Overwrite {
		if err := dataset.CheckReplaceable(d.Location, d.Shared); err != nil {
			return held, false, err
		}
	}
	_, exists, err := files.List(ctx)
	if err == nil && exists {
		if d.Mode == commit.Create {
			return held, false, d.occupied()
		}
		held.Schema, err = d.followFiles(ctx)
	}
	held.Location, held.Layout = d.Location, d.Layout
	return held, false, err
}

// followFiles makes new files like the first that is there, and returns its columns if it has typed ones.
func (d *Directory) followFiles(ctx context.Context) (schema batch.Schema, err error) {
	err = dataset.Dataset{Location: d.Location}.Files(ctx, d.Stores, func(f dataset.File) (bool, error) {
		if f.Format != d.Layout.Format {
			if d.Mode == commit.Append {
				return false, fmt.Errorf("%s is %s, and %s files beside it would be misread; append in that format, or use another directory",
					f.Name(), f.Format, d.Layout.Format)
			}
			return false, nil
		}
		if f.Format == format.Text || f.Format == format.SequenceFile {
			return false, nil
		}
		old, err := f.Open()
		if err != nil {
			return false, fmt.Errorf("%w; the new files must follow its types, so mend or remove it", err)
		}
		if followed, ok := old.(interface{ Properties() map[string]string }); ok {
			d.Layout.Properties = followed.Properties()
		}
		schema = old.Schema()
		return false, nil
	})
	return schema, err
}

// Define implements Target.
func (d *Directory) Define(columns batch.Schema, zone string) (dataset.Destination, error) {
	return dataset.Destination{Dataset: dataset.Dataset{Location: d.Location, Layout: d.Layout, Schema: columns, Zone: zone}, Mode: d.Mode}, nil
}

// Begin implements Target.
func (d *Directory) Begin(ctx context.Context) (*commit.Run, error) {
	files, err := d.files(ctx)
	if err != nil {
		return nil, err
	}
	return files.Begin(ctx)
}

// Commit implements Target. Like Sqoop, it leaves _SUCCESS unless it appends.
func (d *Directory) Commit(ctx context.Context, run *commit.Run, _ int64) error {
	if d.Mode != commit.Append {
		if err := run.Mark(ctx, "_SUCCESS"); err != nil {
			return err
		}
	}
	err := run.Commit(ctx, d.Mode)
	if errors.Is(err, commit.ErrOccupied) {
		return d.occupied()
	}
	return err
}

func (d *Directory) occupied() error {
	return fmt.Errorf("output directory %s already exists; add to it with --append, or replace it with --delete-target-dir", d.Location)
}
