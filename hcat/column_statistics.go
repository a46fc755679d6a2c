package hcat

import (
	"encoding/json"
	"math"
	"slices"
	"strings"

	"ladle/internal/batch"
	"ladle/internal/format/calendar"
	"ladle/internal/stats"
	"ladle/metastore"
)

// maxMarks is the room for the columns' marks in a partition's accurateKey, which holds 4,000 characters.
const maxMarks = 3950

// statistics describes each column of p whose old and new values are both known.
func (p filled) statistics(t *metastore.Table, stored []metastore.ColumnStatistics) (all []metastore.ColumnStatistics) {
	// OpenCSVSerde reads every column as a string, and none as NULL.
	if p.oldRows == unknownRows || strings.HasSuffix(p.storage.SerDe, "OpenCSVSerde") {
		return nil
	}
	var marks struct {
		Columns map[string]string `json:"COLUMN_STATS"`
	}
	_ = json.Unmarshal([]byte(p.before[accurateKey]), &marks) // what cannot be read marks nothing
	room := maxMarks
	for i, column := range p.storage.Columns[:min(len(p.storage.Columns), len(t.Storage.Columns))] {
		kind, err := batch.ParseType(column.Type)
		// Hive reads a partition as the table's columns, whatever its own are.
		if now := t.Storage.Columns[i]; err != nil || now.Name != column.Name || now.Type != column.Type {
			continue
		}
		var c stats.Column
		if p.columns != nil {
			c = p.columns[i]
		}
		distinct := c.Distinct.Estimate()
		if p.oldRows > 0 {
			old := findColumn(stored, column.Name)
			if marks.Columns[column.Name] != "true" || old == nil || !old.Type.Equal(kind) || !plausible(old, p.oldRows) {
				continue
			}
			c, distinct = mergeStored(c, old, p.oldRows)
		}
		if !storable(kind.Kind, c) {
			continue
		}
		if room -= len(column.Name) + len(`"":"true",`); p.values != nil && room < 0 {
			break
		}
		all = append(all, toHive(column.Name, kind, c, distinct))
	}
	return all
}

func hasBounds(k batch.Kind) bool {
	return k.IsInteger() || k.IsFloat() || slices.Contains([]batch.Kind{batch.Decimal, batch.Date, batch.Timestamp}, k)
}

// plausible reports whether s can describe so many rows. Impala stores -1 for what it does not know.
func plausible(s *metastore.ColumnStatistics, rows int64) bool {
	values := rows - s.Nulls
	return min(s.Nulls, values, s.Trues, s.Longest) >= 0 && (values == 0 || !hasBounds(s.Type.Kind) || s.Low != nil && s.High != nil)
}

// storable reports whether Hive would answer from c just what it would from the files.
func storable(k batch.Kind, c stats.Column) bool {
	switch {
	case k.IsNested() || k == batch.Instant:
		return false
	case k.IsFloat(): // a metastore's own database may lack NaN, the infinities and -0
		odd := func(f float64) bool { return math.IsNaN(f) || math.IsInf(f, 0) || f == 0 && math.Signbit(f) }
		return !odd(stats.KeyFloat(c.Min)) && !odd(stats.KeyFloat(c.Max))
	case k == batch.Date: // readers differ on the calendar of older days
		return !c.Min.Less(batch.FromInt64(calendar.Switch))
	case k == batch.Timestamp:
		return !c.Min.Less(batch.FromInt64(calendar.Switch * batch.SecondsPerDay))
	}
	return true
}

// mergeStored adds to c the stored statistics of so many rows. If their sketch
// is withheld, the result has none either, and the estimate is the least that can be true.
func mergeStored(c stats.Column, s *metastore.ColumnStatistics, rows int64) (_ stats.Column, distinct int64) {
	old := stats.Column{
		Values: rows - s.Nulls, Nulls: s.Nulls, Trues: s.Trues,
		Bytes: int64(math.Round(s.MeanLength * float64(rows))), Longest: s.Longest,
	}
	if s.Low != nil && s.High != nil {
		old.Min, old.Max = *s.Low, *s.High
	}
	var sketched bool
	old.Distinct, sketched = stats.FromHive(s.Sketch)
	merged := old.Merge(c)
	if sketched && old.Distinct != nil || old.Values == 0 {
		// A server keeps an older sketch if statistics come without one.
		return merged, max(merged.Distinct.Estimate(), s.Distinct)
	}
	merged.Distinct = nil
	if old.Max.Less(c.Min) || c.Max.Less(old.Min) {
		return merged, s.Distinct + c.Distinct.Estimate()
	}
	return merged, max(s.Distinct, c.Distinct.Estimate())
}

func toHive(name string, t batch.Type, c stats.Column, distinct int64) metastore.ColumnStatistics {
	s := metastore.ColumnStatistics{
		Name: name, Type: t, Nulls: c.Nulls, Trues: c.Trues, Falses: c.Values - c.Trues, Distinct: min(distinct, c.Values),
		Longest: c.Longest, MeanLength: float64(c.Bytes) / float64(max(c.Values+c.Nulls, 1)),
	}
	if c.Values > 0 {
		s.Low, s.High = &c.Min, &c.Max
	}
	if c.Distinct != nil || c.Values == 0 {
		s.Sketch = c.Distinct.Hive()
	}
	return s
}
