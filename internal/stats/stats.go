// Package stats gathers Hive's column statistics from rows on their way to a file.
package stats

import (
	"math"

	"ladle/internal/batch"
	"ladle/internal/murmur"
)

// Columns has an element for each column of a schema. It is plain data, and is never changed once made.
type Columns []Column

// A Column describes the values of one column. A nested one has only its counts.
type Column struct {
	Values int64 `json:"values,omitzero"` // how many are not NULL
	Nulls  int64 `json:"nulls,omitzero"`
	Trues  int64 `json:"trues,omitzero"`

	// Min and Max bound the values, if there are any: an integer or a day as it
	// is, a decimal unscaled, a timestamp in whole seconds, a float as FloatKey gives it.
	Min batch.Int128 `json:"min,omitzero"`
	Max batch.Int128 `json:"max,omitzero"`

	// Text and binary are measured in bytes, a char without its padding.
	Bytes   int64 `json:"bytes,omitzero"`
	Longest int64 `json:"longest,omitzero"`

	Distinct Sketch `json:"distinct,omitzero"`
}

// Merge describes the rows of both. Either may be nil, for no rows.
func (c Columns) Merge(other Columns) Columns {
	if c == nil {
		return other
	}
	if other == nil {
		return c
	}
	merged := make(Columns, len(c))
	for i := range merged {
		merged[i] = c[i].Merge(other[i])
	}
	return merged
}

// Merge describes the values of both.
func (c Column) Merge(other Column) Column {
	c.include(other.Values, other.Min, other.Max)
	c.Nulls += other.Nulls
	c.Trues += other.Trues
	c.Bytes += other.Bytes
	c.Longest = max(c.Longest, other.Longest)
	c.Distinct = c.Distinct.merge(other.Distinct)
	return c
}

// include counts n values that lie between low and high.
func (c *Column) include(n int64, low, high batch.Int128) {
	if n == 0 {
		return
	}
	if c.Values == 0 || low.Less(c.Min) {
		c.Min = low
	}
	if c.Values == 0 || c.Max.Less(high) {
		c.Max = high
	}
	c.Values += n
}

// FloatKey returns an integer that sorts as Java sorts f: -0 before 0, and NaN last.
func FloatKey(f float64) batch.Int128 { return batch.FromInt64(ordered(murmur.DoubleBits(f))) }

// KeyFloat is the inverse of FloatKey.
func KeyFloat(key batch.Int128) float64 {
	return math.Float64frombits(uint64(ordered(int64(key.Lo))))
}

// ordered turns sign and magnitude into two's complement order, and back.
func ordered(bits int64) int64 { return bits ^ bits>>63&math.MaxInt64 }
