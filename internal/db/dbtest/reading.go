package dbtest

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sync/errgroup"

	"ladle/internal/batch"
	"ladle/internal/batch/batchtest"
	"ladle/internal/db"
)

// A Reading is a snapshot of some selections.
type Reading struct {
	db.Snapshot
	Relations []*db.Relation
}

// Begin takes a snapshot, which is closed when the test ends if not before.
func (d DB) Begin(t testing.TB, readers int, selections ...db.Selection) Reading {
	t.Helper()
	return d.BeginWith(t, db.SnapshotOptions{Readers: readers}, selections...)
}

// BeginWith is Begin with every option.
func (d DB) BeginWith(t testing.TB, o db.SnapshotOptions, selections ...db.Selection) Reading {
	t.Helper()
	source := d.Open(t)
	var r Reading
	for _, s := range selections {
		r.Relations = append(r.Relations, Must(source.Describe(t.Context(), s))(t))
	}
	r.Snapshot = Must(source.Snapshot(t.Context(), r.Relations, o))(t)
	t.Cleanup(func() { r.Close() })
	return r
}

// Read reads a selection from start to end.
func (d DB) Read(t testing.TB, readers int, s db.Selection) Result {
	t.Helper()
	r := d.Begin(t, readers, s)
	defer r.Close()
	return Must(r.All(t.Context(), 0))(t)
}

// A Result is the rows of a relation. A misfit is spelled misfit:text.
type Result struct {
	Schema    batch.Schema
	Chunks    []db.Chunk
	Sizes     []int // of each chunk
	Rows      [][]string
	ZeroDates int64
}

// Sorted returns each row with | between its cells, shorter rows first so that numbers come in order.
func (r Result) Sorted() (lines []string) {
	for _, row := range r.Rows {
		lines = append(lines, strings.Join(row, "|"))
	}
	slices.SortFunc(lines, func(a, b string) int { return 2*(len(a)-len(b)) + strings.Compare(a, b) })
	return lines
}

// Schema gives each column its exact type, as an import into a new table does.
func (r Reading) Schema(ctx context.Context, i int) (schema batch.Schema, err error) {
	for c, column := range r.Relations[i].Columns {
		if column.Type.Unbounded() {
			whole, fraction, finite, err := r.Digits(ctx, r.Relations[i], c)
			if err != nil {
				return nil, err
			} else if finite {
				column.Type = column.Type.Bounded(whole, fraction)
			}
		}
		schema = append(schema, batch.Field{Name: column.Name, Type: column.Type.Exact()})
	}
	return schema, nil
}

// All cuts relation i, and reads its chunks at once.
func (r Reading) All(ctx context.Context, i int) (result Result, err error) {
	chunks, err := r.Cut(ctx, r.Relations[i])
	if err != nil {
		return result, err
	}
	return r.Some(ctx, i, chunks...)
}

// Some reads chunks of relation i at once.
func (r Reading) Some(ctx context.Context, i int, chunks ...db.Chunk) (result Result, err error) {
	result.Chunks = chunks
	if result.Schema, err = r.Schema(ctx, i); err != nil {
		return result, err
	}
	var mutex sync.Mutex
	var group errgroup.Group
	for _, chunk := range result.Chunks {
		group.Go(func() error {
			rows, err := r.Read(ctx, r.Relations[i], chunk, result.Schema)
			if err != nil {
				return err
			}
			cells, err := spell(rows, result.Schema)
			mutex.Lock()
			defer mutex.Unlock()
			result.Rows, result.Sizes = append(result.Rows, cells...), append(result.Sizes, len(cells))
			result.ZeroDates += rows.ZeroDates()
			return errors.Join(err, rows.Close())
		})
	}
	err = group.Wait()
	return result, err
}

func spell(rows db.Rows, schema batch.Schema) (all [][]string, err error) {
	for b := batch.New(schema); ; {
		if err := rows.Read(b); errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return all, err
		}
		cells := batchtest.Cells(b)
		for c, v := range b.Columns {
			for _, m := range v.Misfits {
				cells[m.Row][c] = "misfit:" + m.Text
			}
		}
		all = append(all, cells...)
	}
}
