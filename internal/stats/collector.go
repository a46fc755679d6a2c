package stats

import (
	"math"
	"slices"

	"ladle/internal/batch"
	"ladle/internal/murmur"
)

// A Collector describes the batches that it is shown. It is not safe for concurrent use.
type Collector struct {
	columns []tally
	scratch []int64
}

type tally struct {
	Column
	registers registers
	known     *window
}

// NewCollector returns a Collector for batches of schema.
func NewCollector(schema batch.Schema) *Collector {
	return &Collector{columns: make([]tally, len(schema))}
}

// Columns describes the rows so far.
func (c *Collector) Columns() Columns {
	columns := make(Columns, len(c.columns))
	for i := range columns {
		columns[i] = c.columns[i].Column
		columns[i].Distinct = c.columns[i].registers.sketch()
	}
	return columns
}

// Add counts the rows of b. Columns past those of the schema are ignored.
func (c *Collector) Add(b *batch.Batch) {
	c.scratch = slices.Grow(c.scratch[:0], b.Rows)[:b.Rows]
	for i := range c.columns {
		c.columns[i].add(b.Columns[i], c.scratch)
	}
}

// add counts v. Scratch has a slot for each row.
func (t *tally) add(v *batch.Vector, scratch []int64) {
	values := int64(len(scratch))
	for _, null := range v.Nulls {
		if null {
			values--
		}
	}
	t.Nulls += int64(len(scratch)) - values
	switch kind := v.Type.Kind; {
	case kind.IsInteger() || kind == batch.Date:
		t.hashIntegers(t.bound(present(v, v.Ints, scratch), scratch))
	case kind == batch.Timestamp:
		for i, at := range v.Times {
			scratch[i] = at.Seconds
		}
		t.hashIntegers(t.bound(present(v, scratch, scratch), scratch))
	case kind.IsFloat():
		for i, f := range v.Floats {
			scratch[i] = ordered(murmur.DoubleBits(f))
		}
		for _, key := range t.bound(present(v, scratch, scratch), scratch) {
			t.registers.add(murmur.Long(ordered(key)))
		}
	case kind == batch.Decimal:
		t.addDecimals(v, scratch)
	default:
		t.Values += values
		if kind.IsText() || kind == batch.Binary {
			t.addBytes(v, values)
		} else if kind == batch.Boolean {
			for _, n := range v.Ints {
				t.Trues += n
			}
		}
	}
}

// present returns the values that are not NULL in v. Scratch may be values itself.
func present(v *batch.Vector, values, scratch []int64) []int64 {
	if !v.HasNulls() {
		return values
	}
	n := 0
	for i, null := range v.Nulls {
		if scratch[n] = values[i]; !null {
			n++
		}
	}
	return append(scratch[:n], values[len(v.Nulls):]...)
}

// bound counts values and widens the bounds. It returns those that may be new
// to the sketch. Scratch may be values itself.
func (t *tally) bound(values, scratch []int64) []int64 {
	n := int64(len(values))
	if t.known != nil {
		values = t.known.sift(values, scratch)
	}
	if len(values) == 0 {
		t.Values += n
		return nil
	}
	low, high := values[0], values[0]
	for _, value := range values {
		low, high = min(low, value), max(high, value)
	}
	t.include(n, batch.FromInt64(low), batch.FromInt64(high))
	t.known = t.known.around(&t.Column)
	return values
}

func (t *tally) hashIntegers(values []int64) {
	for _, n := range values {
		t.registers.add(murmur.Long(n))
	}
}

// addDecimals hashes the nearest double, as Hive does. Past 15 digits the
// division may miss it by a bit, and then a value that Hive saw too counts twice.
func (t *tally) addDecimals(v *batch.Vector, scratch []int64) {
	unit := math.Pow10(v.Type.Scale)
	var wide int64
	for i, x := range v.Decimals {
		scratch[i] = int64(x.Lo)
		wide |= x.Hi ^ int64(x.Lo)>>63
	}
	if wide == 0 {
		for _, n := range t.bound(present(v, scratch, scratch), scratch) {
			t.registers.add(murmur.Long(int64(math.Float64bits(float64(n) / unit))))
		}
		return
	}
	for i, x := range v.Decimals {
		if !v.IsNull(i) {
			t.include(1, x, x)
			size := x.Abs()
			f := math.Copysign(float64(size.Hi)*0x1p64+float64(size.Lo), float64(x.Hi))
			t.registers.add(murmur.Long(int64(math.Float64bits(f / unit))))
		}
	}
}

func (t *tally) addBytes(v *batch.Vector, values int64) {
	first, ends := v.Offsets[0], v.Offsets[1:]
	from, longest, filled := first, 0, int64(0)
	for _, to := range ends {
		longest, filled, from = max(longest, to-from), filled+int64(min(to-from, 1)), to
	}
	t.Bytes, t.Longest = t.Bytes+int64(from-first), max(t.Longest, int64(longest))
	if v.Type.Kind == batch.Binary {
		return
	}
	if filled < values {
		t.registers.add(murmur.Sum64(nil))
	}
	if longest == 1 {
		t.hashLetters(v.Data[first:from])
		return
	}
	from = first
	for _, to := range ends {
		if to > from {
			t.registers.add(murmur.Sum64(v.Data[from:to]))
		}
		from = to
	}
}

// hashLetters hashes each of the one-byte values of a flag column once.
func (t *tally) hashLetters(letters []byte) {
	var seen [256]bool
	for i, c := range letters {
		if !seen[c] {
			seen[c] = true
			t.registers.add(murmur.Sum64(letters[i : i+1]))
		}
	}
}
