// Package export plans and runs an export: the rows of a Hive table or of files,
// into a database in one transaction.
package export

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"ladle/internal/dataset"
	"ladle/internal/db"
)

// One connection takes all the rows, so more decoders than this would only hold memory.
const maxWorkers = 8

// Options shapes an export.
type Options struct {
	Workers int // the most file parts to decode at once
	// Zone, if set, is the one in which the files' timestamps are to be understood.
	Zone *time.Location
	// Create makes the destination's table, with the source's columns.
	Create bool
	// Verbatim names the columns whose infinities, impossible dates and the like are left for the server to read.
	Verbatim []string
}

// A Job is an export that is planned and has changed nothing yet.
type Job struct {
	Plan    *Plan
	Workers int

	stores dataset.Stores
	sink   db.Sink
	meter  meter
}

// Prepare plans an export, and refuses what cannot work.
func Prepare(ctx context.Context, stores dataset.Stores, source *dataset.Source, sink db.Sink, d db.Destination, o Options) (*Job, error) {
	p := planner{stores: stores, sink: sink, options: o, Plan: Plan{Source: source}}
	if err := p.plan(ctx, d); err != nil {
		return nil, err
	}
	workers := min(max(o.Workers, 1), max(runtime.GOMAXPROCS(0), 2), maxWorkers)
	job := &Job{Plan: &p.Plan, Workers: workers, stores: stores, sink: sink}
	_, job.meter.total = source.Size()
	return job, nil
}

// Run loads every row, or none.
func (j *Job) Run(ctx context.Context) (db.Counts, error) {
	rows := j.startFeed(ctx)
	counts, err := j.sink.Load(ctx, j.Plan.Target, j.Plan.Load, rows)
	_ = rows.Close() // a decoder's error has reached Load
	if rows.failure != nil && errors.Is(err, rows.failure) {
		return counts, rows.failure
	}
	if bad, ok := errors.AsType[*db.RowError](err); ok && bad.Row > 0 {
		if at, found := rows.ledger.find(bad.Row - 1); found {
			return counts, fmt.Errorf("%s: %w", j.locate(ctx, at), err)
		}
	}
	return counts, err
}

// locate names the file of a row, and the line or row in it if the file can still be read.
func (j *Job) locate(ctx context.Context, at position) string {
	source := j.Plan.Source
	rows, err := source.Open(ctx, j.stores, at.file, j.Plan.Read)
	if err != nil {
		return source.Location(at.file).String()
	}
	defer rows.Close()
	return rows.Locate(at.part, at.row)
}
