package acid

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"path"
	"slices"
	"strings"

	"ladle/internal/batch"
	"ladle/internal/store"
	"ladle/metastore"
)

// A Directory is a base, a delta, or the files from before a table was transactional.
type Directory struct {
	Path  string
	Files []store.Entry // a name may lead through subdirectories
	View  *View         // nil if the files are read as they are
}

// List finds what a snapshot sees of an unpartitioned table, or of one partition, oldest first.
func List(ctx context.Context, files store.FS, dir string, kind Kind, s metastore.Snapshot) ([]Directory, error) {
	l := lister{files, dir, kind, s}
	entries, err := files.List(ctx, dir)
	if err != nil {
		return nil, err
	}
	versions, originals, err := classify(entries)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	base, err := chooseBase(versions, s, func(v version) (bool, error) { return l.compacted(ctx, v) })
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	first, covered := choice{after: math.MinInt64}, int64(0)
	if base != nil {
		first.version, covered = *base, max(0, base.high)
	}
	deletes, err := l.deletes(ctx, chooseDeltas(versions, deletePrefix, covered, s))
	if err != nil {
		return nil, err
	}
	var found []Directory
	for _, c := range append([]choice{first}, chooseDeltas(versions, deltaPrefix, covered, s)...) {
		d, err := l.directory(ctx, c, originals)
		if err != nil {
			return nil, err
		}
		if d.View != nil {
			d.View.Deletes = deletes
		}
		if len(d.Files) > 0 {
			found = append(found, d)
		}
	}
	return found, nil
}

func classify(entries []store.Entry) (versions []version, originals []store.Entry, err error) {
	for _, e := range entries {
		switch {
		case e.IsDir && isVersion(e.Name):
			v, err := parseVersion(e.Name)
			if err != nil {
				return nil, nil, err
			}
			versions = append(versions, v)
		case !store.Hidden(e.Name):
			originals = append(originals, e)
		}
	}
	return versions, originals, nil
}

type lister struct {
	fs       store.FS
	dir      string
	kind     Kind
	snapshot metastore.Snapshot
}

// compacted reads the mark that Hive 3's compactor leaves in a base. Hive 4's is in the name.
func (l lister) compacted(ctx context.Context, base version) (bool, error) {
	if base.compactor != 0 {
		return true, nil
	}
	f, err := l.fs.Open(ctx, path.Join(l.dir, base.name, metadataName))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer f.Close()
	const longest = 1 << 16
	var metadata struct{ DataFormat string }
	if err := json.NewDecoder(io.NewSectionReader(f, 0, min(longest, f.Size()))).Decode(&metadata); err != nil {
		return false, fmt.Errorf("%s: %w", f.Name(), err)
	}
	return metadata.DataFormat == "compacted", nil
}

// directory lists a choice, where the one with no name stands for the original files.
func (l lister) directory(ctx context.Context, c choice, entries []store.Entry) (d Directory, err error) {
	if d.Path = path.Join(l.dir, c.name); c.name != "" {
		if entries, err = l.fs.List(ctx, d.Path); err != nil {
			return d, err
		}
	}
	if d.Files, err = l.descend(ctx, d.Path, "", entries); err != nil {
		return d, err
	}
	// Hive numbers plain files' rows in the order of their whole paths.
	slices.SortFunc(d.Files, func(a, b store.Entry) int { return cmp.Compare(a.Name, b.Name) })
	if l.kind == Full {
		d.View = &View{Writes: l.snapshot.Writes, After: c.after, Base: c.prefix == basePrefix}
		err = l.applyFlushes(ctx, &d)
	}
	if d.Files = slices.DeleteFunc(d.Files, func(e store.Entry) bool { return e.Size == 0 }); err == nil && l.kind == Full {
		err = l.numberPlainFiles(ctx, d, c.version)
	}
	return d, err
}

