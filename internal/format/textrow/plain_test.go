package textrow

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"ladle/internal/batch"
	"ladle/internal/batch/batchtest"
	"ladle/internal/format"
)

// checkPlain compares the fast way through a row with the general one, which a column that is asked for twice forces.
func checkPlain(t testing.TB, row string) (accepted int) {
	schema := batchtest.Schema(t, "a:tinyint,b:bigint,c:decimal(5,2),d:date,e:varchar(3),f:string")
	for _, layout := range []format.Layout{
		{},
		{Delimiters: format.Delimiters{Quote: `"`, Escape: `\`, NullString: new(`\N`), NullNonString: new("-1")}},
		{Delimiters: format.Delimiters{NullString: new(""), RivalNullString: new("null"), NonStrings: []string{"e"}}},
		{Delimiters: format.Delimiters{Field: ",", Hive: true}},
		{SerDe: LazySimpleSerDe, Properties: map[string]string{"field.delim": ","}},
		{SerDe: LazySimpleSerDe, Properties: map[string]string{"field.delim": ",", "escape.delim": `\`, "serialization.last.column.takes.rest": "true"}},
	} {
		dialect, err := For(layout, Lines)
		if err != nil {
			t.Fatal(err)
		}
		decoder, err := dialect.Decoder(schema)
		if err != nil {
			t.Fatal(err)
		}
		read := func(columns []int, shown int) string {
			b := new(batch.Batch)
			for _, c := range columns {
				b.Columns = append(b.Columns, batch.NewVector(schema[c].Type))
			}
			if err := decoder(columns)([]byte(row), b); err != nil {
				return err.Error()
			}
			accepted, b.Columns = accepted+1, b.Columns[:shown]
			return fmt.Sprintf("%q of %d", batchtest.Cells(b), b.Size())
		}
		for _, columns := range [][]int{{0, 1, 2, 3, 4, 5}, {4, 2}} {
			if got, want := read(columns, len(columns)), read(append(columns, columns[0]), len(columns)); got != want {
				t.Errorf("%q as %+v: got %s, want %s", row, layout, got, want)
			}
		}
	}
	return accepted
}

func TestPlainAgreesWithGeneral(t *testing.T) {
	usual := []string{"7", "-12", "1.5", "2020-01-31", "abc", "x y"}
	edges := strings.Split(`|-|-1|127|128|-128|007|+1|1.|.5|1.0|-0.05|999.99|1000|1.234|1.230|1e2|999999999999999999|9223372036854775808|`+
		`2021-02-29|0000-01-01|2020-1-31|2020-01-3x|x020-01-31|2020-01-311|null|\N|\\N|a\,b|a\|"a,b"|"|éé|ééé|abcd|a,b|`+"\xff", "|")
	r, accepted := rand.New(rand.NewPCG(1, 2)), 0
	for range 3000 {
		row := append([]string(nil), usual[:len(usual)-r.IntN(10)/9]...)
		for range r.IntN(3) {
			row[r.IntN(len(row))] = edges[r.IntN(len(edges))]
		}
		accepted += checkPlain(t, strings.Join(row, ","))
	}
	if accepted < 30_000 {
		t.Errorf("only %d readings gave a row", accepted)
	}
}

func FuzzPlain(f *testing.F) {
	f.Add(`7,-12,1.5,2020-01-31,abc,x`)
	f.Add(`\N,null,,2020-1-31,"a,",x\,y`)
	f.Fuzz(func(t *testing.T, row string) { checkPlain(t, row) })
}
