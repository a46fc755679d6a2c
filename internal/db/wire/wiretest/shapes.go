package wiretest

import (
	"math/rand/v2"
	"strings"
	"testing"

	"ladle/internal/batch"
	"ladle/internal/batch/batchtest"
)

// A shape is a kind of table: pairs of a type and a value as text, repeated so many times.
type shape struct {
	name    string
	columns []string
	repeats int
	filled  float64 // the share of cells that are not NULL
	rows    int     // before they come round again
}

var shapes = []shape{
	{"lineitem", []string{
		"bigint", "1234567", "bigint", "1234567", "int", "1234", "int", "1234", "int", "1",
		"decimal(15,2)", "17.00", "decimal(15,2)", "21168.23", "decimal(15,2)", "0.04", "decimal(15,2)", "0.03", "string", "N", "string", "O",
		"date", "1996-03-13", "date", "1996-02-12", "date", "1996-03-22", "string", "DELIVER IN PERSON", "string", "TRUCK", "string", "carefully final deposits de",
	}, 1, 1, 4096},
	{"narrow", []string{"int", "1234"}, 3, 1, 16384},
	{"sparse", []string{"int", "1234", "string", "value", "decimal(15,2)", "17.25"}, 100, 0.05, 2048},
	{"decimals", []string{"decimal(38,10)", "-1234567890123456789012.0123456789", "decimal(30,18)", "12.345678901234567891"}, 2, 1, 4096},
	{"blobs", []string{"binary", strings.Repeat("x", 1<<20)}, 1, 1, 4},
}

// MeasureShapes times the decoding of each shape. The function encode gives a row's
// bytes, from cells that are empty for NULL, and play decodes rows for ever.
func MeasureShapes(b *testing.B, encode func(batch.Schema, []string) []byte, play func(testing.TB, batch.Schema, []byte) batch.Reader) {
	for _, s := range shapes {
		b.Run(s.name, func(b *testing.B) {
			var schema batch.Schema
			var values []string
			for i := 0; i < s.repeats*len(s.columns); i += 2 {
				schema = append(schema, batchtest.Schema(b, "c:"+s.columns[i%len(s.columns)])...)
				values = append(values, s.columns[(i+1)%len(s.columns)])
			}
			var data []byte
			random := rand.New(rand.NewPCG(1, 2))
			for range s.rows {
				cells := make([]string, len(values))
				for i, value := range values {
					if random.Float64() < s.filled {
						cells[i] = value
					}
				}
				data = append(data, encode(schema, cells)...)
			}
			measure(b, play(b, schema, data), schema)
		})
	}
}

// measure reads one batch for each iteration.
func measure(b *testing.B, rows batch.Reader, schema batch.Schema) {
	b.ReportAllocs()
	out := batch.New(schema)
	for b.Loop() {
		if err := rows.Read(out); err != nil || len(out.Columns[0].Misfits) > 0 {
			b.Fatal(err, out.Columns[0].Misfits)
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*out.Rows), "ns/row")
}