func (l lister) descend(ctx context.Context, root, below string, entries []store.Entry) (files []store.Entry, err error) {
	if strings.Count(below, "/") > batch.MaxDepth {
		return nil, fmt.Errorf("%s has directories more than %d deep; look for a link that loops", root, batch.MaxDepth)
	}
	for _, e := range entries {
		if store.Hidden(e.Name) {
			continue
		}
		if e.Name = path.Join(below, e.Name); !e.IsDir {
			files = append(files, e)
			continue
		}
		within, err := l.fs.List(ctx, path.Join(root, e.Name))
		if err == nil {
			within, err = l.descend(ctx, root, e.Name, within)
		}
		if err != nil {
			return nil, err
		}
		files = append(files, within...)
	}
	return files, nil
}

// applyFlushes reads and drops the side files in which a streaming writer lists the
// lengths at which its file is whole.
func (l lister) applyFlushes(ctx context.Context, d *Directory) error {
	const size = 8
	var kept []store.Entry
	for _, e := range d.Files {
		name, isSide := strings.CutSuffix(e.Name, flushedSuffix)
		if !isSide {
			kept = append(kept, e)
			continue
		}
		f, err := l.fs.Open(ctx, path.Join(d.Path, e.Name))
		if err != nil {
			return err
		}
		last := make([]byte, size)
		n, _ := f.ReadAt(last, max(0, f.Size()/size*size-size))
		if f.Close(); n < size {
			return fmt.Errorf("%s is being written by a streaming client, and its length cannot be read; run again once that has moved on", f.Name())
		}
		if d.View.Flushed == nil {
			d.View.Flushed = map[string]int64{}
		}
		d.View.Flushed[name] = int64(binary.BigEndian.Uint64(last))
	}
	for _, e := range kept {
		if flushed := d.View.Flushed[e.Name]; flushed < 0 || flushed > e.Size {
			return fmt.Errorf("%s is being written by a streaming client, and not all of it can be read; run again once that has moved on", path.Join(d.Path, e.Name))
		}
	}
	d.Files = kept
	return nil
}

// numberPlainFiles gives ids to the rows of original and loaded files. They run on across a bucket's files.
func (l lister) numberPlainFiles(ctx context.Context, d Directory, v version) error {
	latest := map[int]string{} // by bucket
	for _, e := range d.Files {
		name := path.Base(e.Name)
		if strings.HasPrefix(name, bucketPrefix) {
			continue
		}
		number, ok := plainNumber(name)
		if !ok {
			return fmt.Errorf("%s is not a name that Hive allows in a full ACID table; move the file away, and add it with LOAD DATA", path.Join(d.Path, e.Name))
		}
		first := RowID{Write: v.high, Bucket: packBucket(number, max(0, v.statement))}
		if before, ok := latest[number]; ok {
			f, err := openORC(ctx, l.fs, path.Join(d.Path, before), nil)
			if err != nil {
				return err
			}
			first.Row = d.View.Plain[before].Row + f.RowsBefore(f.Parts())
			f.Close()
		}
		if d.View.Plain == nil {
			d.View.Plain = map[string]RowID{}
		}
		d.View.Plain[e.Name], latest[number] = first, e.Name
	}
	return nil
}

// deletes returns nil if there are none.
func (l lister) deletes(ctx context.Context, chosen []choice) (*Deletes, error) {
	deletes := &Deletes{Writes: l.snapshot.Writes}
	for _, c := range chosen {
		d, err := l.directory(ctx, c, nil)
		if err != nil || d.View == nil {
			return nil, cmp.Or(err, fmt.Errorf("%s has deleted rows, but its table is insert-only; move the directory out of the table", d.Path))
		}
		for _, e := range d.Files {
			f := DeleteFile{Path: path.Join(d.Path, e.Name), After: c.after}
			if flushed, ok := d.View.Flushed[e.Name]; ok {
				f.Flushed = &flushed
			}
			deletes.Files = append(deletes.Files, f)
		}
	}
	if len(deletes.Files) == 0 {
		return nil, nil
	}
	return deletes, nil
}
