package orc

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"ladle/internal/batch"
	"ladle/internal/format"
	"ladle/internal/format/formattest"
)

// fields returns the messages in field id of m.
func fields(t *testing.T, m message, id int) (found []message) {
	t.Helper()
	if err := m.each(func(f field) error {
		if int(f.id) == id {
			found = append(found, f.bytes)
		}
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	return found
}

// TestFileStatistics puts two rows in a stripe, so that every level is merged.
func TestFileStatistics(t *testing.T) {
	var m message
	text := func(low, high, sum string) message {
		return m.bytes(statsMinimum, []byte(low)).bytes(statsMaximum, []byte(high)).bytes(statsSum, []byte(sum))
	}
	texts := func(low, high string, sum int64) message {
		return m.bytes(statsMinimum, []byte(low)).bytes(statsMaximum, []byte(high)).sint(statsSum, sum)
	}
	top, nines := fmt.Sprint(math.MaxInt64), strings.Repeat("9", 38)
	for _, test := range []struct {
		columnType string
		cells      []string
		field      int
		want       message
	}{
		{"boolean", []string{"true", "false", null, "true"}, statsBoolean, m.packed(statsTotal, 2)},
		{"tinyint", []string{null, null, "-3", "100", "5"}, statsInteger, m.sint(1, -3).sint(2, 100).sint(3, 102)},
		{"int", []string{null}, statsInteger, m.sint(statsSum, 0)},
		{"bigint", []string{top, "1"}, statsInteger, m.sint(1, 1).sint(2, math.MaxInt64)},
		{"bigint", []string{top, top, "-" + top, "-7"}, statsInteger, m.sint(1, -math.MaxInt64).sint(2, math.MaxInt64).sint(3, math.MaxInt64-7)},
		{"double", []string{"2.5", "0", "4"}, statsDouble, m.double(1, math.Copysign(0, -1)).double(2, 4).double(3, 6.5)},
		{"decimal(9,3)", []string{"4200", "-0.07", null, "4.2"}, statsDecimal, text("-0.070", "4200.000", "4204.130")},
		{"decimal(19,0)", []string{top, top}, statsDecimal, text(top, top, "18446744073709551614")},
		{"decimal(38,0)", slices.Repeat([]string{nines}, 7), statsDecimal, m.bytes(1, []byte(nines)).bytes(2, []byte(nines))},
		{"date", []string{"1969-12-31", null, "1970-01-03"}, statsDate, m.sint(1, -1).sint(2, 2)},
		{"timestamp", []string{"1969-12-31 23:59:58.0005", "1970-01-01 00:00:01.0001"}, statsTime, m.sint(3, -2000).sint(4, 1001)},
		{"binary", []string{"00 ff", "", "01"}, statsBinary, m.sint(statsTotal, 3)},
		{"string", []string{"b", "Ａ", "a\x00", "a", "🥄"}, statsString, texts("a", "🥄", 11)},
		{"char(3)", []string{"é", "é", "a"}, statsString, texts("a  ", "é  ", 11)},
		{"string", []string{"a" + strings.Repeat("é", 600)}, statsString, texts("a"+strings.Repeat("é", 511), "a"+strings.Repeat("é", 510)+"ê", 1201)},
	} {
		schema, b := column(t, test.columnType, test.cells...)
		_, footer := tail(t, formattest.Write(t, Format{}, schema, properties("orc.compress", "NONE", "orc.stripe.row.count", "2"), b))
		stats := fields(t, footer, footerStatistics)[1]
		if got := fields(t, stats, test.field)[0]; !bytes.Equal(got, test.want) {
			t.Errorf("%s %.40q:\n got %.80x\nwant %.80x", test.columnType, test.cells, got, test.want)
		}
		values := len(slices.DeleteFunc(slices.Clone(test.cells), func(cell string) bool { return cell == null }))
		if n, _ := stats.numbers(); n[statsCount] != uint64(values) || (n[statsHasNull] == 1) != (values < b.Rows) {
			t.Errorf("%s %.40q: got count %d and hasNull %d", test.columnType, test.cells, n[statsCount], n[statsHasNull])
		}
	}
}

// tail takes apart the end of an uncompressed file.
func tail(t *testing.T, data []byte) (metadata, footer message) {
	end := len(data) - 1 - int(data[len(data)-1])
	postscript, err := message(data[end : len(data)-1]).numbers()
	if err != nil {
		t.Fatal(err)
	}
	start := end - int(postscript[postscriptFooterLength])
	return data[start-int(postscript[postscriptMetadataLength]) : start], data[start:end]
}

func TestStripeStatistics(t *testing.T) {
	for last, want := range map[string]int{"z": 2, "Ｚ": 2, "z🥄": 2, "🥄": 0} {
		schema, b := column(t, "string", "a", last)
		layout := properties("orc.stripe.row.count", "1")
		layout.Codec = format.Uncompressed
		metadata, _ := tail(t, formattest.Write(t, Format{}, schema, layout, b))
		if got := len(fields(t, metadata, 1)); got != want {
			t.Errorf("with %q, %d stripes have statistics, want %d", last, got, want)
		}
	}
}

func TestNaNReachesTheSum(t *testing.T) {
	s := statistics{}
	s.addFloats([]float64{3, math.NaN(), 1})
	s.addFloats([]float64{7})
	if s.lowFloat != 1 || !math.IsNaN(s.highFloat) || !math.IsNaN(s.floatSum) {
		t.Errorf("got %v to %v with sum %v", s.lowFloat, s.highFloat, s.floatSum)
	}
}

func TestTextBoundsHoldInEveryOrder(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	pieces := []string{"\x00", "a", "\x7f", "é", "\ud7ff", "\ue000", "\uffff", "🥄", "\U0010ffff", strings.Repeat("a", 511)}
	asJava := func(a, b []byte) int {
		return slices.Compare(utf16.Encode(bytes.Runes(a)), utf16.Encode(bytes.Runes(b)))
	}
	bounded := 0
	for range 3000 {
		v, s := batch.NewVector(batch.Type{Kind: batch.String}), statistics{of: &batch.Type{Kind: batch.String}}
		for range 3 {
			for range r.IntN(6) {
				v.Data = append(v.Data, pieces[r.IntN(len(pieces))]...)
			}
			v.EndBytes()
		}
		s.addTexts(v.Data, v.Offsets)
		for _, m := range fields(t, s.append(nil, ofGroup), statsString) {
			bounded++
			low, high := fields(t, m, statsMinimum)[0], fields(t, m, statsMaximum)[0]
			for i := range v.Len() {
				value := v.Bytes(i)
				if max(bytes.Compare(low, value), asJava(low, value), bytes.Compare(value, high), asJava(value, high)) > 0 || !utf8.Valid(low) || !utf8.Valid(high) {
					t.Fatalf("%q is not between %q and %q", value, low, high)
				}
			}
		}
	}
	if bounded < 300 {
		t.Errorf("only %d row groups had bounds", bounded)
	}
}
