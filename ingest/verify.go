package ingest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"ladle/internal/batch"
	"ladle/internal/compare"
	"ladle/internal/dataset"
	"ladle/internal/db"
	"ladle/internal/suggest"
	"ladle/typemap"
)

// A Verdict says how a table differs from what an import of its source would put there.
type Verdict struct {
	Source string `json:"source"`
	Table  string `json:"table"`
	*compare.Verdict
	Compared []string `json:"compared"`
	Key      []string `json:"key,omitempty"`
	// Absent names the source's columns that the table lacks, which count as a difference.
	Absent []string `json:"absent,omitempty"`
}

// Verify compares the rows of a table with one snapshot of its source. If no key
// is given, the source's tells which rows belong together.
func Verify(ctx context.Context, source db.Source, selection db.Selection, table *dataset.Source, key []string, o Options) (_ *Verdict, err error) {
	o.Evolve = true
	p := &planner{options: o, held: dataset.Dataset{Schema: table.Schema, Zone: table.Zone}, fixed: true}
	if p.relation, err = source.Describe(ctx, selection); err != nil {
		return nil, err
	}
	if err := p.match(ctx, source); err != nil {
		return nil, err
	}
	snapshot, err := source.Snapshot(ctx, []*db.Relation{p.relation}, db.SnapshotOptions{Readers: o.Workers, Relaxed: o.Relaxed})
	if err != nil {
		return nil, err
	}
	defer snapshot.Close()
	v := &verifier{Verdict: Verdict{Source: sourceName(p.relation), Table: table.Name}, options: o, snapshot: snapshot, table: table}
	if err := v.prepare(ctx, p); err != nil {
		return nil, err
	}
	places, err := v.findKey(key)
	if err != nil {
		return nil, err
	}
	v.Verdict.Verdict, err = compare.Compare(v.plan.Destination.Schema, places, func(side int, start func() func(compare.Rows)) error {
		if side == compare.Source {
			return v.readSource(ctx, start)
		}
		return v.readTable(ctx, start)
	})
	if err != nil {
		return nil, err
	}
	v.Equal = v.Equal && v.Absent == nil
	return &v.Verdict, snapshot.Confirm(ctx)
}

type verifier struct {
	Verdict
	options  Options
	snapshot db.Snapshot
	table    *dataset.Source
	plan     *Plan // of the columns that both sides have
}

func (v *verifier) prepare(ctx context.Context, p *planner) error {
	all, err := p.planReading(ctx, v.snapshot)
	if err != nil {
		return err
	}
	all.Conversion.ZoneNamed = all.Conversion.Zone != "" // a repeated hour is no difference
	for i, place := range p.places {
		if place < 0 {
			v.Absent = append(v.Absent, all.Read[i].Name)
		} else {
			all.Sources, all.Destination.Schema = append(all.Sources, i), append(all.Destination.Schema, p.held.Schema[place])
		}
	}
	if len(all.Sources) == 0 {
		return fmt.Errorf("table %s has no column of %s; is it the right table?", v.Table, v.Source)
	}
	v.plan = all.only(p.relation, inOrder(len(all.Sources)))
	v.Compared = v.plan.Destination.Schema.Names()
	if _, err := v.plan.projection(); err != nil {
		return fmt.Errorf("%w; leave the column out with --columns, or cast it in a --query", err)
	}
	v.plan.Chunks, err = v.snapshot.Cut(ctx, p.relation)
	return err
}

func (v *verifier) findKey(given []string) (places []int, err error) {
	if v.Key = given; given == nil {
		v.Key = v.plan.Relation.Key
	}
	for _, name := range v.Key {
		place := dataset.Find(v.plan.Read, name)
		if place < 0 && given != nil {
			return nil, fmt.Errorf("--key names %q, which is not being compared%s", name, suggest.Hint(name, v.plan.Read.Names()))
		} else if place < 0 {
			v.Key = nil
			return nil, nil
		}
		places = append(places, place)
	}
	return places, nil
}

func (v *verifier) readTable(ctx context.Context, start func() func(compare.Rows)) error {
	visitors := make([]func(*batch.Batch), v.options.decoders())
	for i := range visitors {
		visit := start()
		visitors[i] = func(b *batch.Batch) { visit(compare.Rows{Batch: b}) }
	}
	return v.plan.scanFiles(ctx, v.options.Stores, v.table, v.plan.Destination.Schema, visitors...)
}

func (v *verifier) readSource(ctx context.Context, start func() func(compare.Rows)) error {
	var taken atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	readers, _ := v.snapshot.Readers()
	for range readers {
		visit := start()
		group.Go(func() error {
			convert, err := v.plan.lenientProjection()
			for chunk, ok := take(v.plan.Chunks, &taken); ok && err == nil; chunk, ok = take(v.plan.Chunks, &taken) {
				err = v.plan.scanChunk(ctx, v.snapshot, chunk, func(b *batch.Batch) error { visit(convert(b)); return nil })
			}
			return err
		})
	}
	return group.Wait()
}

// lenientProjection is the projection of a plan whose columns are in order, but
// goes on past a value that the table could not hold, since that is a difference to report.
func (p *Plan) lenientProjection() (func(*batch.Batch) compare.Rows, error) {
	projections := make([]*typemap.Projection, len(p.Read))
	for c := range projections {
		var err error
		if projections[c], err = p.only(p.Relation, []int{c}).projection(); err != nil {
			return nil, err
		}
	}
	patched := batch.New(p.Destination.Schema)
	out := compare.Rows{Batch: &batch.Batch{Columns: slices.Clone(patched.Columns)}, Unfit: map[[2]int]string{}}
	return func(b *batch.Batch) compare.Rows {
		clear(out.Unfit)
		out.Rows = b.Rows
		for c, projection := range projections {
			converted, err := projection.Apply(&batch.Batch{Rows: b.Rows, Columns: b.Columns[c : c+1]})
			if _, unfit := errors.AsType[*batch.ValueError](err); unfit {
				out.Columns[c] = patched.Columns[c]
				convertEach(projection, b.Columns[c], out.Columns[c], func(row int, text string) { out.Unfit[[2]int{c, row}] = text })
			} else {
				out.Columns[c] = converted.Columns[0]
			}
		}
		return out
	}, nil
}

// convertEach converts a value at a time, and leaves NULL in the place of those that fail.
func convertEach(projection *typemap.Projection, from, to *batch.Vector, failed func(row int, text string)) {
	one := &batch.Batch{Rows: 1, Columns: []*batch.Vector{batch.NewVector(from.Type)}}
	to.Reset()
	for row := range from.Len() {
		one.Columns[0].Reset()
		text, misfit := typemap.MisfitAt(from, row)
		if misfit {
			one.Columns[0].AppendMisfit(text)
		} else {
			one.Columns[0].AppendRow(from, row)
		}
		if converted, err := projection.Apply(one); err == nil {
			to.AppendRow(converted.Columns[0], 0)
			continue
		} else if !misfit {
			text = string(from.SpellJSON(nil, row))
		}
		to.AppendNull()
		failed(row, text)
	}
}
