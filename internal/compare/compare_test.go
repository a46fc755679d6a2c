package compare

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"ladle/internal/batch"
	"ladle/internal/batch/batchtest"
)

type row struct{ id, a, b int64 }

func run(t *testing.T, source, table []row) *Verdict {
	schema := batchtest.Schema(t, "id:bigint,a:bigint,b:bigint")
	v, err := Compare(schema, []int{0}, func(side int, start func() func(Rows)) error {
		visitors, b := []func(Rows){start(), start()}, batch.New(schema)
		rows := [][]row{source, table}[side]
		for i, r := range rows {
			for c, n := range []int64{r.id, r.a, r.b} {
				b.Columns[c].Ints = append(b.Columns[c].Ints, n)
			}
			if b.Rows++; b.Rows == 999 || i == len(rows)-1 {
				visitors[i%2](Rows{Batch: b})
				b.Reset()
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func shuffled(n int) (source, table []row) {
	r := rand.New(rand.NewPCG(1, 2))
	for id := range int64(n) {
		source = append(source, row{id, r.Int64N(9), id})
	}
	for _, i := range r.Perm(n) {
		table = append(table, source[i])
	}
	return source, table
}

func TestValuesThatChangedPlacesAreFound(t *testing.T) {
	source, table := shuffled(50_000)
	if v := run(t, source, table); !v.Equal || v.TableRows != 50_000 {
		t.Errorf("equal rows gave %+v", v)
	}
	table[0].b, table[1].b = table[1].b, table[0].b
	if v := run(t, source, table); v.Equal || v.Changed != 2 || v.Partial || !reflect.DeepEqual(v.Columns, []string{"b"}) {
		t.Errorf("got %+v", v)
	}
}

func TestOneChangedValueShowsAmongManyMissingRows(t *testing.T) {
	source, table := shuffled(400_000)
	table = table[:350_000]
	for i := range 20 { // some lie in buckets that lack no row
		table[i].a = -1
	}
	v := run(t, source, table)
	if !v.Partial || v.Missing == 0 || v.Changed == 0 || v.Extra != 0 || !reflect.DeepEqual(v.Columns, []string{"a"}) {
		t.Errorf("got %+v", v)
	}
}
