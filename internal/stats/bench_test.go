package stats

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"ladle/internal/batch"
	"ladle/internal/batch/batchtest"
)

// lineitem makes batches with the value ranges of TPC-H.
func lineitem(t testing.TB, batches, rows int) (batch.Schema, []*batch.Batch) {
	schema := batchtest.Schema(t, "id:bigint,o:bigint,p:int,s:int,l:int,q:decimal(15,2),e:decimal(15,2),d:decimal(15,2),t:decimal(15,2),"+
		"r:string,st:string,d1:date,d2:date,d3:date,i:string,m:string,c:string")
	r := rand.New(rand.NewPCG(1, 2))
	number := func(n int) string { return strconv.Itoa(r.IntN(n)) }
	pick := func(words ...string) string { return words[r.IntN(len(words))] }
	day := func() string {
		return "199" + number(7) + "-" + strconv.Itoa(1+r.IntN(12)) + "-" + strconv.Itoa(1+r.IntN(28))
	}
	var all []*batch.Batch
	for n := range batches {
		var cells [][]string
		for id := n * rows; id < (n+1)*rows; id++ {
			cells = append(cells, []string{strconv.Itoa(id), strconv.Itoa(id / 4), number(1e5), number(5000), strconv.Itoa(id % 4),
				number(50), number(1e7) + "e-2", number(10) + "e-2", number(8) + "e-2", pick("N", "R", "A"), pick("O", "F"), day(), day(), day(),
				pick("DELIVER IN PERSON", "COLLECT COD", "NONE", "TAKE BACK RETURN"), pick("REG AIR", "AIR", "RAIL", "TRUCK"),
				number(1e9) + strings.Repeat("x", 1+r.IntN(34))})
		}
		all = append(all, batchtest.Build(t, schema, cells...))
	}
	return schema, all
}

func BenchmarkLineitem(b *testing.B) {
	schema, batches := lineitem(b, 150, batch.MaxRows)
	c, hot := NewCollector(schema), batch.New(schema)
	var times []time.Duration
	for i := 0; b.Loop(); i++ {
		// In an import the batch was just decoded, so it is in the processor's cache.
		for j, v := range batches[i%len(batches)].Columns {
			hot.Columns[j].Set(v)
		}
		hot.Rows = batch.MaxRows
		start := time.Now()
		c.Add(hot)
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	b.ReportMetric(float64(times[len(times)/2])/batch.MaxRows, "median-ns/row")
}

func BenchmarkSmallPartition(b *testing.B) {
	schema, batches := lineitem(b, 100, 500)
	var last Columns
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		c := NewCollector(schema)
		c.Add(batches[i%len(batches)])
		columns := c.Columns()
		last.Merge(columns)
		last = columns
	}
}
