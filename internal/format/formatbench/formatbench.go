// Package formatbench measures what a file format costs on realistic tables.
package formatbench

import (
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"

	"ladle/internal/batch"
	"ladle/internal/batch/batchtest"
	"ladle/internal/format"
	"ladle/internal/format/formattest"
)

// The rows fill several row groups or stripes. They repeat, but further apart than a dictionary or a codec looks.
const (
	distinctBatches, rounds = 600, 3
	rows                    = distinctBatches * rounds * batch.MaxRows
)

// Speed reports the processor time of writing and of reading, and the file's size, for each shape and codec.
func Speed(b *testing.B, f format.Format, codecs ...format.Codec) {
	for _, shape := range Shapes {
		b.Run(shape.Name, func(b *testing.B) {
			schema, batches := shape.Batches(b, distinctBatches)
			batches = slices.Repeat(batches, rounds)
			for _, codec := range codecs {
				layout := format.Layout{Codec: codec}
				b.Run(string(codec)+"/write", func(b *testing.B) {
					measure(b, func() error { return formattest.WriteTo(io.Discard, f, schema, layout, batches...) })
				})
				b.Run(string(codec)+"/read", func(b *testing.B) {
					data := formattest.Write(b, f, schema, layout, batches...)
					measure(b, func() error {
						file, err := formattest.Open(f, data, schema, layout)
						if err != nil {
							return err
						}
						return formattest.Scan(file, func(*batch.Batch) error { return nil })
					})
					b.ReportMetric(float64(len(data))/rows, "B/row")
				})
			}
		})
	}
}

func measure(b *testing.B, run func() error) {
	b.ReportAllocs()
	runtime.GC()
	start := cpuTime(b)
	for b.Loop() {
		if err := run(); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric((cpuTime(b)-start).Seconds()*1e6/float64(b.N*rows), "cpu-s/Mrow")
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// Memory reports the most live heap that one writer takes, for tables of several widths whose values never repeat.
func Memory(b *testing.B, f format.Format) {
	const cells = 10_000_000
	kinds := batchtest.Schema(b, "a:binary,b:bigint,c:decimal(20,2),d:timestamp,e:double")
	for _, width := range []int{10, 100, 1000, 4000} {
		b.Run(fmt.Sprint(width, "-columns"), func(b *testing.B) {
			schema := make(batch.Schema, width)
			for i := range schema {
				schema[i] = batch.Field{Name: fmt.Sprint("c", i), Type: kinds[i%len(kinds)].Type}
			}
			r, size := rand.New(rand.NewPCG(1, 1)), min(batch.MaxRows, batch.MaxBytes/16/width)
			var peak uint64
			before := liveHeap()
			for b.Loop() {
				w, err := f.NewWriter(io.Discard, schema, format.Layout{})
				for done := 0; done < cells && err == nil; done += size * width {
					if err = w.Write(batchtest.Random(r, schema, size, 0.1)); done%(cells/40) < size*width {
						peak = max(peak, liveHeap())
					}
				}
				if err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(peak-min(before, peak))/(1<<20), "live-MiB")
		})
	}
}

func liveHeap() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}
