// Package texttest holds what the tests of the text-like formats share.
package texttest

import (
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"ladle/internal/batch"
	"ladle/internal/batch/batchtest"
	"ladle/internal/format"
	"ladle/internal/format/formattest"
)

// Escaped holds the SerDe properties under which every string survives, and EscapedSQL spells them.
var Escaped = map[string]string{"escape.delim": `\`, "serialization.escape.crlf": "true"}

// EscapedSQL follows ROW FORMAT SERDE 'class'.
const EscapedSQL = ` WITH SERDEPROPERTIES ('escape.delim'='\\', 'serialization.escape.crlf'='true')`

// Codecs lists every codec. The last, zstd, needs a native library in Hadoop.
var Codecs = []format.Codec{format.Uncompressed, format.Gzip, format.Deflate, format.Bzip2, format.Snappy, format.LZ4, format.Zstd}

// Layouts returns layout once with each codec.
func Layouts(layout format.Layout, codecs ...format.Codec) (layouts []format.Layout) {
	for _, layout.Codec = range codecs {
		layouts = append(layouts, layout)
	}
	return layouts
}

// Without returns an Adjust function that turns the values that drop picks into NULL.
func Without(drop func(v *batch.Vector, row int) bool) func(*batch.Batch) {
	return func(b *batch.Batch) {
		for c, v := range b.Columns {
			b.Columns[c] = batch.NewVector(v.Type)
			for row := range b.Rows {
				if !v.IsNull(row) && drop(v, row) {
					b.Columns[c].AppendNull()
				} else {
					b.Columns[c].AppendRow(v, row)
				}
			}
		}
	}
}

// IsEmpty reports whether a row is a string, binary value or list of no length.
func IsEmpty(v *batch.Vector, row int) bool {
	return len(v.Offsets) > 0 && v.Offsets[row] == v.Offsets[row+1]
}

// HasLoneBlank finds what LazySimpleSerDe cannot hold under any properties: an array of one NULL or empty value.
func HasLoneBlank(v *batch.Vector, row int) bool {
	from, to := row, row+1
	if v.Type.Kind == batch.Array || v.Type.Kind == batch.Map {
		from, to = v.Offsets[row], v.Offsets[row+1]
	}
	if v.Type.Kind == batch.Array && to == from+1 && (v.Children[0].IsNull(from) || IsEmpty(v.Children[0], from)) {
		return true
	}
	for i := from; i < to; i++ {
		if slices.ContainsFunc(v.Children, func(c *batch.Vector) bool { return HasLoneBlank(c, i) }) {
			return true
		}
	}
	return false
}

// Read spells every cell of a file, or returns the first error of opening or reading it.
func Read(f format.Format, data []byte, schema batch.Schema, layout format.Layout) ([][]string, error) {
	file, err := formattest.Open(f, data, schema, layout)
	if err != nil {
		return nil, err
	}
	return formattest.ReadFile(file)
}

// WantError fails the test unless err is one line that holds each of the words.
func WantError(t testing.TB, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) || strings.Contains(err.Error(), "\n") {
			t.Errorf("got the error %v, want one line with %q", err, word)
		}
	}
}

// WantRefusal fails the test unless writing b gives a ValueError for its last cell, with each of the words.
func WantRefusal(t testing.TB, f format.Format, schema batch.Schema, layout format.Layout, b *batch.Batch, words ...string) {
	t.Helper()
	err := formattest.WriteTo(io.Discard, f, schema, layout, b)
	if refusal, ok := errors.AsType[*batch.ValueError](err); !ok || refusal.Row != b.Rows-1 || refusal.Column != len(schema)-1 {
		t.Fatalf("got %#v, want a ValueError for the last cell", err)
	}
	WantError(t, err, words...)
}

// Lineitem returns full batches in the shape of TPC-H's table of that name.
func Lineitem(t testing.TB, count int) (batch.Schema, []*batch.Batch) {
	schema := batchtest.Schema(t, "id:bigint,orderkey:bigint,partkey:int,suppkey:int,linenumber:int,"+
		"quantity:decimal(15,2),price:decimal(15,2),discount:decimal(15,2),tax:decimal(15,2),flag:string,status:string,"+
		"shipped:date,committed:date,received:date,instruct:string,mode:string,comment:string")
	r := rand.New(rand.NewPCG(1, 1))
	pick := func(list string) []byte {
		choices := strings.Split(list, "|")
		return []byte(choices[r.IntN(len(choices))])
	}
	batches, id := make([]*batch.Batch, count), int64(1_000_000)
	for i := range batches {
		b := batch.New(schema)
		for ; b.Rows < batch.MaxRows; b.Rows++ {
			id++
			day := 8036 + r.Int64N(2500)
			for c, n := range map[int]int64{0: id, 1: id / 4, 2: r.Int64N(2e5), 3: r.Int64N(1e4), 4: 1 + id%4, 11: day, 12: day + r.Int64N(60), 13: day + r.Int64N(30)} {
				b.Columns[c].Ints = append(b.Columns[c].Ints, n)
			}
			for c, n := range []int64{100 + 100*r.Int64N(50), 9e4 + r.Int64N(1e7), r.Int64N(11), r.Int64N(9)} {
				b.Columns[5+c].Decimals = append(b.Columns[5+c].Decimals, batch.FromInt64(n))
			}
			b.Columns[9].AppendBytes(pick("A|N|R"))
			b.Columns[10].AppendBytes(pick("F|O"))
			b.Columns[14].AppendBytes(pick("DELIVER IN PERSON|COLLECT COD|NONE|TAKE BACK RETURN"))
			b.Columns[15].AppendBytes(pick("AIR|MAIL|RAIL|SHIP|TRUCK|FOB|REG AIR"))
			comment := b.Columns[16]
			for range 2 + r.IntN(4) {
				comment.Data = append(comment.Data, pick("slyly |final |deposits |regular |ideas |the |quickly |even |accounts |pending |"+
					"haggle |bold |foxes |express |requests |above |ironic |packages |sleep |blithely |special |pinto |beans, |wake. |unusual ")...)
			}
			comment.EndBytes()
		}
		batches[i] = b
	}
	return schema, batches
}

// BenchmarkWrite writes a batch of Lineitem in each turn. Nanoseconds a row are also milliseconds a million rows.
func BenchmarkWrite(b *testing.B, f format.Format, layout format.Layout) {
	schema, batches := Lineitem(b, 8)
	w, err := f.NewWriter(io.Discard, schema, layout)
	b.ReportAllocs()
	for i := 0; err == nil && b.Loop(); i++ {
		err = w.Write(batches[i%len(batches)])
	}
	if err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*batch.MaxRows), "ns/row")
}

// BenchmarkRead reads a file of a hundred batches of Lineitem in each turn.
func BenchmarkRead(b *testing.B, f format.Format, layout format.Layout) {
	schema, batches := Lineitem(b, 100)
	file, err := formattest.Open(f, formattest.Write(b, f, schema, layout, batches...), schema, layout)
	if err != nil {
		b.Fatal(err)
	}
	columns, into := make([]int, len(schema)), batch.New(schema)
	for i := range columns {
		columns[i] = i
	}
	b.ReportAllocs()
	for b.Loop() {
		r, err := file.Read(0, columns)
		for err == nil {
			err = r.Read(into)
		}
		if !errors.Is(err, io.EOF) {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(batches)*batch.MaxRows), "ns/row")
}
