package acid

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"ladle/internal/batch"
	"ladle/internal/format"
	"ladle/internal/format/orc"
	"ladle/internal/store"
	"ladle/metastore"
)

// A View is plain data that says which rows count in a directory of a full ACID table.
type View struct {
	Writes metastore.Committed `json:"writes"`
	After  int64               `json:"after"` // the writes up to this one are read elsewhere
	Base   bool                `json:"base,omitempty"`
	// Plain has the id of the first row of each file that stores no ids.
	Plain map[string]RowID `json:"plain,omitempty"`
	// Flushed has the length of each file that a streaming writer has not closed.
	Flushed map[string]int64 `json:"flushed,omitempty"`
	Deletes *Deletes         `json:"deletes,omitempty"`
}

var errNotWrapped = errors.New("its rows have no ids, although its name says so; move it away, and add it with LOAD DATA")

// A File shows the visible rows of a file, with the table's columns only.
type File struct {
	stored orc.File
	view   *View
	first  *RowID // nil if the rows have ids of their own
	name   string
	// deleted gives a set that has the deleted ids of a stripe.
	deleted func(stripe int) (*IDSet, error)
	ids     *[]RowID
}

// Open reads the metadata of the file that was listed under name. ctx governs all reading of it.
func (v *View) Open(ctx context.Context, files store.FS, in format.Input, name string) (f *File, err error) {
	f = &File{view: v, name: in.Name()}
	var flushed *int64
	if length, ok := v.Flushed[name]; ok {
		flushed = &length
	}
	if f.stored, err = readFooter(in, wrappedNothing, flushed); err != nil {
		return nil, err
	}
	if first, ok := v.Plain[name]; ok {
		f.first = &first
	} else if !isWrapped(f.stored.Schema()) {
		return nil, fmt.Errorf("%s: %w", in.Name(), errNotWrapped)
	} else {
		f.stored = f.stored.Unwrap()
	}
	all := new(IDSet)
	if v.Deletes != nil {
		all, err = v.Deletes.all(ctx, files)
	}
	f.deleted = func(stripe int) (*IDSet, error) {
		if all != nil {
			return all, nil
		}
		return v.Deletes.among(ctx, files, func(use func([]RowID)) error { return f.scanIDs(stripe, use) })
	}
	return f, err
}

// wrappedNothing is the schema of a file that has no bytes yet.
var wrappedNothing = append(slices.Clone(header), batch.Field{Type: batch.Type{Kind: batch.Struct}})

// Schema gives the table's columns as the file stores them.
func (f *File) Schema() batch.Schema {
	if f.first != nil {
		return f.stored.Schema()
	}
	return f.stored.Schema()[rowColumn+1:]
}

// Parts is the number of stripes, of which any may have no visible row.
func (f *File) Parts() int { return f.stored.Parts() }

// Identifying returns f with readers that leave the ids of each batch's rows in *ids.
func (f *File) Identifying(ids *[]RowID) *File {
	identifying := *f
	identifying.ids = ids
	return &identifying
}

// Read decodes the visible rows of one stripe.
func (f *File) Read(stripe int, columns []int) (batch.Reader, error) {
	deleted, err := f.deleted(stripe)
	if err != nil {
		return nil, err
	}
	return f.newReader(stripe, columns, deleted)
}

func (f *File) newReader(stripe int, columns []int, deleted *IDSet) (_ *reader, err error) {
	r := &reader{file: f, deleted: cursor{set: deleted}, writes: writeFilter{Committed: f.view.Writes, after: f.view.After}, stored: new(batch.Batch)}
	var schema batch.Schema
	for _, c := range columns {
		schema = append(schema, f.Schema()[c])
	}
	if r.spare = batch.New(schema); f.first != nil {
		r.next = *f.first
		r.next.Row += f.stored.RowsBefore(stripe)
	} else {
		r.stored = batch.New(header)
		columns = append(slices.Clone(headerColumns), columns...)
		for i := range schema {
			columns[len(header)+i] += rowColumn + 1
		}
	}
	r.headers = len(r.stored.Columns)
	r.Reader, err = f.stored.Read(stripe, columns)
	return r, err
}

// scanIDs passes on the ids of a stripe's committed rows, deleted or not.
func (f *File) scanIDs(stripe int, use func([]RowID)) error {
	r, err := f.newReader(stripe, nil, new(IDSet))
	if err != nil {
		return err
	}
	return eachBatch(r, new(batch.Batch), func() error { use(r.ids); return nil })
}

type reader struct {
	batch.Reader
	file    *File
	writes  writeFilter
	deleted cursor
	next    RowID // in a plain file

	stored  *batch.Batch // the header's columns, if any, and then the caller's
	headers int
	spare   *batch.Batch
	kept    []int // the visible rows of stored
	ids     []RowID
}

func (r *reader) Read(b *batch.Batch) error {
	r.stored.Columns = append(r.stored.Columns[:r.headers], b.Columns...)
	for b.Rows = 0; b.Rows == 0; b.Rows = len(r.kept) {
		if err := r.Reader.Read(r.stored); err != nil {
			return err
		}
		if err := r.sift(); err != nil {
			return err
		}
	}
	if b.Rows < r.stored.Rows {
		r.spare.Reset()
		for c, v := range r.spare.Columns {
			for _, row := range r.kept {
				v.AppendRow(b.Columns[c], row)
			}
		}
		r.spare.Rows = b.Rows
		b.Swap(r.spare)
	}
	if r.file.ids != nil {
		*r.file.ids = r.ids
	}
	return nil
}

// sift finds the visible rows.
func (r *reader) sift() error {
	r.kept, r.ids = r.kept[:0], r.ids[:0]
	for row := range r.stored.Rows {
		id := r.next
		if r.next.Row++; r.headers > 0 {
			if operation := r.stored.Columns[operationColumn].Ints[row]; operation != insertion && (operation != update || !r.file.view.Base) {
				return fmt.Errorf("%s has updates or deletions in the layout of Hive 2; have that version run a major compaction of the table", r.file.name)
			}
			if id = idAt(r.stored, row); !r.writes.has(r.stored.Columns[changeColumn].Ints[row]) {
				continue
			}
		}
		if !r.deleted.has(id) {
			r.kept, r.ids = append(r.kept, row), append(r.ids, id)
		}
	}
	return nil
}

// A writeFilter remembers its last answer, since rows come in long runs of one write.
type writeFilter struct {
	metastore.Committed
	after int64

	last          int64
	known, answer bool
}

func (f *writeFilter) has(write int64) bool {
	if write != f.last || !f.known {
		f.last, f.known, f.answer = write, true, write > f.after && f.Has(write)
	}
	return f.answer
}
