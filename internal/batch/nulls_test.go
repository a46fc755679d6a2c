package batch_test

import (
	"fmt"
	"testing"

	"ladle/internal/batch"
	"ladle/internal/batch/batchtest"
)

func TestAppendNullsIsRepeatedAppendNull(t *testing.T) {
	for _, f := range batchtest.Schema(t, "a:int,b:double,c:decimal(9,2),d:timestamp,e:string,f:array<int>,g:struct<x:int>") {
		got, want := batch.NewVector(f.Type), batch.NewVector(f.Type)
		for _, n := range []int{0, 3, 0, 1, 70} {
			got.AppendNulls(n)
			for range n {
				want.AppendNull()
			}
			got.AppendParsed([]byte("1"))
			want.AppendParsed([]byte("1"))
		}
		spell := func(v *batch.Vector) string {
			return fmt.Sprint(v.Nulls, batchtest.Cells(&batch.Batch{Rows: v.Len(), Columns: []*batch.Vector{v}}))
		}
		if spell(got) != spell(want) {
			t.Errorf("%s: got %s, want %s", f.Type, spell(got), spell(want))
		}
	}
}
