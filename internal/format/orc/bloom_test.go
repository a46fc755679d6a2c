//go:build servers

package orc

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ladle/internal/batch/batchtest"
	"ladle/internal/format/formattest"
	"ladle/internal/testenv"
)

// sieved gives each column's least and greatest values, and those to look for between them.
var sieved = []struct {
	column, literal string
	low, high       string
	sought          []string
}{
	{"t:tinyint", "%sY", "-128", "127", []string{"-3"}},
	{"i:bigint", "%sL", "-9000000000000000000", "9000000000000000000", []string{"-77777777777", "5"}},
	{"d:double", "%sD", "-1e300", "1e300", []string{"0.1", "-2500.0"}},
	{"w:decimal(30,4)", "%sBD", "-1e20", "1e20", []string{"-0.05", "1200"}},
	{"s:string", "'%s'", "", "漢", []string{"né", "seventeen letters"}},
	{"v:varchar(9)", "'%s'", "", "漢", []string{"12345678"}},
	{"c:char(9)", "'%s'", "", "漢", []string{"ab"}},
	{"dt:date", "DATE '%s'", "1900-01-01", "2100-01-01", []string{"1969-12-31"}},
}

// checkBloomFilters looks for values in a file whose second stripe is ruined.
// Its bounds admit them all, so only its filters can keep a reader out of it.
// Unsought names a column for which e asks no filter.
func checkBloomFilters(t *testing.T, e *testenv.Engine, unsought string) {
	columns, rows := "", make([][]string, 4*minStride)
	var tests, want []string
	for _, c := range sieved {
		name, _, _ := strings.Cut(c.column, ":")
		if name == unsought {
			continue
		}
		columns += c.column + ","
		for i := range rows {
			rows[i] = append(rows[i], []string{c.low, c.high, null}[i%3])
		}
		for _, value := range c.sought {
			at := len(tests) * 150
			rows[at][len(rows[at])-1] = value
			tests, want = append(tests, name+" = "+fmt.Sprintf(c.literal, value)), append(want, fmt.Sprint(at*at))
		}
	}
	for i := range rows {
		rows[i] = append(rows[i], fmt.Sprint(i*i))
	}
	schema := batchtest.Schema(t, columns+"id:string")
	layout := properties("orc.row.index.stride", fmt.Sprint(minStride), "orc.stripe.row.count", fmt.Sprint(2*minStride),
		"orc.bloom.filter.columns", strings.ToUpper(strings.Join(schema.Names(), " , ")), "orc.bloom.filter.fpp", "0.0001")
	data := formattest.Write(t, Format{}, schema, layout, batchtest.Build(t, schema, rows...))
	copy(data[open(t, data).stripes[1].footerOffset-3000:], slices.Repeat([]byte{0xff}, 3000)) // most of its ids
	table, dir := formattest.Table(t, e, schema, subject.Stanza)
	formattest.Save(t, filepath.Join(dir, "part"), data)
	for i, test := range tests {
		if got, err := e.Try("SELECT id FROM " + table + " WHERE " + test); err != nil || !slices.Equal(slices.Concat(got...), want[i:i+1]) {
			t.Errorf("%s: got %v and error %.200v, want row %s", test, got, err, want[i])
		}
	}
	if _, err := e.Try("SELECT id FROM " + table + " WHERE i = " + sieved[1].high); err == nil {
		t.Error("a value that is in the ruined stripe did not lead the reader there")
	}
}

func TestSparkHeedsBloomFilters(t *testing.T) { checkBloomFilters(t, spark(t), "c") }
