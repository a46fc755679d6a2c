package orc

import (
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"ladle/internal/batch"
	"ladle/internal/batch/batchtest"
	"ladle/internal/format"
	"ladle/internal/format/formattest"
)

// A shape makes realistic rows.
type shape struct {
	name, columns string
	rows          func(r *rand.Rand) func() []string
}

var shapes = []shape{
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

func (s shape) batches(t testing.TB, count int) (batch.Schema, []*batch.Batch) {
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

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// benchmarkShapes reports the processor time and file size of run, for each shape and codec.
func benchmarkShapes(b *testing.B, run func(b *testing.B, schema batch.Schema, layout format.Layout, batches []*batch.Batch, data []byte) (passes int)) {
	const count = 128
	for _, s := range shapes {
		b.Run(s.name, func(b *testing.B) {
			schema, batches := s.batches(b, count)
			for _, codec := range []format.Codec{format.Uncompressed, format.Snappy, format.LZ4, format.Zstd, format.Deflate} {
				b.Run(string(codec), func(b *testing.B) {
					layout := format.Layout{Codec: codec}
					data := formattest.Write(b, Format{}, schema, layout, batches...)
					b.ReportAllocs()
					start, passes := cpuTime(b), 0
					for b.Loop() {
						passes += run(b, schema, layout, batches, data)
					}
					b.ReportMetric((cpuTime(b)-start).Seconds()*1e6/float64(passes*count*batch.MaxRows), "cpu-s/Mrow")
					b.ReportMetric(float64(len(data))/(count*batch.MaxRows), "B/row")
				})
			}
		})
	}
}

func BenchmarkWrite(b *testing.B) {
	benchmarkShapes(b, func(b *testing.B, schema batch.Schema, layout format.Layout, batches []*batch.Batch, _ []byte) int {
		const repeats = 8 // so that the cost of starting a file fades
		if err := formattest.WriteTo(io.Discard, Format{}, schema, layout, slices.Repeat(batches, repeats)...); err != nil {
			b.Fatal(err)
		}
		return repeats
	})
}

func BenchmarkRead(b *testing.B) {
	benchmarkShapes(b, func(b *testing.B, schema batch.Schema, layout format.Layout, _ []*batch.Batch, data []byte) int {
		f, err := formattest.Open(Format{}, data, schema, layout)
		if err == nil {
			err = formattest.Scan(f, func(*batch.Batch) error { return nil })
		}
		if err != nil {
			b.Fatal(err)
		}
		return 1
	})
}

// BenchmarkWriterMemory reports the most live heap that one writer takes over several stripes.
func BenchmarkWriterMemory(b *testing.B) {
	for _, width := range []int{10, 1000, 10000} {
		b.Run(fmt.Sprint(width, "-columns"), func(b *testing.B) {
			schema := make(batch.Schema, width)
			for i := range schema {
				schema[i] = batchtest.Schema(b, "a:string,b:bigint,c:decimal(20,2),d:timestamp,e:string")[i%5]
			}
			rows := min(batch.MaxRows, batch.MaxBytes/16/width)
			batches := subject.Random(1, append(batchtest.Schema(b, "id:int"), schema...), 0.1, rows, rows, rows, rows)
			for _, each := range batches {
				each.Columns = each.Columns[1:]
			}
			var peak uint64
			before := liveHeap()
			for b.Loop() {
				w, err := Format{}.NewWriter(io.Discard, schema, format.Layout{Codec: format.Uncompressed})
				for i := 0; i*rows*width < 30e6 && err == nil; i++ {
					if err = w.Write(batches[i%len(batches)]); i*rows*width%1e6 < rows*width {
						peak = max(peak, liveHeap())
					}
				}
				if err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(peak-before)/(1<<20), "live-MiB")
		})
	}
}

func liveHeap() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the second empties the pools
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}
