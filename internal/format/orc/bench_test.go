package orc

import (
	"io"
	"testing"

	"ladle/internal/batch"
	"ladle/internal/format"
	"ladle/internal/format/formatbench"
)

func BenchmarkSpeed(b *testing.B) {
	formatbench.Speed(b, Format{}, format.Uncompressed, format.Snappy, format.LZ4, format.Zstd, format.Deflate)
}

func BenchmarkMemory(b *testing.B) { formatbench.Memory(b, Format{}) }

// BenchmarkSmallFile is what a load into thousands of partitions pays for each.
func BenchmarkSmallFile(b *testing.B) {
	schema, batches := formatbench.Shapes[0].Batches(b, 1)
	rows := batch.New(schema)
	for ; rows.Rows < 500; rows.Rows++ {
		for c, v := range rows.Columns {
			v.AppendRow(batches[0].Columns[c], rows.Rows)
		}
	}
	for _, codec := range []format.Codec{format.Snappy, format.Deflate, format.Zstd} {
		b.Run(string(codec), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				w, err := Format{}.NewWriter(io.Discard, schema, format.Layout{Codec: codec})
				if err != nil || w.Write(rows) != nil || w.Close() != nil {
					b.Fatal("the file was not written")
				}
			}
		})
	}
}
