package orc

import (
	"errors"
	"fmt"
	"math"
	"unicode/utf8"

	"ladle/internal/batch"
)

// intRange gives the values that a kind kept in Vector.Ints can take.
func intRange(kind batch.Kind) (lowest, highest int64) {
	switch kind {
	case batch.Boolean:
		return 0, 1
	case batch.Date:
		return batch.MinDay, batch.MaxDay
	default:
		return math.MinInt64 >> (64 - kind.Bits()), math.MaxInt64 >> (64 - kind.Bits())
	}
}

func fitsFloat(f float64) bool { return float64(float32(f)) == f || math.IsNaN(f) }

func fitsLength(text []byte, length int) bool { return utf8.RuneCount(text) <= length }

// findUnfit names the value that a column refused. The columns check whole
// spans at once, and leave this slow search for when one fails.
func (w *writer) findUnfit(b *batch.Batch) error {
	for row := range b.Rows {
		for c, v := range b.Columns {
			if err := w.checkValue(w.schema[c].Type, v, row); err != nil {
				return &batch.ValueError{Column: c, Row: row, Err: err}
			}
		}
	}
	return errors.New("a value does not fit its ORC column")
}

func (w *writer) checkValue(t batch.Type, v *batch.Vector, i int) error {
	if v.IsNull(i) {
		return nil
	}
	fits := true
	switch t.Kind {
	case batch.Boolean, batch.TinyInt, batch.SmallInt, batch.Int, batch.Date:
		lowest, highest := intRange(t.Kind)
		fits = v.Ints[i] >= lowest && v.Ints[i] <= highest
	case batch.Float:
		if !fitsFloat(v.Floats[i]) {
			return fmt.Errorf("%s does not fit float: make the column a double", batch.SpellFloat(nil, v.Floats[i], 64))
		}
	case batch.Decimal:
		fits = v.Decimals[i].Fits(t.Precision)
	case batch.Char, batch.Varchar:
		fits = fitsLength(v.Bytes(i), t.Length)
	case batch.Timestamp, batch.Instant:
		if w.zone.of(t.Kind).misses(v.Times[i]) {
			return fmt.Errorf("ORC readers would show %s a second late: make the column a string, or use another format", v.Spell(nil, i))
		}
		fits = v.Times[i].InRange()
	case batch.Array, batch.Map:
		return w.checkParts(t, v, v.Offsets[i], v.Offsets[i+1])
	case batch.Struct, batch.Union:
		return w.checkParts(t, v, i, i+1)
	}
	if !fits {
		return fmt.Errorf("%.60q does not fit %s: give the column a wider type, or make it a string", v.Spell(nil, i), t)
	}
	return nil
}

func (w *writer) checkParts(t batch.Type, v *batch.Vector, from, to int) error {
	for i := from; i < to; i++ {
		for c, child := range v.Children {
			if err := w.checkValue(t.Fields[c].Type, child, i); err != nil {
				return err
			}
		}
	}
	return nil
}
