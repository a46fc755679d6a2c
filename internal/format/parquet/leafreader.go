package parquet

import (
	"errors"
	"fmt"
	"slices"

	pq "github.com/parquet-go/parquet-go/format"

	"ladle/internal/batch"
	"ladle/internal/format"
)

// The most that one row may hold in one leaf.
const (
	maxRowEntries = 1 << 24
	maxRowSize    = maxPageSize + batch.MaxBytes
)

// cellSize is the most that a row of a vector takes, apart from its bytes.
const cellSize = 17

var errFewRows = fmt.Errorf("%w: a column has fewer rows than its row group", errDamaged)

// A leafReader turns the entries of a column chunk into whole rows.
type leafReader struct {
	pageReader
	// reps and defs hold the levels of the entries taken in this step, and then of some still in the open page.
	reps, defs []int32
	taken      int
}

func newLeafReader(in format.Input, l *leaf, chunk *pq.ColumnChunk, s *scratch) (*leafReader, error) {
	pages, err := newPageReader(in, l, chunk, s)
	return &leafReader{pageReader: pages}, err
}

// beginStep forgets the entries taken so far, and looks ahead.
func (r *leafReader) beginStep() error {
	r.reps, r.defs, r.taken = slices.Delete(r.reps, 0, r.taken), slices.Delete(r.defs, 0, r.taken), 0
	return r.lookAhead()
}

// lookAhead decodes levels up to a batch past those taken. It leaves a page only once all of it is taken.
func (r *leafReader) lookAhead() error {
	for r.taken == len(r.defs) && r.page.entries == 0 && r.unpaged > 0 {
		if err := r.nextPage(); err != nil {
			return err
		}
	}
	start := len(r.defs)
	n := min(r.page.entries, batch.MaxRows-(start-r.taken))
	r.page.entries -= n
	r.reps, r.defs = slices.Grow(r.reps, n)[:start+n], slices.Grow(r.defs, n)[:start+n]
	if err := r.page.reps.read(r.reps[start:]); err != nil {
		return err
	}
	return r.page.defs.read(r.defs[start:])
}

func (r *leafReader) hasMore() bool {
	return r.taken < len(r.defs) || r.page.entries > 0 || r.unpaged > 0
}

// rowsWithin counts the rows known to fit in so many entries.
func (r *leafReader) rowsWithin(entries int) (rows int) {
	if r.lists == 0 {
		return min(entries, len(r.defs))
	}
	for i := 1; i <= entries && i < len(r.reps); i++ {
		if r.reps[i] == 0 {
			rows++
		}
	}
	return rows
}

// read appends the values of so many rows to v. A row may go on in the next page.
func (r *leafReader) read(v *batch.Vector, rows int) error {
	if len(r.reps) > 0 && r.reps[0] != 0 {
		return damaged("a column starts in the middle of a row")
	}
	for {
		end := r.taken
		if r.lists == 0 {
			end = min(rows, len(r.defs))
			rows -= end
		}
		for limit := min(len(r.reps), end+1+batch.MaxBytes/(r.page.widest+cellSize)); r.lists > 0 && end < limit; end++ {
			if r.reps[end] == 0 {
				if rows == 0 {
					return r.take(v, end)
				}
				rows--
			}
		}
		if err := r.take(v, end); err != nil {
			return err
		}
		if r.lists == 0 || !r.hasMore() {
			if rows > 0 {
				return errFewRows
			}
			return nil
		}
		if err := r.lookAhead(); err != nil {
			return err
		}
	}
}

// take appends the entries up to end, which all lie in the open page.
func (r *leafReader) take(v *batch.Vector, end int) error {
	defs := r.defs[r.taken:end]
	if r.taken = end; end > maxRowEntries || len(v.Data) > maxRowSize {
		return errors.New("a row holds more than 16 million items or 1 GiB")
	}
	var present, rows int
	for _, def := range defs {
		if def == r.def {
			present++
		}
		if def >= r.slot {
			rows++
		}
	}
	start := v.Len()
	if err := r.appendValues(v, present); err != nil || present == rows {
		return err
	}
	v.Nulls = append(v.Nulls, make([]bool, start-len(v.Nulls))...)
	for _, def := range defs {
		if def >= r.slot {
			v.Nulls = append(v.Nulls, def != r.def)
		}
	}
	spreadOut(v, start)
	return nil
}

// spreadOut moves the values from row start on to their places between the NULLs, and trims v.Nulls.
func spreadOut(v *batch.Vector, start int) {
	nulls := v.Nulls[start:]
	switch v.Type.Kind {
	case batch.Float, batch.Double:
		v.Floats = spread(v.Floats, start, nulls, false)
	case batch.Decimal:
		v.Decimals = spread(v.Decimals, start, nulls, false)
	case batch.Timestamp, batch.Instant:
		v.Times = spread(v.Times, start, nulls, false)
	case batch.String, batch.Binary:
		v.Offsets = spread(v.Offsets, start+1, nulls, true)
	default:
		v.Ints = spread(v.Ints, start, nulls, false)
	}
	for !v.Nulls[len(v.Nulls)-1] {
		v.Nulls = v.Nulls[:len(v.Nulls)-1]
	}
}

// spread gives a NULL the zero value, or with repeat the value before it.
func spread[T any](values []T, start int, nulls []bool, repeat bool) []T {
	last := len(values) - 1
	values = slices.Grow(values, len(nulls))[:start+len(nulls)]
	for i := len(nulls) - 1; i >= 0; i-- {
		var value T
		if !nulls[i] || repeat {
			value = values[last]
		}
		if values[start+i] = value; !nulls[i] {
			last--
		}
	}
	return values
}
