package merge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"strconv"

	"ladle/internal/batch"
	"ladle/internal/dataset"
	"ladle/internal/store"
)

// A rewrite stages a file again, without its losers.
type rewrite struct {
	*file
	into       dataset.Partition
	number     int
	supersedes []store.Location // the file, if it is published
	uncounted  bool             // its rows are in no count of the target's yet
}

var digits = regexp.MustCompile(`\d{1,9}`)

// numberIn finds a file's bucket or part number.
func numberIn(name string) int {
	number, _ := strconv.Atoi(digits.FindString(name))
	return number
}

func (t Target) rewriteAll(ctx context.Context, rewrites []rewrite, intake dataset.Intake) error {
	plain := *t.Destination
	plain.Statistics = false // those of the rows that go cannot be taken back
	t.Destination = &plain
	results := make([]dataset.Staged, len(rewrites))
	err := inParallel(ctx, len(rewrites), func(ctx context.Context, _, i int) (err error) {
		r := rewrites[i]
		if results[i], err = t.rewrite(ctx, r); !r.uncounted {
			results[i].Rows, results[i].Superseded, results[i].Thinned = -r.lost(), r.supersedes, true
		}
		return err
	})
	for i := 0; i < len(results) && err == nil; i++ {
		intake.Add(results[i])
	}
	return err
}

func (t Target) rewrite(ctx context.Context, r rewrite) (_ dataset.Staged, err error) {
	if err := t.checkColumns(ctx, r.file); err != nil {
		return dataset.Staged{}, err
	}
	fs, err := t.Stores.FS(ctx, t.Location)
	if err != nil {
		return dataset.Staged{}, err
	}
	var out *dataset.Output
	defer func() {
		if err != nil && out != nil {
			out.Abandon()
		}
	}()
	rows := r.survivors(ctx, t.Schema)
	defer rows.Close()
	// Often a single file is touched, so it is read on one core and written on another.
	for b, err := range batch.All(rows, batch.New(t.Schema), batch.New(t.Schema), batch.New(t.Schema), batch.New(t.Schema)) {
		if err == nil && out == nil {
			out, err = t.Create(ctx, fs, t.Stage, r.into, r.number)
		}
		if err == nil {
			err = out.Write(b)
		}
		if err != nil {
			return dataset.Staged{}, fmt.Errorf("writing %s again: %w", r.location(), err)
		}
	}
	if out == nil && !t.WantsEmptyBuckets() {
		return dataset.Staged{Partition: r.into}, nil
	} else if out == nil {
		if out, err = t.Create(ctx, fs, t.Stage, r.into, r.number); err != nil {
			return dataset.Staged{}, err
		}
	}
	finished := out
	out = nil
	return finished.Close()
}

// survivors is a batch.Reader of the rows that a file keeps.
type survivors struct {
	into *batch.Batch
	next func() (error, bool)
	stop func()
}

func (f *file) survivors(ctx context.Context, schema batch.Schema) batch.Reader {
	s := new(survivors)
	s.next, s.stop = iter.Pull(func(yield func(error) bool) {
		var rows []int32
		err := f.scan(ctx, schema, func(b *batch.Batch, first int64) error {
			rows = rows[:0]
			for row := range b.Rows {
				if !f.loses(first + int64(row)) {
					rows = append(rows, int32(row))
				}
			}
			s.into.Reset()
			if s.into.Gather(b, rows); len(rows) > 0 && !yield(nil) {
				return io.ErrClosedPipe
			}
			return nil
		})
		if !errors.Is(err, io.ErrClosedPipe) {
			yield(cmp.Or(err, io.EOF))
		}
	})
	return s
}

func (s *survivors) Read(b *batch.Batch) error {
	s.into = b
	err, _ := s.next()
	return err
}

func (s *survivors) Close() error {
	s.stop()
	return nil
}

// checkColumns refuses a directory's file that has other columns than the new rows.
func (t Target) checkColumns(ctx context.Context, f *file) error {
	if t.Table != "" {
		return nil
	}
	undeclared := *f.folder()
	undeclared.Schema = nil
	rows, err := (&dataset.Source{Folders: []dataset.Folder{undeclared}}).Open(ctx, f.stores, dataset.Place{File: f.at.File}, nil)
	if err != nil {
		return err
	}
	defer rows.Close()
	if len(rows.Schema) != len(t.Schema) {
		return fmt.Errorf("%s has %d columns, and the new rows have %d; choose the same ones with --columns, or import everything anew with --delete-target-dir",
			f.location(), len(rows.Schema), len(t.Schema))
	}
	return nil
}
