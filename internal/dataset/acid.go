package dataset

import (
	"context"
	"errors"
	"io/fs"

	"ladle/internal/acid"
	"ladle/internal/batch"
	"ladle/internal/format"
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
