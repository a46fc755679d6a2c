package spill_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"ladle/internal/batch"
	"ladle/internal/batch/batchtest"
	"ladle/internal/spill"
)

func TestEveryRowComesOutOfItsSlotInOrder(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	schema := batchtest.Schema(t, "n:tinyint,f:double,d:decimal(20,3),t:timestamp,s:string,m:map<string,array<int>>")
	for seed := range uint64(12) {
		r := rand.New(rand.NewPCG(seed, 0))
		var order []spill.Order
		for _, column := range r.Perm(5)[:r.IntN(3)] {
			order = append(order, spill.Order{Column: column, Descending: r.IntN(2) == 0})
		}
		sorter, want := spill.New(schema, order), map[int][]string{}
		for pileNumber := range 3 {
			pile, kept := sorter.NewPile(1<<(12+r.IntN(10))), pileNumber != 1
			for range 4 {
				b := batchtest.Random(r, schema, 1+r.IntN(900), 0.2)
				var rows []int32
				slots := make([]int, b.Rows)
				for row, cells := range batchtest.Cells(b) {
					if slots[row] = r.IntN(4) << 30; r.IntN(5) > 0 {
						if rows = append(rows, int32(row)); kept {
							want[slots[row]] = append(want[slots[row]], fmt.Sprintf("%q", cells))
						}
					}
				}
				if err := pile.Add(b, rows, slots); err != nil {
					t.Fatal(err)
				}
			}
			if kept {
				if err := pile.Keep(); err != nil {
					t.Fatal(err)
				}
			}
			pile.Drop()
		}
		if named, _ := os.ReadDir(os.TempDir()); len(named) > 0 || len(sorter.Slots()) != len(want) {
			t.Fatalf("seed %d: the slots are %v, and a kill would leave %v", seed, sorter.Slots(), named)
		}
		for _, slot := range sorter.Slots() {
			got := readSorted(t, sorter.Read(slot), schema, order)
			if order != nil {
				slices.Sort(got)
				slices.Sort(want[slot])
			}
			if !slices.Equal(got, want[slot]) {
				t.Fatalf("seed %d: slot %d has %d rows, not the %d that went in", seed, slot, len(got), len(want[slot]))
			}
		}
		sorter.Close()
	}
}

func readSorted(t *testing.T, rows batch.Reader, schema batch.Schema, order []spill.Order) (spelled []string) {
	all := batch.New(schema)
	for b, err := range batch.All(rows, batch.New(schema), batch.New(schema), batch.New(schema)) {
		if err != nil {
			t.Fatal(err)
		}
		for row := range b.Rows {
			all.Gather(b, []int32{int32(row)})
		}
	}
	for row, cells := range batchtest.Cells(all) {
		spelled = append(spelled, fmt.Sprintf("%q", cells))
		for _, o := range order {
			v := all.Columns[o.Column]
			if c := v.Compare(max(row-1, 0), v, row); c != 0 && (c > 0) != o.Descending {
				t.Fatalf("by %v, %s comes after %s", order, spelled[row], spelled[row-1])
			} else if c != 0 {
				break
			}
		}
	}
	return spelled
}

func TestHivesOrder(t *testing.T) {
	for columnType, ascending := range map[string]string{
		"double": "-Infinity -1.5 0.0 Infinity NaN", "string": "B a é 😀", "decimal(38,1)": "-99999999999999999999999.5 -1.0 99999999999999999999999.5",
	} {
		v := batch.NewVector(batchtest.Schema(t, "c:"+columnType)[0].Type)
		v.AppendNull()
		for text := range strings.FieldsSeq(ascending) {
			v.AppendParsed([]byte(text))
		}
		for i := range len(strings.Fields(ascending)) {
			if v.Compare(i, v, i+1) >= 0 || v.Compare(i+1, v, i) <= 0 || v.Compare(i, v, i) != 0 {
				t.Errorf("%s: value %d is not before the next", columnType, i)
			}
		}
	}
}

func TestAnUnusableDiskIsNamed(t *testing.T) {
	t.Setenv("TMPDIR", "/nonexistent")
	schema := batchtest.Schema(t, "n:int")
	err := spill.New(schema, nil).NewPile(1).Add(batchtest.Build(t, schema, []string{"1"}), []int32{0}, []int{0})
	if err == nil || !strings.Contains(err.Error(), "TMPDIR") {
		t.Errorf("the error is %v", err)
	}
}
