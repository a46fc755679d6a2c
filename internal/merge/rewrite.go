package merge

import (
	"context"
	"fmt"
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
	open := func() (err error) {
		if out == nil {
			out, err = t.Create(ctx, fs, t.Stage, r.into, r.number)
		}
		return err
	}
	var rows []int32
	kept := batch.New(t.Schema)
	err = r.scan(ctx, t.Schema, func(b *batch.Batch, first int64) error {
		rows = rows[:0]
		for row := range b.Rows {
			if !r.loses(first + int64(row)) {
				rows = append(rows, int32(row))
			}
		}
		if len(rows) == 0 {
			return nil
		} else if len(rows) < b.Rows {
			kept.Reset()
			kept.Gather(b, rows)
			b = kept
		}
		if err := open(); err != nil {
			return err
		}
		return out.Write(b)
	})
	if err == nil && t.WantsEmptyBuckets() {
		err = open()
	}
	if out == nil {
		return dataset.Staged{Partition: r.into}, err
	} else if err != nil {
		out.Abandon()
		return dataset.Staged{}, err
	}
	return out.Close()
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
