package batchtest

import (
	"math"
	"math/rand/v2"
	"strings"

	"ladle/internal/batch"
)

// Random makes rows of any schema, rich in edge values and repeats, with the
// given share of NULLs at every level. Dates and times lie in the years 1900 to
// 2200 and have whole microseconds, which every reader agrees on.
func Random(r *rand.Rand, schema batch.Schema, rows int, nulls float64) *batch.Batch {
	b := batch.New(schema)
	b.Rows = rows
	g := generator{r, nulls}
	for _, v := range b.Columns {
		for i := range rows {
			if i > 0 && r.IntN(4) == 0 {
				v.AppendRow(v, i-1)
			} else {
				g.maybeNull(v)
			}
		}
	}
	return b
}

type generator struct {
	*rand.Rand
	nulls float64
}

const firstDay, lastDay = -25567, 84006

var (
	floats = []float64{0, 1, -1, 0.1, 1e7, 1e-5, math.MaxFloat32, math.Inf(1), math.Inf(-1), math.NaN()}
	pieces = []string{"a", "b", "ladle", " ", ",", "\"", "'", "\\", "\n", "\r", "\t", "\x01", "\x02", "null", `\N`, "é", "漢", "🥄"}
)

func (g generator) maybeNull(v *batch.Vector) {
	if g.Float64() < g.nulls {
		v.AppendNull()
	} else {
		g.value(v)
	}
}

func (g generator) value(v *batch.Vector) {
	switch t := v.Type; t.Kind {
	case batch.Boolean:
		v.Ints = append(v.Ints, g.Int64N(2))
	case batch.TinyInt, batch.SmallInt, batch.Int, batch.BigInt:
		n := []int64{math.MinInt64, math.MaxInt64, int64(g.Uint64()), int64(g.Uint64()) >> g.IntN(64)}[g.IntN(4)]
		v.Ints = append(v.Ints, n>>(64-t.Kind.Bits()))
	case batch.Float, batch.Double:
		f := []float64{floats[g.IntN(len(floats))], g.NormFloat64() * 1e4}[g.IntN(2)]
		if t.Kind == batch.Float {
			f = float64(float32(f))
		}
		v.Floats = append(v.Floats, f)
	case batch.Decimal:
		v.Decimals = append(v.Decimals, g.decimal(t.Precision))
	case batch.String, batch.Varchar, batch.Char:
		for fits := false; !fits; {
			fits = v.AppendParsed(g.text())
		}
	case batch.Binary:
		for range g.IntN(12) {
			v.Data = append(v.Data, byte(g.Uint32()))
		}
		v.EndBytes()
	case batch.Date:
		v.Ints = append(v.Ints, firstDay+g.Int64N(lastDay-firstDay))
	case batch.Timestamp, batch.Instant:
		seconds := firstDay*batch.SecondsPerDay + g.Int64N((lastDay-firstDay)*batch.SecondsPerDay)
		nanos := []int32{0, g.Int32N(1e3) * 1e6, g.Int32N(1e6) * 1e3}[g.IntN(3)]
		v.Times = append(v.Times, batch.Time{Seconds: seconds, Nanos: nanos})
	default:
		g.nested(v)
	}
}

func (g generator) nested(v *batch.Vector) {
	switch v.Type.Kind {
	case batch.Array:
		for range g.IntN(4) {
			g.maybeNull(v.Children[0])
		}
		v.EndList()
	case batch.Map:
		seen := map[string]bool{}
		for range g.IntN(4) {
			key := batch.NewVector(v.Children[0].Type)
			g.value(key)
			if text := string(key.Spell(nil, 0)); !seen[text] {
				seen[text] = true
				v.Children[0].AppendRow(key, 0)
				g.maybeNull(v.Children[1])
			}
		}
		v.EndList()
	case batch.Struct:
		for _, c := range v.Children {
			g.maybeNull(c)
		}
	case batch.Union:
		tag := g.IntN(len(v.Children))
		v.Ints = append(v.Ints, int64(tag))
		for i, c := range v.Children {
			if i == tag {
				g.value(c)
			} else {
				c.AppendNull()
			}
		}
	}
}

func (g generator) decimal(precision int) (x batch.Int128) {
	for range []int{precision, g.IntN(precision + 1)}[g.IntN(2)] {
		x, _ = x.MulAdd(10, g.Uint64N(10))
	}
	if g.IntN(2) == 0 {
		return x.Neg()
	}
	return x
}

func (g generator) text() []byte {
	var s strings.Builder
	for range g.IntN(6) {
		s.WriteString(pieces[g.IntN(len(pieces))])
	}
	return []byte(s.String())
}
