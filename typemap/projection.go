package typemap

import (
	"errors"
	"fmt"
	"slices"

	"ladle/internal/batch"
)

// A Projection turns batches of one schema into another. It is not safe for concurrent use.
type Projection struct {
	// Constants may give a column with no source one value for every row, instead of NULL.
	Constants []*batch.Vector

	sources    []int
	converters []*Converter // nil for a column with no source
	out        *batch.Batch
}

// NewProjection fills column c of to from column sources[c] of from, or with NULLs where that is -1.
func NewProjection(from, to batch.Schema, sources []int, rules Rules) (*Projection, error) {
	p := &Projection{sources: sources, converters: make([]*Converter, len(to)), out: batch.New(to)}
	for c, source := range sources {
		if source < 0 {
			continue
		}
		var err error
		rules.clock = slices.Contains(rules.Clocks, source)
		if p.converters[c], err = NewConverter(from[source].Type, to[c].Type, rules); err != nil {
			return nil, fmt.Errorf("column %q: %w", from[source].Name, err)
		}
	}
	return p, nil
}

// Apply returns b in the other schema. The result lasts until the next call, or
// until b changes. An error is a *batch.ValueError about a column of the result.
func (p *Projection) Apply(b *batch.Batch) (*batch.Batch, error) {
	p.out.Rows = b.Rows
	for c, converter := range p.converters {
		if converter == nil {
			p.fill(c, b.Rows)
			continue
		}
		v, err := converter.Convert(b.Columns[p.sources[c]])
		if bad, ok := errors.AsType[*batch.ValueError](err); ok {
			bad.Column = c
			return nil, bad
		}
		p.out.Columns[c] = v
	}
	return p.out, nil
}

func (p *Projection) fill(c, rows int) {
	v := p.out.Columns[c]
	if v.Len() == rows {
		return
	}
	v.Reset()
	for range rows {
		if c < len(p.Constants) && p.Constants[c] != nil {
			v.AppendRow(p.Constants[c], 0)
		} else {
			v.AppendNull()
		}
	}
}
