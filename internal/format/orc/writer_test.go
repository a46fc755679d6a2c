package orc

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"ladle/internal/batch"
	"ladle/internal/batch/batchtest"
	"ladle/internal/format"
	"ladle/internal/format/formatbench"
	"ladle/internal/format/formattest"
	"ladle/internal/format/orc/chunk"
)

func properties(pairs ...string) format.Layout {
	layout := format.Layout{Properties: map[string]string{}}
	for pair := range slices.Chunk(pairs, 2) {
		layout.Properties[pair[0]] = pair[1]
	}
	return layout
}

// column builds a batch of one column.
func column(t *testing.T, columnType string, cells ...string) (batch.Schema, *batch.Batch) {
	t.Helper()
	schema := batchtest.Schema(t, "c:"+columnType)
	return schema, batchtest.Build(t, schema, slices.Collect(slices.Chunk(cells, 1))...)
}

// roundTrip writes batches, checks that they come back, and returns the file.
func roundTrip(t *testing.T, schema batch.Schema, layout format.Layout, batches ...*batch.Batch) *file {
	t.Helper()
	data := formattest.Write(t, Format{}, schema, layout, batches...)
	formattest.Equal(t, read(t, data), formattest.Cells(batches...))
	return open(t, data)
}

func TestCodecChoice(t *testing.T) {
	schema, b := column(t, "int", "1")
	for _, test := range []struct {
		codec    format.Codec
		property string
		want     chunk.Codec
	}{
		{"", "ZLIB", chunk.Zlib}, {"", " Snappy ", chunk.Snappy}, {"", "NONE", chunk.None}, {"", "lz4", chunk.LZ4},
		{format.Zstd, "SNAPPY", chunk.Zstd}, {format.Gzip, "LZO", chunk.Zlib}, {format.Deflate, "NONE", chunk.Zlib},
	} {
		layout := properties("orc.compress", test.property, "orc.bloom.filter.columns", "c", "orc.block.padding", "true")
		layout.Codec = test.codec
		if got := roundTrip(t, schema, layout, b).codec; got != test.want {
			t.Errorf("%q over %q gave codec %d, want %d", test.codec, test.property, got, test.want)
		}
	}
	if got := roundTrip(t, schema, format.Layout{}, b).codec; got != chunk.Zlib {
		t.Errorf("the default is codec %d", got)
	}
	if _, err := (Format{}).NewWriter(io.Discard, schema, format.Layout{Codec: format.Bzip2}); !mentions(err, "bzip2", "zlib") {
		t.Errorf("bzip2 gave %v", err)
	}
}

func mentions(err error, words ...string) bool {
	return err != nil && !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(err.Error(), word) })
}

func TestBadProperties(t *testing.T) {
	for _, pair := range [][]string{
		{"orc.compress", "LZO"}, {"orc.compress.size", "256k"}, {"orc.compress.size", "8388608"}, {"orc.stripe.size", "-1"},
		{"orc.stripe.row.count", "0"}, {"orc.row.index.stride", "999"}, {"orc.create.index", "maybe"},
		{"orc.bloom.filter.fpp", "1"}, {"orc.bloom.filter.fpp", "5%"},
		{"orc.dictionary.key.threshold", "NaN"}, {"orc.compression.strategy", "best"}, {"orc.write.format", "0.11"},
		{"orc.encrypt", "pii:ssn"}, {"ORC.Mask", "nullify:ssn"},
	} {
		if _, err := (Format{}).NewWriter(io.Discard, batchtest.Schema(t, "a:int"), properties(pair...)); !mentions(err, pair...) {
			t.Errorf("%v gave %v", pair, err)
		}
	}
}

func TestUnfitValues(t *testing.T) {
	for columnType, add := range map[string]func(v *batch.Vector){
		"tinyint":       func(v *batch.Vector) { v.Ints = append(v.Ints, 128) },
		"int":           func(v *batch.Vector) { v.Ints = append(v.Ints, math.MinInt32-1) },
		"date":          func(v *batch.Vector) { v.Ints = append(v.Ints, batch.MaxDay+1) },
		"float":         func(v *batch.Vector) { v.Floats = append(v.Floats, 0.1) },
		"decimal(3,1)":  func(v *batch.Vector) { v.Decimals = append(v.Decimals, batch.FromInt64(-1000)) },
		"decimal(38,0)": func(v *batch.Vector) { v.Decimals = append(v.Decimals, batch.Int128{Hi: math.MinInt64}) },
		"char(2)":       func(v *batch.Vector) { v.AppendBytes([]byte("ééé")) },
		"varchar(2)":    func(v *batch.Vector) { v.AppendBytes([]byte("abc")) },
		"timestamp":     func(v *batch.Vector) { v.Times = append(v.Times, batch.Time{Seconds: 1 << 40}) },
		"array<smallint>": func(v *batch.Vector) {
			v.Children[0].Ints = []int64{1, 2, 3, 1 << 15}
			v.EndList()
		},
		"timestamp with local time zone": func(v *batch.Vector) { v.Times = append(v.Times, batch.Time{Seconds: -1, Nanos: 1e6}) },
	} {
		schema := batchtest.Schema(t, "id:int,c:"+columnType)
		b := batchtest.Build(t, schema, []string{"1", null})
		b.Rows, b.Columns[0].Ints = 2, []int64{1, 2}
		add(b.Columns[1])
		var unfit *batch.ValueError
		if err := formattest.WriteTo(io.Discard, Format{}, schema, format.Layout{}, b); !errors.As(err, &unfit) || unfit.Column != 1 || unfit.Row != 1 {
			t.Errorf("%s: got %v (%+v)", columnType, err, unfit)
		}
	}
}

