package main

import (
	"context"
	"errors"
	"io"
	"os"
	"strconv"

	"golang.org/x/sync/errgroup"

	"ladle/internal/batch"
	"ladle/internal/db"
	"ladle/internal/db/sources"
)

// floorMode, as the first argument, makes this program the floor: a process
// that reads a table as Ladle does and writes nothing.
const floorMode = "read-and-discard"

func floor(l load) entrant {
	l = load{database: l.database, table: l.table, link: l.link, mappers: l.mappers}
	return entrant{name: "floor", role: floorRole, load: l, stage: func(_ *bench, d dataset, _ place) (job, error) {
		self, err := os.Executable()
		return job{command: []string{self, floorMode, d.url(), d.name, strconv.Itoa(l.readers())}}, err
	}}
}

func readAndDiscard(ctx context.Context, url, table, mappers string) error {
	readers, err := strconv.Atoi(mappers)
	if err != nil {
		return err
	}
	source, err := sources.Open(ctx, db.Config{URL: url, User: setting("USER"), Password: setting("PASSWORD")})
	if err != nil {
		return err
	}
	defer source.Close()
	relation, err := source.Describe(ctx, db.Selection{Table: table})
	if err != nil {
		return err
	}
	snapshot, err := source.Snapshot(ctx, []*db.Relation{relation}, db.SnapshotOptions{Readers: readers})
	if err != nil {
		return err
	}
	defer snapshot.Close()
	chunks, err := snapshot.Cut(ctx, relation)
	if err != nil {
		return err
	}

	var schema batch.Schema
	for _, c := range relation.Columns {
		schema = append(schema, batch.Field{Name: c.Name, Type: c.Type.Exact()})
	}
	batches := make(chan *batch.Batch, readers)
	for range readers {
		batches <- batch.New(schema)
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, chunk := range chunks {
		b := <-batches
		group.Go(func() error {
			defer func() { batches <- b }()
			rows, err := snapshot.Read(ctx, relation, chunk, schema)
			if err != nil {
				return err
			}
			return errors.Join(drain(rows, b), rows.Close())
		})
	}
	return group.Wait()
}

func drain(rows db.Rows, b *batch.Batch) error {
	for {
		if err := rows.Read(b); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}
