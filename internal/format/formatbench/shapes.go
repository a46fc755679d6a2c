package formatbench

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"ladle/internal/batch"
	"ladle/internal/batch/batchtest"
)

// A Shape makes realistic rows.
type Shape struct {
	Name, columns string
	rows          func(r *rand.Rand) func() []string
}

// Shapes has a table like TPC-H's lineitem, and a text-heavy one with a UUID key.
var Shapes = []Shape{
	{"lineitem", "id:bigint,orderkey:bigint,partkey:int,suppkey:int,linenumber:int,quantity:decimal(15,2),price:decimal(15,2)," +
		"discount:decimal(15,2),tax:decimal(15,2),returnflag:char(1),linestatus:char(1),shipdate:date,commitdate:date," +
		"receiptdate:date,instruct:string,mode:string,comment:varchar(44)", lineitems},
	{"text", "id:string,author:string,status:string,title:string,body:string,created:timestamp", articles},
}

var words = strings.Fields(`the of and slyly carefully furiously quickly blithely regular final ironic even special pending
	bold express silent unusual packages requests accounts deposits foxes ideas theodolites pinto beans instructions dependencies
	excuses platelets asymptotes courts dolphins sleep wake are cajole haggle nag use boost affix detect integrate about above
	according to across after against along among around at`)

func sentence(r *rand.Rand, length int) string {
	var s strings.Builder
	for s.Len() < length {
		s.WriteString(words[r.IntN(len(words))] + " ")
	}
	return s.String()[:length]
}

func oneOf(r *rand.Rand, choices ...string) string { return choices[r.IntN(len(choices))] }

func lineitems(r *rand.Rand) func() []string {
	var id, order, line, lines, ordered int
	cents := func(n int) string { return fmt.Sprintf("%d.%02d", n/100, n%100) }
	day := func(n int) string { return string(batch.SpellDate(nil, int64(n))) }
	return func() []string {
		if id, line = id+1, line+1; line > lines {
			order, line, lines, ordered = order+1, 1, 1+r.IntN(7), 8035+r.IntN(2400)
		}
		quantity, shipped := 1+r.IntN(50), ordered+1+r.IntN(121)
		flag, status := oneOf(r, "A", "R"), "F"
		if shipped > 9300 {
			flag, status = "N", "O"
		}
		return []string{
			fmt.Sprint(id), fmt.Sprint(order/8*32 + order%8), fmt.Sprint(1 + r.IntN(200000)), fmt.Sprint(1 + r.IntN(10000)),
			fmt.Sprint(line), fmt.Sprint(quantity), cents(quantity * (90000 + r.IntN(120000))), cents(r.IntN(11)), cents(r.IntN(9)),
			flag, status, day(shipped), day(ordered + 30 + r.IntN(61)), day(shipped + 1 + r.IntN(30)),
			oneOf(r, "DELIVER IN PERSON", "COLLECT COD", "NONE", "TAKE BACK RETURN"),
			oneOf(r, "REG AIR", "AIR", "RAIL", "SHIP", "TRUCK", "MAIL", "FOB"), sentence(r, 10+r.IntN(34)),
		}
	}
}

func articles(r *rand.Rand) func() []string {
	return func() []string {
		return []string{
			fmt.Sprintf("%08x-%04x-4%03x-a%03x-%012x", r.Uint32(), r.IntN(1<<16), r.IntN(1<<12), r.IntN(1<<12), r.Int64N(1<<48)),
			fmt.Sprintf("user%d@example.com", r.IntN(100000)), oneOf(r, "draft", "published", "archived"),
			sentence(r, 20+r.IntN(60)), sentence(r, 100+r.IntN(600)),
			string(batch.SpellTime(nil, batch.FromUnits(1.6e15+r.Int64N(1e14), 1e6))),
		}
	}
}

// Batches returns so many full batches, the same each time.
func (s Shape) Batches(t testing.TB, count int) (batch.Schema, []*batch.Batch) {
	schema, next := batchtest.Schema(t, s.columns), s.rows(rand.New(rand.NewPCG(1, 1)))
	batches, rows := make([]*batch.Batch, count), make([][]string, batch.MaxRows)
	for i := range batches {
		for j := range rows {
			rows[j] = next()
		}
		batches[i] = batchtest.Build(t, schema, rows...)
	}
	return schema, batches
}