func TestLastSecondOf1969(t *testing.T) {
	schema, before := column(t, "timestamp", "1969-12-31 22:59:59.5", "1969-12-31 23:59:59.000999", "1969-12-31 23:59:58.5")
	_, during := column(t, "timestamp", "1969-12-31 23:59:59.999", "1969-12-31 23:00:00.5", "1970-01-01 00:00:00.999", "1900-01-01 00:00:00.5")
	if f := roundTrip(t, schema, format.Layout{}, before, during, during, before); f.Parts() != 3 {
		t.Errorf("got %d stripes, want one for each change of zone", f.Parts())
	}
}

// encodings returns the encoding of the first column in each stripe.
func encodings(t *testing.T, f *file) (found []uint64) {
	for part := range f.Parts() {
		r, err := f.Read(part, []int{0})
		if err != nil {
			t.Fatal(err)
		}
		found = append(found, r.(*stripeReader).stored[1].encoding)
	}
	return found
}

func TestDictionaryChoice(t *testing.T) {
	const rows = 12000
	var cells []string
	for _, distinct := range []int{3, 5000, rows, 3} {
		for i := range rows {
			cells = append(cells, strings.Repeat("\x00", i%distinct%30)+fmt.Sprint(i%distinct))
		}
	}
	schema, b := column(t, "string", cells...)
	for _, test := range []struct {
		property, value string
		want            []uint64
	}{
		{"orc.row.index.stride", "1000", []uint64{dictionaryV2, dictionaryV2, directV2, directV2}},
		{"orc.dictionary.key.threshold", "0.1", []uint64{dictionaryV2, directV2, directV2, directV2}},
		{"orc.dictionary.key.threshold", "1", slices.Repeat([]uint64{dictionaryV2}, 4)},
		{"orc.column.encoding.direct", "a, C", slices.Repeat([]uint64{directV2}, 4)},
	} {
		f := roundTrip(t, schema, properties("orc.stripe.row.count", fmt.Sprint(rows), test.property, test.value), b)
		if got := encodings(t, f); !slices.Equal(got, test.want) {
			t.Errorf("%s=%s: got encodings %v, want %v", test.property, test.value, got, test.want)
		}
	}
}

func TestSparseStripeDoesNotRuleOutDictionaries(t *testing.T) {
	schema, b := column(t, "string", null, null, null, "a", null, null, "b", "b", "b")
	got := encodings(t, roundTrip(t, schema, properties("orc.stripe.row.count", "3"), b))
	if want := []uint64{dictionaryV2, directV2, dictionaryV2}; !slices.Equal(got, want) {
		t.Errorf("got encodings %v, want %v", got, want)
	}
}

func TestGrowingDictionaryEndsTheStripe(t *testing.T) {
	cells := slices.Repeat([]string{"alike"}, 20000)
	for i := range 20000 {
		cells = append(cells, fmt.Sprintf("%0100d", i))
	}
	schema, b := column(t, "string", cells...)
	got := encodings(t, roundTrip(t, schema, properties("orc.stripe.size", "1000000"), b))
	if len(got) < 2 || got[0] != dictionaryV2 || got[len(got)-1] != directV2 {
		t.Errorf("got encodings %v, want a dictionary and then none", got)
	}
}

func TestStripeSize(t *testing.T) {
	schema, batches := formatbench.Shapes[0].Batches(t, 20)
	for _, size := range []int64{1, 300000} {
		f := roundTrip(t, schema, properties("orc.stripe.size", fmt.Sprint(size), "orc.compress.size", "1000"), batches...)
		if f.Parts() < 2 || f.Rows() != 20*batch.MaxRows || f.stripes[0].footerOffset > max(size, 50000) {
			t.Errorf("size %d: got %d rows in stripes %v", size, f.Rows(), f.stripes)
		}
	}
}

func TestRowAtATimeIsNoLarger(t *testing.T) {
	schema, batches := formatbench.Shapes[0].Batches(t, 4)
	var singles []*batch.Batch
	for _, row := range formattest.Cells(batches...) {
		singles = append(singles, batchtest.Build(t, schema, row))
	}
	whole, single := roundTrip(t, schema, format.Layout{}, batches...), roundTrip(t, schema, format.Layout{}, singles...)
	if single.in.Size() > whole.in.Size()*103/100 {
		t.Errorf("a row at a time takes %d bytes, and whole batches %d", single.in.Size(), whole.in.Size())
	}
}

func TestLongLists(t *testing.T) {
	schema := batchtest.Schema(t, "id:int,a:array<struct<s:string,n:decimal(38,6)>>")
	items := subject.Random(1, append(schema[:1:1], schema[1].Type.Fields...), 0.1, 5000)[0].Columns[1]
	b := batch.New(schema)
	b.Rows, b.Columns[0].Ints = 2, []int64{1, 2}
	b.Columns[1].Children[0], b.Columns[1].Offsets = items, []int{0, 3000, 5000}
	roundTrip(t, schema, format.Layout{}, b)
}

func TestNamesAreLowerCase(t *testing.T) {
	got := roundTrip(t, batchtest.Schema(t, "QTY:int,Box:struct<Sku:string>"), format.Layout{}).root.String()
	if want := "struct<qty:int,box:struct<sku:string>>"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestSteadyWritingAllocatesNothing(t *testing.T) {
	schema, batches := formatbench.Shapes[0].Batches(t, 1)
	w, err := Format{}.NewWriter(io.Discard, schema, format.Layout{Codec: format.Snappy})
	if err != nil {
		t.Fatal(err)
	}
	if n := testing.AllocsPerRun(1500, func() { err = errors.Join(err, w.Write(batches[0])) }); n > 0 || err != nil {
		t.Errorf("%v allocations for each batch; %v", n, err)
	}
}
