package ingest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"ladle/internal/batch"
	"ladle/internal/commit"
	"ladle/internal/dataset"
	"ladle/internal/format"
	"ladle/internal/format/text"
	"ladle/internal/format/textrow"
	"ladle/internal/store"
)

// A Directory is a Target that is no Hive table.
type Directory struct {
	Stores   dataset.Stores
	Location store.Location
	Layout   format.Layout
	Mode     commit.Mode
	// Input says how the text that is there is read, if not as new text is written.
	Input *format.Delimiters
	// Shared lists locations, such as homes, that are never replaced whole.
	Shared []store.Location

	// The columns of the files that are there, and the properties that make new files like them.
	held     batch.Schema
	followed map[string]string
	defined  dataset.Dataset
	run      *commit.Run
	merges   bool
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

// Busy reports whether any run still has files staged for the directory.
func (d *Directory) Busy(ctx context.Context) (bool, error) {
	files, err := d.files(ctx)
	if err != nil {
		return false, err
	}
	return files.Busy(ctx)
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
		err = d.followFiles(ctx)
	}
	return dataset.Dataset{Location: d.Location, Layout: d.Layout, Schema: d.held}, false, err
}

// followFiles takes the first file that is there as the model for the new ones.
func (d *Directory) followFiles(ctx context.Context) error {
	return dataset.Dataset{Location: d.Location}.Files(ctx, d.Stores, func(f dataset.File) (bool, error) {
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
			d.followed = followed.Properties()
		}
		d.held = old.Schema()
		return false, nil
	})
}

// Define implements Target.
func (d *Directory) Define(_ context.Context, s dataset.Shape) (dataset.Destination, error) {
	layout := d.Layout
	sameType := func(a, b batch.Field) bool {
		return a.Type.Equal(b.Type) && (strings.EqualFold(a.Name, b.Name) || strings.EqualFold(format.SqoopName(a.Name), b.Name))
	}
	// An Avro schema is followed whole or not at all.
	if layout.Format != format.Avro || slices.EqualFunc(s.Columns, d.held, sameType) {
		layout.Properties = map[string]string{}
		maps.Copy(layout.Properties, d.followed)
		maps.Copy(layout.Properties, d.Layout.Properties)
	}
	d.defined = dataset.Dataset{Location: d.Location, Layout: layout, Schema: s.Columns, Zone: s.Zone}
	return dataset.Destination{Dataset: d.defined, Mode: d.Mode}, nil
}

// Present implements Target. Text is taken to have the columns that were defined.
func (d *Directory) Present(ctx context.Context) (*dataset.Source, error) {
	names, err := rootNames(ctx, d.Stores, d.Location)
	if len(names) == 0 {
		return nil, err
	}
	old := d.defined
	if d.Input != nil {
		old.Layout.Delimiters = *d.Input
	}
	folders, err := dataset.ListTable(ctx, d.Stores, []dataset.Folder{{Dataset: old}})
	return &dataset.Source{Name: d.Location.String(), Zone: d.defined.Zone, Folders: folders}, err
}

// Begin implements Target.
func (d *Directory) Begin(ctx context.Context, planned *dataset.Destination, _ context.CancelCauseFunc) (*commit.Run, error) {
	files, err := d.files(ctx)
	if err == nil {
		d.run, err = files.Begin(ctx)
	}
	if err != nil {
		return nil, err
	}
	d.run.Fresh, d.merges = d.Mode == commit.Create, planned.Merges
	return d.run, nil
}

// Partitions implements Target. A directory has none.
func (*Directory) Partitions(context.Context, []string) (map[string]dataset.Partition, error) {
	return nil, nil
}

// End implements Target.
func (d *Directory) End(ctx context.Context) {
	if d.run != nil {
		d.run.Close(ctx)
	}
}

// Commit implements Target. Like Sqoop, it leaves _SUCCESS unless it appends.
func (d *Directory) Commit(ctx context.Context, _ dataset.Intake, changes commit.Changes) error {
	change := changes.In(d.Location.Path)
	if change.Mode = d.Mode; d.Mode != commit.Append || d.merges {
		change.Markers = append(change.Markers, "_SUCCESS")
	}
	if d.Mode == commit.Append {
		if err := d.checkMarkers(ctx, change); err != nil {
			return err
		}
	}
	err := d.run.Commit(ctx, changes)
	if errors.Is(err, commit.ErrOccupied) {
		return d.occupied()
	}
	return err
}

// checkMarkers refuses new text whose quotes mean something else than those already there.
func (d *Directory) checkMarkers(ctx context.Context, change *commit.Change) error {
	files, err := d.files(ctx)
	if err != nil {
		return err
	}
	present, _, err := files.List(ctx)
	if err == nil {
		err = text.CheckMarkers(append(store.Names(present), change.Markers...))
	}
	if err == nil && len(present) > 0 && slices.Contains(change.Markers, textrow.QuotedMarker) && !slices.Contains(store.Names(present), textrow.QuotedMarker) {
		err = d.checkUnquoted(ctx, change.Remove)
	}
	if err != nil {
		return fmt.Errorf("appending to %s: %w", d.Location, err)
	}
	return nil
}

// checkUnquoted refuses to mark the directory as quoted if that would change the rows that stay there.
func (d *Directory) checkUnquoted(ctx context.Context, going []string) error {
	return dataset.Dataset{Location: d.Location}.Files(ctx, d.Stores, func(f dataset.File) (bool, error) {
		if f.Format != format.Text || slices.Contains(going, path.Base(f.Name())) {
			return true, nil
		}
		found, err := text.StartsFieldWithQuote(f, d.Layout.Delimiters)
		if found {
			err = fmt.Errorf("a new value needs quotes, but %s has a field that begins with one, which would then read differently; "+
				"import everything anew with --delete-target-dir, or use another directory", f.Name())
		}
		return true, err
	})
}

func (d *Directory) occupied() error {
	return fmt.Errorf("output directory %s %w; add to it with --append, or replace it with --delete-target-dir, or merge into it with --merge-key", d.Location, commit.ErrOccupied)
}
