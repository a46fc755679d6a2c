package textrow

import (
	"bytes"
	"fmt"
	"slices"

	"ladle/internal/batch"
	"ladle/internal/format/lines"
)

// Cells holds a run of bytes for each row: row i is Data[Offsets[i]:Offsets[i+1]].
type Cells struct {
	Data    []byte
	Offsets []int
}

// At returns row i.
func (c Cells) At(i int) []byte { return c.Data[c.Offsets[i]:c.Offsets[i+1]] }

// resize keeps c's memory for the given number of rows.
func (c *Cells) resize(rows int) {
	c.Offsets = slices.Grow(c.Offsets[:0], rows+1)[:rows+1]
}

// An Encoder spells batches a column at a time. What it returns lasts until the
// next call, and may share memory with the batch.
type Encoder struct {
	columns        []column
	separator, end []byte
	marker         string

	fields  []Cells
	rows    Cells
	suspect []bool
}

// A column spells all its values at once, and then looks closely only at those that may need care.
type column struct {
	// spell, if set, takes the place of Vector.Spell.
	spell func(dst []byte, v *batch.Vector, i int) ([]byte, error)
	// guard appends a suspect value in a form that reads back.
	guard func(dst, value []byte) ([]byte, error)
	// A value is suspect if it holds one of special or equals lookalike.
	special    [][]byte
	lookalike  []byte
	allSuspect bool
	null       []byte

	spelled, guarded Cells
}

// Marker names the file that must lie beside the rows spelled so far, or is "".
func (e *Encoder) Marker() string { return e.marker }

// Separator is what stands between the fields of a row.
func (e *Encoder) Separator() string { return string(e.separator) }

// End is what Rows puts after each row.
func (e *Encoder) End() []byte { return e.end }

// Fields returns the text of each column.
func (e *Encoder) Fields(b *batch.Batch) ([]Cells, error) {
	e.fields = e.fields[:0]
	for i := range e.columns {
		c, v := &e.columns[i], b.Columns[i]
		cells, failure := c.spellAll(v, b.Rows)
		if failure == nil {
			e.suspect = append(e.suspect[:0], make([]bool, b.Rows)...)
			if c.findSuspects(v.Type.Kind, cells, e.suspect) || v.HasNulls() {
				cells, failure = c.guardAll(v, cells, e.suspect)
			}
		}
		if failure != nil {
			failure.Column = i
			return nil, failure
		}
		e.fields = append(e.fields, cells)
	}
	return e.fields, nil
}

// Rows returns the text of each row, with its line end if the framing needs one.
func (e *Encoder) Rows(b *batch.Batch) (Cells, error) {
	fields, err := e.Fields(b)
	if err != nil {
		return Cells{}, err
	}
	punctuation := (len(fields)-1)*len(e.separator) + len(e.end)
	size := b.Rows * punctuation
	for _, f := range fields {
		size += len(f.Data)
	}
	if size > lines.MaxRow {
		if err := CheckLengths(fields, b.Rows, punctuation); err != nil {
			return Cells{}, err
		}
	}
	e.rows.resize(b.Rows)
	e.rows.Data = slices.Grow(e.rows.Data[:0], size)[:size]
	e.join(fields, punctuation)
	return e.rows, nil
}

// CheckLengths refuses a row that readers would, given what it holds besides its fields.
func CheckLengths(fields []Cells, rows, punctuation int) error {
	for row := range rows {
		size, longest := punctuation, 0
		for c, f := range fields {
			size += len(f.At(row))
			if len(f.At(row)) > len(fields[longest].At(row)) {
				longest = c
			}
		}
		if size > lines.MaxRow {
			return &batch.ValueError{Column: longest, Row: row, Err: fmt.Errorf(
				"the row takes %d bytes in this format, above the limit of %d MiB: store it as ORC or Parquet", size, lines.MaxRow>>20)}
		}
	}
	return nil
}

// spellAll spells every slot of v. What it gives for a NULL is of no use.
func (c *column) spellAll(v *batch.Vector, rows int) (Cells, *batch.ValueError) {
	kind := v.Type.Kind
	if kind.IsText() {
		return Cells{v.Data[:v.Offsets[rows]], v.Offsets[:rows+1]}, nil
	}
	c.spelled.resize(rows)
	data, ends := c.spelled.Data[:0], c.spelled.Offsets[1:]
	switch {
	case kind.IsInteger():
		for i, n := range v.Ints[:rows] {
			data = batch.SpellInt(data, n)
			ends[i] = len(data)
		}
	case kind == batch.Decimal:
		for i, x := range v.Decimals[:rows] {
			data = batch.SpellDecimal(data, x, v.Type.Scale)
			ends[i] = len(data)
		}
	case kind == batch.Date:
		for i, day := range v.Ints[:rows] {
			data = batch.SpellDate(data, day)
			ends[i] = len(data)
		}
	default:
		for i := range ends {
			var err error
			if data, err = c.spellOne(data, v, i); err != nil {
				return Cells{}, &batch.ValueError{Row: i, Err: err}
			}
			ends[i] = len(data)
		}
	}
	c.spelled.Data = data
	return c.spelled, nil
}

func (c *column) spellOne(dst []byte, v *batch.Vector, i int) ([]byte, error) {
	switch {
	case v.IsNull(i):
		return dst, nil
	case c.spell != nil:
		return c.spell(dst, v, i)
	}
	return v.Spell(dst, i), nil
}

// findSuspects searches the bytes of the whole column at once, and marks the rows that it hits.
func (c *column) findSuspects(kind batch.Kind, cells Cells, suspect []bool) (found bool) {
	if c.allSuspect {
		return true
	}
	for _, pattern := range c.special {
		if !mayHold(kind, pattern[0]) {
			continue
		}
		for row := 0; row < len(suspect); row++ {
			i := bytes.Index(cells.Data[cells.Offsets[row]:], pattern)
			if i < 0 {
				break
			}
			for hit := cells.Offsets[row] + i; cells.Offsets[row+1] <= hit; {
				row++
			}
			suspect[row], found = true, true
		}
	}
	if len(c.lookalike) == 0 || mayHold(kind, c.lookalike[0]) && bytes.IndexByte(cells.Data, c.lookalike[0]) >= 0 {
		for row := range suspect {
			if cells.Offsets[row+1]-cells.Offsets[row] == len(c.lookalike) && bytes.Equal(cells.At(row), c.lookalike) {
				suspect[row], found = true, true
			}
		}
	}
	return found
}

func mayHold(kind batch.Kind, c byte) bool {
	return c >= '-' && c <= '9' || !kind.IsInteger() && kind != batch.Decimal && kind != batch.Date
}

func (c *column) guardAll(v *batch.Vector, cells Cells, suspect []bool) (Cells, *batch.ValueError) {
	c.guarded.resize(len(suspect))
	data := c.guarded.Data[:0]
	for row := range suspect {
		switch {
		case v.IsNull(row):
			data = append(data, c.null...)
		case suspect[row] || c.allSuspect:
			var err error
			if data, err = c.guard(data, cells.At(row)); err != nil {
				return Cells{}, &batch.ValueError{Row: row, Err: err}
			}
		default:
			data = append(data, cells.At(row)...)
		}
		c.guarded.Offsets[row+1] = len(data)
	}
	c.guarded.Data = data
	return c.guarded, nil
}
