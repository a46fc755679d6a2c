package csv

import (
	"io"
	"strings"
	"testing"

	"ladle/internal/batch/batchtest"
	"ladle/internal/format"
	"ladle/internal/format/formattest"
	"ladle/internal/format/texttest"
)

const (
	null    = batchtest.Null
	columns = "a:int,b:string,c:string"
)

// These are read by Hive and Spark too, where they are at hand.
var cases = []struct {
	line string
	want []string
}{
	{`1,plain,é`, []string{"1", "plain", "é"}},
	{`"2","a,b","say ""hi"""`, []string{"2", "a,b", `say "hi"`}},
	{`3,"a\"b\\c\d",\N`, []string{"3", `a"b\cd`, "N"}},
	{`4,,""`, []string{"4", "", ""}},
	{`5`, []string{"5", null, null}},
	{`6,b,c,surplus`, []string{"6", "b", "c"}},
	{`7,  "padded" ,x"y"z`, []string{"7", `padded" `, `x"y"z`}},
	{`8,b,"open`, []string{"8", "b", null}},
	{`9,"""",a""b`, []string{"9", `"`, `a"b`}},
	{``, []string{null, null, null}},
}

func sample() (data []byte, want [][]string) {
	for _, c := range cases {
		data, want = append(data, c.line+"\r\n"...), append(want, c.want)
	}
	return data, want
}

func TestLinesAreWhatHiveShows(t *testing.T) {
	data, want := sample()
	formattest.Equal(t, formattest.Read(t, Format{}, data, batchtest.Schema(t, columns), format.Layout{SerDe: SerDe}), want)
}

func TestProperties(t *testing.T) {
	layout := format.Layout{SerDe: SerDe, Properties: map[string]string{
		"separatorChar": "¦", "quoteChar": "'", "escapeChar": "^", "skip.header.line.count": "1",
	}}
	data := strings.NewReplacer("|", "¦").Replace("\uFEFFa|b|c\n1|'x|^'y'|\\z")
	formattest.Equal(t, formattest.Read(t, Format{}, []byte(data), batchtest.Schema(t, columns), layout), [][]string{{"1", "x¦'y", `\z`}})
}

func TestRefusals(t *testing.T) {
	schema := batchtest.Schema(t, columns)
	_, err := Format{}.NewWriter(io.Discard, schema, format.Layout{SerDe: SerDe})
	texttest.WantError(t, err, "can only be read")
	_, err = texttest.Read(Format{}, []byte("1,a\n2,\xe9"), schema, format.Layout{SerDe: SerDe})
	texttest.WantError(t, err, "line 2", `column "b"`, "serialization.encoding")
	_, err = texttest.Read(Format{}, nil, schema, format.Layout{SerDe: SerDe, Properties: map[string]string{"quoteChar": ","}})
	texttest.WantError(t, err, "must differ")
}

func Fuzz(f *testing.F) {
	data, _ := sample()
	schema := batchtest.Schema(f, columns)
	f.Add(data)
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := formattest.Survive(Format{}, data, schema, format.Layout{SerDe: SerDe}); err != nil {
			t.Fatal(err)
		}
	})
}
