package checksum

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"ladle/internal/batch"
	"ladle/internal/batch/batchtest"
)

func sum(batches ...*batch.Batch) Sums {
	var s Summer
	for _, b := range batches {
		s.Add(b)
	}
	return s.Sums
}

func TestFaultsAreNamed(t *testing.T) {
	schema := batchtest.Schema(t, "id:int,price:decimal(9,2),note:string")
	a, b := []string{"1", "10.25", "x"}, []string{"2", "3.50", ""}
	want := sum(batchtest.Build(t, schema, a, b))
	for fault, rows := range map[string][][]string{
		`column "price" differ`:         {{"1", "10.26", "x"}, b},
		`column "note" differ`:          {a, {"2", "3.50", batchtest.Null}},
		"1 rows where there should be":  {a},
		"4 rows where there should be":  {a, b, b, b},
		`columns "id", "price", "note"`: {a, a},
		"another row's":                 {{"1", "3.50", "x"}, {"2", "10.25", ""}},
	} {
		if err := want.Check(sum(batchtest.Build(t, schema, rows...)), schema.Names()); err == nil || !strings.Contains(err.Error(), fault) {
			t.Errorf("%v: got %v, want %q", rows, err, fault)
		}
	}
}

const everyKind = "a:boolean,b:bigint,c:float,d:double,e:decimal(38,9),f:string,g:binary,h:date,i:timestamp," +
	"j:array<int>,k:map<string,array<string>>,l:struct<x:int,y:string>,m:uniontype<int,string>"

func TestOrderAndBatchesDoNotMatterButEachCellDoes(t *testing.T) {
	r, schema := rand.New(rand.NewPCG(1, 2)), batchtest.Schema(t, everyKind)
	all := batchtest.Random(r, schema, 200, 0.2)
	var merged Sums
	for _, row := range r.Perm(all.Rows) {
		one := batch.New(schema)
		for c, v := range one.Columns {
			v.AppendRow(all.Columns[c], row)
		}
		one.Rows = 1
		merged.Merge(sum(one))
	}
	if want := sum(all); !reflect.DeepEqual(merged, want) {
		t.Errorf("got %v, want %v", merged, want)
	}
	cells := batchtest.Cells(all)
	for c, v := range all.Columns {
		spelled := map[uint64]string{}
		for row, hash := range Cells(nil, v) {
			if earlier, seen := spelled[hash]; seen && earlier != cells[row][c] {
				t.Errorf("%s: %q and %q hash alike", v.Type, earlier, cells[row][c])
			}
			spelled[hash] = cells[row][c]
		}
	}
}

func BenchmarkAdd(b *testing.B) {
	schema := batchtest.Schema(b, "a:bigint,b:int,c:decimal(12,2),d:date,e:string,f:timestamp")
	rows := batchtest.Random(rand.New(rand.NewPCG(1, 2)), schema, batch.MaxRows, 0.01)
	b.SetBytes(int64(rows.Size()))
	var s Summer
	for b.Loop() {
		s.Add(rows)
	}
}
