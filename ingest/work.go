package ingest

import (
	"context"

	"ladle/internal/checksum"
	"ladle/internal/commit"
	"ladle/internal/dataset"
	"ladle/internal/db"
)

// Work is all that the tasks of a job must know. It is plain data, with no secrets.
type Work struct {
	Orders []Order `json:"orders"`
	// Snapshot lets a task in another process join the job's.
	Snapshot db.Token `json:"snapshot"`
	// RowsPerSecond limits all tasks together, unless it is 0.
	RowsPerSecond int64 `json:"rows_per_second,omitempty"`
}

// An Order is a plan and the place where its files wait.
type Order struct {
	*Plan
	Stage commit.Stage `json:"stage"`
	// Existing has the table's partitions, for tasks that cannot ask the target.
	Existing map[string]dataset.Partition `json:"existing,omitempty"`
	target   Target
}

// Relations lists what the work reads.
func (w *Work) Relations() (relations []*db.Relation) {
	for _, o := range w.Orders {
		relations = append(relations, o.Relation)
	}
	return relations
}

// partitions finds those of the names that the table has already.
func (o *Order) partitions(ctx context.Context, names []string) (map[string]dataset.Partition, error) {
	if o.target == nil {
		return o.Existing, nil
	}
	return o.target.Partitions(ctx, names)
}

// An Engine runs a job's tasks on other machines.
type Engine interface {
	// Check refuses plans that it cannot run, before anything is staged.
	Check(plans []*Plan) error
	// Move runs that many tasks, and returns the result of exactly one attempt of
	// each. Meanwhile it passes the sum of their Progress to progress.
	Move(ctx context.Context, w *Work, tasks int, progress func(Counts)) ([]Result, error)
}

// A Result is what one task staged, with a report for each order. It is plain data.
type Result []Report

// A Report is what some of a plan's chunks became.
type Report struct {
	Intake    dataset.Intake `json:"intake"`
	Rows      int64          `json:"rows"` // as read
	ZeroDates int64          `json:"zero_dates,omitempty"`
	// Sums covers the columns that come from the source, if the plan asks for it.
	Sums checksum.Sums `json:"sums,omitzero"`
}

func newReport() Report { return Report{Intake: dataset.Intake{}} }

func (r *Report) add(other Report) {
	r.Rows, r.ZeroDates = r.Rows+other.Rows, r.ZeroDates+other.ZeroDates
	r.Sums.Merge(other.Sums)
	for _, s := range other.Intake {
		r.Intake.Add(*s)
	}
}

func (r *Report) counts() Counts {
	c := Counts{Rows: r.Rows, ZeroDates: r.ZeroDates}
	for name, s := range r.Intake {
		if name != "" {
			c.Partitions++
		}
		for _, p := range s.Parts {
			c.Files, c.Bytes = c.Files+1, c.Bytes+p.Size
		}
	}
	return c
}
