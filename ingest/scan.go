package ingest

import (
	"context"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"

	"ladle/internal/batch"
	"ladle/internal/dataset"
	"ladle/internal/db"
	"ladle/typemap"
)

// scanFiles reads some columns of a source, in just their types. Each visitor is
// used by one goroutine at a time, so there are as many of those as of visitors.
func (p *Plan) scanFiles(ctx context.Context, stores dataset.Stores, source *dataset.Source, columns batch.Schema, visitors ...func(*batch.Batch)) error {
	rules, err := p.rules()
	if err != nil {
		return err
	}
	free := make(chan func(*batch.Batch), len(visitors))
	for _, visit := range visitors {
		free <- visit
	}
	group, groupCtx := errgroup.WithContext(ctx)
	for at := range source.Files() {
		if groupCtx.Err() != nil {
			break
		}
		rows, err := source.Open(groupCtx, stores, at, columns)
		if err != nil {
			group.Go(func() error { return err })
			break
		}
		var parts sync.WaitGroup
		for part := range rows.Parts() {
			visit := <-free
			parts.Add(1)
			group.Go(func() error {
				defer func() { parts.Done(); free <- visit }()
				return scanPart(groupCtx, rows, part, columns, rules, visit)
			})
		}
		group.Go(func() error { parts.Wait(); return rows.Close() })
	}
	if err := group.Wait(); ctx.Err() == nil {
		return err
	}
	return context.Cause(ctx)
}

func scanPart(ctx context.Context, rows *dataset.Rows, part int, columns batch.Schema, rules typemap.Rules, visit func(*batch.Batch)) error {
	rules.DelimsReplacement = nil // what is stored stays as it is
	projection, err := typemap.NewProjection(rows.Schema, columns, inOrder(len(columns)), rules)
	if err != nil {
		return fmt.Errorf("%s: %w", rows.Name(), err)
	}
	return rows.Read(ctx, part, func(b *batch.Batch) error {
		if b, err = projection.Apply(b); err == nil {
			visit(b)
		}
		return err
	})
}

func inOrder(n int) []int {
	places := make([]int, n)
	for i := range places {
		places[i] = i
	}
	return places
}

// scanChunk passes on the rows of a chunk as they are read, until visit fails.
func (p *Plan) scanChunk(ctx context.Context, snapshot db.Snapshot, chunk db.Chunk, visit func(*batch.Batch) error) error {
	rows, err := snapshot.Read(ctx, p.Relation, chunk, p.Read)
	if err != nil {
		return fmt.Errorf("reading %s: %w", p.Source(), err)
	}
	defer rows.Close()
	for b, err := range batch.All(rows, batch.New(p.Read)) {
		if err != nil {
			return fmt.Errorf("reading %s: %w", p.Source(), err)
		}
		if err := visit(b); err != nil {
			return err
		}
	}
	return nil
}

// only returns a plan that reads from r just what fills some of the destination's Columns.
func (p *Plan) only(r *db.Relation, columns []int) *Plan {
	relation := *r
	few := &Plan{Relation: &relation, Sources: inOrder(len(columns)), Conversion: p.Conversion, Destination: p.Destination}
	relation.Columns, few.Destination.Schema, few.Destination.Keys = nil, nil, nil
	all := p.Destination.Columns()
	for _, c := range columns {
		relation.Columns = append(relation.Columns, p.Relation.Columns[p.Sources[c]])
		few.Read = append(few.Read, p.Read[p.Sources[c]])
		few.Destination.Schema = append(few.Destination.Schema, all[c])
	}
	return few
}
