package dataset

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"ladle/internal/batch"
	"ladle/internal/format"
	"ladle/typemap"
)

// A Visitor takes a batch, which lasts until it returns, and says whether it wants more.
type Visitor func(schema batch.Schema, b *batch.Batch) (more bool, err error)

// Scan reads every row, in the dataset's schema or else in each file's own.
func (d Dataset) Scan(ctx context.Context, stores Stores, visit Visitor) error {
	return d.Files(ctx, stores, func(f File) (bool, error) {
		s, err := newFileScan(f, d.Schema)
		more := true
		for part := 0; err == nil && more && part < s.file.Parts(); part++ {
			more, err = s.part(ctx, part, visit)
		}
		return more, err
	})
}

type fileScan struct {
	name       string
	file       format.File
	schema     batch.Schema
	columns    []int // of the file, that the schema uses
	stored     *batch.Batch
	projection *typemap.Projection
}

func newFileScan(f File, schema batch.Schema) (*fileScan, error) {
	file, err := f.Open()
	if err != nil {
		return nil, err
	}
	stored := file.Schema()
	// Old versions of Hive wrote no real names into ORC files.
	positional := schema == nil || !slices.ContainsFunc(stored, func(c batch.Field) bool {
		return c.Name != "_col"+strconv.Itoa(stored.Index(c.Name))
	})
	if schema == nil {
		schema = stored
	}
	s := &fileScan{name: f.Name(), file: file, schema: schema}
	var read batch.Schema
	sources := make([]int, len(schema))
	for c, column := range schema {
		at := c
		if !positional {
			at = stored.Index(column.Name)
		}
		if sources[c] = -1; at >= 0 && at < len(stored) {
			sources[c], s.columns, read = len(read), append(s.columns, at), append(read, stored[at])
		}
	}
	rules := typemap.Rules{Zone: time.UTC, MillisZone: time.UTC, BinaryIsText: true}
	if s.projection, err = typemap.NewProjection(read, schema, sources, rules); err != nil {
		return nil, fmt.Errorf("%s: %w", f.Name(), err)
	}
	s.stored = batch.New(read)
	return s, nil
}

func (s *fileScan) part(ctx context.Context, part int, visit Visitor) (more bool, err error) {
	rows, err := s.file.Read(part, s.columns)
	if err != nil {
		return false, err
	}
	defer rows.Close()
	for ctx.Err() == nil {
		if err := rows.Read(s.stored); errors.Is(err, io.EOF) {
			return true, nil
		} else if err != nil {
			return false, err
		}
		b, err := s.projection.Apply(s.stored)
		if bad, ok := errors.AsType[*batch.ValueError](err); ok {
			return false, fmt.Errorf("%s: column %q: %w", s.name, s.schema[bad.Column].Name, bad)
		}
		if more, err := visit(s.schema, b); !more || err != nil {
			return false, err
		}
	}
	return false, context.Cause(ctx)
}
