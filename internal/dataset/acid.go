package dataset

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path"

	"ladle/internal/acid"
	"ladle/internal/batch"
	"ladle/internal/commit"
	"ladle/internal/format"
	"ladle/internal/store"
	"ladle/metastore"
)

// ListSnapshot is ListTable for a transactional table. Each base or delta is a folder.
func ListSnapshot(ctx context.Context, stores Stores, roots []Folder, kind acid.Kind, s metastore.Snapshot) (folders []Folder, err error) {
	for _, root := range roots {
		files, err := stores.FS(ctx, root.Location)
		if err != nil {
			return nil, err
		}
		directories, err := acid.List(ctx, files, root.Location.Path, kind, s)
		if errors.Is(err, fs.ErrNotExist) && root.Partition != nil {
			// As in Hive, a partition with no directory has no rows.
			if _, missing := files.Stat(ctx, root.Location.Path); errors.Is(missing, fs.ErrNotExist) {
				continue
			}
		}
		if err != nil {
			return nil, err
		}
		for _, d := range directories {
			folder := root
			folder.Location.Path, folder.Files, folder.Acid = d.Path, d.Files, d.View
			folders = append(folders, folder)
		}
	}
	return folders, nil
}

// visibleRows reads the metadata of the folder's file i, which is open as file.
func (f *Folder) visibleRows(ctx context.Context, stores Stores, i int, file File) (format.File, error) {
	if f.Acid == nil {
		return file.Open()
	}
	files, err := stores.FS(ctx, f.Location)
	if err != nil {
		return nil, err
	}
	return f.Acid.Open(ctx, files, file.input, f.Files[i].Name)
}

// ReadWithIDs is Read for a full ACID table. The ids last as long as their batch.
func (r *Rows) ReadWithIDs(ctx context.Context, part int, use func(*batch.Batch, []acid.RowID) error) error {
	var ids []acid.RowID
	identifying := *r
	identifying.file = r.file.(*acid.File).Identifying(&ids)
	return identifying.Read(ctx, part, func(b *batch.Batch) error { return use(b, ids) })
}

// StageFile stages a file that is no series of rows, for the given path.
func StageFile(ctx context.Context, files store.FS, stage commit.Stage, final string, fill func(io.Writer) error) (commit.Part, error) {
	w, err := stage.Create(ctx, files, path.Dir(final), path.Base(final))
	if err != nil {
		return commit.Part{}, err
	}
	err = fill(w)
	part, closeErr := w.Close()
	return part, errors.Join(err, closeErr)
}

// StageDeletes stages the deletion of rows from a partition of a full ACID table that the run Merges into.
func (d *Destination) StageDeletes(ctx context.Context, files store.FS, stage commit.Stage, p Partition, ids *acid.IDSet) (Staged, error) {
	staged := Staged{Partition: p, Rows: -ids.Len(), Thinned: true}
	err := d.Acid.WriteDeletes(ids, d.Schema, d.LayoutOf(p), func(name string, fill func(io.Writer) error) error {
		part, err := StageFile(ctx, files, stage, p.Location.Join(name).Path, fill)
		staged.Parts = append(staged.Parts, part)
		return err
	})
	return staged, err
}
