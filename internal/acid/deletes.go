package acid

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"sync"
	"weak"

	"ladle/internal/batch"
	"ladle/internal/format"
	"ladle/internal/format/orc"
	"ladle/internal/store"
	"ladle/metastore"
)

// maxBlocks keeps a partition's deleted ids within about 32 MiB.
var maxBlocks = 1 << 18

// Deletes lists the delete events of one partition. Its exported part is plain data.
//
// If they fit, the deleted ids are read once and shared by the partition's open files.
// Otherwise each stripe of rows reads just the stripes of events that can concern it.
type Deletes struct {
	Writes metastore.Committed `json:"writes"`
	Files  []DeleteFile        `json:"files"`

	mutex    sync.Mutex
	shared   weak.Pointer[IDSet] // so that a finished partition costs nothing
	tooLarge bool
	stripes  [][]span // by file
}

// A DeleteFile is one file of a delete delta.
type DeleteFile struct {
	Path    string `json:"path"`
	After   int64  `json:"after"`
	Flushed *int64 `json:"flushed,omitempty"`
}

// A span bounds some row ids. Bucket is bounded apart, since a stripe has many writes of one bucket.
type span struct {
	low, high             RowID
	lowBucket, highBucket int64
}

var emptySpan = span{low: RowID{Write: math.MaxInt64}, high: RowID{Write: math.MinInt64}, lowBucket: math.MaxInt64, highBucket: math.MinInt64}

func (s *span) cover(ids []RowID) {
	for _, id := range ids {
		if id.Compare(s.low) < 0 {
			s.low = id
		}
		if id.Compare(s.high) > 0 {
			s.high = id
		}
		s.lowBucket, s.highBucket = min(s.lowBucket, id.Bucket), max(s.highBucket, id.Bucket)
	}
}

func (s span) meets(other span) bool {
	return s.low.Compare(other.high) <= 0 && other.low.Compare(s.high) <= 0 && s.lowBucket <= other.highBucket && other.lowBucket <= s.highBucket
}

// all returns every deleted id, or nil if they are too many.
func (d *Deletes) all(ctx context.Context, files store.FS) (*IDSet, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if set := d.shared.Value(); set != nil || d.tooLarge {
		return set, nil
	}
	set, stripes := new(IDSet), make([][]span, len(d.Files))
	for i := range d.Files {
		err := d.read(ctx, files, i, func(int) bool {
			stripes[i] = append(stripes[i], emptySpan)
			return true
		}, func(stripe int, ids []RowID) {
			if stripes[i][stripe].cover(ids); len(set.blocks) <= maxBlocks {
				set.Add(ids...)
			}
		})
		if err != nil {
			return nil, err
		}
	}
	if d.tooLarge = len(set.blocks) > maxBlocks; d.tooLarge {
		d.stripes = stripes
		return nil, nil
	}
	d.shared = weak.Make(set)
	return set, nil
}

// among returns the deleted ids near those that scan yields, after all has found too many.
func (d *Deletes) among(ctx context.Context, files store.FS, scan func(use func([]RowID)) error) (*IDSet, error) {
	set, rows := new(IDSet), emptySpan
	if err := scan(func(ids []RowID) { rows.cover(ids); set.Add(ids...) }); err != nil {
		return nil, err
	}
	for _, b := range set.blocks {
		*b = block{}
	}
	c := cursor{set: set}
	for i, stripes := range d.stripes {
		if !slices.ContainsFunc(stripes, rows.meets) {
			continue
		}
		err := d.read(ctx, files, i, func(stripe int) bool { return stripe < len(stripes) && rows.meets(stripes[stripe]) }, func(_ int, ids []RowID) {
			for _, id := range ids {
				if b := c.find(id); b != nil {
					b.add(id)
				}
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return set, nil
}

// read passes on the ids that committed writes delete in the wanted stripes of one file.
func (d *Deletes) read(ctx context.Context, files store.FS, i int, wanted func(stripe int) bool, use func(stripe int, ids []RowID)) error {
	listed := d.Files[i]
	f, err := openORC(ctx, files, listed.Path, listed.Flushed)
	if err != nil {
		return err
	}
	defer f.Close()
	if f.Parts() > 0 && !isWrapped(f.Schema()) {
		return fmt.Errorf("%s: %w", listed.Path, errNotWrapped)
	}
	writes := writeFilter{Committed: d.Writes, after: listed.After}
	b, ids := batch.New(header), []RowID(nil)
	for stripe := range f.Parts() {
		if !wanted(stripe) {
			continue
		}
		r, err := f.Read(stripe, headerColumns)
		if err != nil {
			return err
		}
		err = eachBatch(r, b, func() error {
			ids = ids[:0]
			for row := range b.Rows {
				if b.Columns[operationColumn].Ints[row] != deletion {
					return fmt.Errorf("%s has an event that is no deletion; have Hive run a major compaction of the table", listed.Path)
				}
				if writes.has(b.Columns[changeColumn].Ints[row]) {
					ids = append(ids, idAt(b, row))
				}
			}
			use(stripe, ids)
			return context.Cause(ctx)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// eachBatch refills b and calls use until r ends, and closes r.
func eachBatch(r batch.Reader, b *batch.Batch, use func() error) error {
	defer r.Close()
	for {
		err := r.Read(b)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			err = use()
		}
		if err != nil {
			return err
		}
	}
}

type openFile struct {
	orc.File
	io.Closer
}

func openORC(ctx context.Context, files store.FS, path string, flushed *int64) (openFile, error) {
	in, err := files.Open(ctx, path)
	if err != nil {
		return openFile{}, err
	}
	f, err := readFooter(in, nil, flushed)
	if err != nil {
		in.Close()
	}
	return openFile{f, in}, err
}

// readFooter takes a file to end at flushed, unless that is nil.
func readFooter(in format.Input, declared batch.Schema, flushed *int64) (orc.File, error) {
	if flushed != nil {
		in = shortened{in, *flushed}
	}
	f, err := orc.Format{}.Open(in, declared, format.Layout{})
	if err != nil {
		return nil, err
	}
	return f.(orc.File), nil
}

type shortened struct {
	format.Input
	size int64
}

func (s shortened) Size() int64 { return s.size }
