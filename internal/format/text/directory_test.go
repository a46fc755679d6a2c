package text_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"ladle/internal/batch"
	"ladle/internal/batch/batchtest"
	"ladle/internal/format"
	"ladle/internal/format/formattest"
	"ladle/internal/format/text"
	"ladle/internal/format/textrow"
	"ladle/internal/format/texttest"
)

const null = batchtest.Null

type flags = format.Delimiters

func write(schema batch.Schema, layout format.Layout, b *batch.Batch) (data []byte, marker string, err error) {
	var out bytes.Buffer
	w, err := text.Format{}.NewWriter(&out, schema, layout)
	if err == nil {
		err = w.Write(b)
	}
	if err != nil {
		return nil, "", err
	}
	err = w.Close()
	return out.Bytes(), w.(format.Marked).Marker(), err
}

func TestOrdinaryValuesHaveSqoopsBytes(t *testing.T) {
	schema := batchtest.Schema(t, "a:int,b:boolean,c:double,d:decimal(9,2),e:date,f:timestamp,g:binary,h:string,i:string,j:int")
	b := batchtest.Build(t, schema, []string{"-7", "true", "1e7", "10.5", "2020-01-31", "2020-01-31 13:05:09", "f00f", `say "hi" \o/`, null, null})
	got, marker, err := write(schema, plain(flags{}), b)
	want := `-7,true,1.0E7,10.50,2020-01-31,2020-01-31 13:05:09.0,f0 0f,say "hi" \o/,null,null` + "\n"
	if string(got) != want || marker != "" || err != nil {
		t.Errorf("got %q, marker %q, %v\nwant %q", got, marker, err, want)
	}
}

func TestBytesUnderFlags(t *testing.T) {
	schema, hiveNull := batchtest.Schema(t, "n:int,s:string"), new(`\N`)
	for _, c := range []struct {
		flags               flags
		value, want, marker string
	}{
		{flags{}, "a,b", `1,"a,b"`, textrow.QuotedMarker},
		{flags{}, "a\rb", "1,\"a\rb\"", textrow.QuotedMarker},
		{flags{}, `"a" b`, `1,"""a"" b"`, textrow.QuotedMarker},
		{flags{}, "null", `1,"null"`, textrow.QuotedMarker},
		{flags{}, "", "1,", ""},
		{flags{NullString: hiveNull}, "null", "1,null", ""},
		{flags{NullString: hiveNull}, "a,b", `1,"a,b"`, textrow.QuotedMarker},
		{flags{NullString: new("")}, "", `1,""`, textrow.QuotedMarker},
		{flags{Field: "\t"}, "a,b", "1\ta,b", ""},
		{flags{Field: "\t"}, `"a"`, "1\t\"a\"", textrow.LiteralMarker},
		{flags{Escape: `\`}, "a,\\\nb", "1,a\\,\\\\\\\nb", ""},
		{flags{Escape: `\`}, "null", `1,nul\l`, ""},
		{flags{Escape: `\`, NullString: hiveNull}, null, `1,\\N`, ""},
		{flags{Escape: `\`, NullString: hiveNull}, `\N`, `1,\\\N`, ""},
		{flags{Quote: "'", Escape: `\`}, "it's", `1,it\'s`, ""},
		{flags{Quote: "'", Escape: `\`}, "a,'b", `1,'a,\'b'`, ""},
		{flags{Quote: `"`}, `a"b`, `1,a"b`, ""},
		{flags{Quote: `"`}, "null", `1,"null"`, textrow.QuotedMarker},
		{flags{Quote: `"`, QuoteAll: true}, null, `"1","null"`, ""},
		{flags{Quote: `"`, QuoteAll: true}, `a"b`, `"1","a""b"`, ""},
		{flags{Quote: `"`, Escape: `"`, QuoteAll: true}, `a"b`, `"1","a""b"`, ""},
	} {
		got, marker, err := write(schema, plain(c.flags), batchtest.Build(t, schema, []string{"1", c.value}))
		if string(got) != c.want+"\n" || marker != c.marker || err != nil {
			t.Errorf("%q under %+v: got %q, marker %q, %v; want %q, marker %q", c.value, c.flags, got, marker, err, c.want, c.marker)
		}
	}
}

func TestValuesThatFlagsCannotHold(t *testing.T) {
	schema, waysOut := batchtest.Schema(t, "n:int,s:string"), []string{"--escaped-by", "--enclosed-by", "--hive-drop-import-delims"}
	for _, c := range []struct {
		flags flags
		value string
		words []string
	}{
		{flags{Field: ","}, "a,b", waysOut},
		{flags{Field: "\t"}, "a\nb", waysOut},
		{flags{Field: "\t"}, "a\rb", waysOut},
		{flags{Line: ";"}, "a;b", waysOut},
		{flags{Field: "\t"}, "null", []string{"--null-string"}},
		{flags{Field: "\t", NullString: new("")}, "", []string{"--null-string"}},
		{flags{Quote: `"`, QuoteAll: true}, "null", []string{"--null-string"}},
	} {
		b := batchtest.Build(t, schema, []string{"1", "fine"}, []string{"2", c.value})
		texttest.WantRefusal(t, text.Format{}, schema, plain(c.flags), b, c.words...)
	}
	schema = batchtest.Schema(t, "d:date")
	texttest.WantRefusal(t, text.Format{}, schema, plain(flags{Field: "-"}), batchtest.Build(t, schema, []string{"2020-01-31"}), waysOut...)
}

func TestFlagsThatCannotWork(t *testing.T) {
	for want, d := range map[string]flags{
		"must differ":       {Field: "'", Quote: "'"},
		"one character":     {Field: "||"},
		"--null-string":     {NullString: new("a,b")},
		"--null-non-string": {Field: "|", NullNonString: new("|")},
	} {
		_, err := text.Format{}.NewWriter(io.Discard, batchtest.Schema(t, "n:int,s:string"), plain(d))
		texttest.WantError(t, err, want)
	}
}

func everyCombination() (all []flags) {
	for _, field := range []string{"", ",", "¦", "N"} {
		for _, line := range []string{"", ";"} {
			for _, quote := range []string{"", textrow.None, `"`, "«"} {
				for _, escape := range []string{"", `\`, `"`} {
					for _, nullText := range []*string{nil, new(""), new(`\N`), new("a,b")} {
						d := flags{Field: field, Line: line, Quote: quote, Escape: escape, NullString: nullText}
						all = append(all, d)
						if d.QuoteAll = true; quote != "" {
							all = append(all, d)
						}
					}
				}
			}
		}
	}
	return all
}

// checkReadsBack writes the values that the flags take to one file, and returns those that they refuse.
func checkReadsBack(t *testing.T, d flags, width int, values ...string) (refused []string) {
	schema, layout := batchtest.Schema(t, "x1:string,x2:string")[:width], plain(d)
	var rows [][]string
	for _, value := range values {
		rows = append(rows, slices.Repeat([]string{value}, width))
	}
	for {
		data, marker, err := write(schema, layout, batchtest.Build(t, schema, rows...))
		if refusal, ok := errors.AsType[*batch.ValueError](err); ok {
			refused = append(refused, rows[refusal.Row][0])
			rows = slices.Delete(rows, refusal.Row, refusal.Row+1)
			continue
		}
		if err != nil {
			return nil // the flags themselves were refused
		}
		got, err := texttest.Read(text.Format{}, data, schema, text.Obey(layout, []string{marker}))
		if err != nil || !slices.EqualFunc(got, rows, slices.Equal) {
			t.Fatalf("under %+v, %q was read as\n%q, %v, want\n%q", d, data, got, err, rows)
		}
		return refused
	}
}

func TestWhateverIsWrittenReadsBack(t *testing.T) {
	pieces := []string{"\uFEFF", "", "null", `\N`, "N", "a,b", `"`, "«", "¦", `\`, ";", "\n", "\r"}
	values := []string{}
	for _, a := range pieces {
		for _, b := range pieces {
			values = append(values, a+b)
		}
	}
	values = append(values, null, `"a"`, `"null"`)
	for i, d := range everyCombination() {
		refused := checkReadsBack(t, d, 1+i%3%2, values...)
		noFlags := d.Field+d.Line+d.Quote+d.Escape == ""
		if escapes := d.Escape == `\` && d.NullString == nil; (noFlags || escapes) && len(refused) > 0 {
			t.Fatalf("%+v refused %q", d, refused)
		}
	}
}

func TestFirstRowThatSpellsTheColumnNamesReadsBack(t *testing.T) {
	for _, d := range everyCombination() {
		checkReadsBack(t, d, 1, "", "X1", "b")
	}
}

func FuzzReadsBack(f *testing.F) {
	all := everyCombination()
	f.Add(uint(0), `"a",`, "null")
	f.Fuzz(func(t *testing.T, i uint, a, b string) {
		checkReadsBack(t, all[i/2%uint(len(all))], 1+int(i%2), strings.ToValidUTF8(a, ""), null, strings.ToValidUTF8(b, ""))
	})
}

func TestTextAsPeopleSaveIt(t *testing.T) {
	schema := batchtest.Schema(t, "id:int,at:timestamp,name:string")
	want := [][]string{{"1", "2020-01-31 13:05:09.0", "é"}, {"2", null, ""}}
	for _, c := range []struct {
		data  string
		flags flags
	}{
		{"1,2020-01-31 13:05:09.0,é\n2,null,\n", flags{}},
		{"\uFEFF1,2020-01-31T13:05:09,é\r\n\r\n2,,\r\n\r\n", flags{}},
		{"\n1,2020-01-31 13:05:09,é\r2,,", flags{}},
		{"\uFEFF\"1\",\"2020-01-31 13:05:09\",\"é\"\r\n\"2\",\"null\",\"\"", flags{Quote: `"`}},
		{"A \"title\nid,at,name\n1,2020-01-31 13:05:09,é\n2,,\n", flags{Quote: `"`, SkipLines: new(2)}},
		{"1,2020-01-31 13:05:09,\xe9\n2,,\n", flags{Encoding: "cp1252"}},
		{"1,2020-01-31 13:05:09,é;2,,;\r\n", flags{Line: ";"}},
		{"1,2020-01-31 13:05:09,é\n2,\\N,\n", flags{Escape: `\`, NullNonString: new(`\N`)}},
		{"\xff\xfe" + strings.Join(strings.Split("1,2020-01-31 13:05:09,\xe9\r\n2,,\r\n", ""), "\x00") + "\x00", flags{Encoding: "utf-16"}},
	} {
		formattest.Equal(t, formattest.Read(t, text.Format{}, []byte(c.data), schema, plain(c.flags)), want)
	}
	formattest.Equal(t, formattest.Read(t, text.Format{}, []byte("a\r\n\r\nb"), schema[2:], plain(flags{})), [][]string{{"a"}, {""}, {"b"}})
	formattest.Equal(t, formattest.Read(t, text.Format{}, []byte("\uFEFF"), schema[2:], plain(flags{})), nil)
}

func TestBadInputNamesTheLineAndTheFlag(t *testing.T) {
	schema := batchtest.Schema(t, "id:int,ok:boolean,name:varchar(5)")
	for _, c := range []struct {
		data  string
		flags flags
		words []string
	}{
		{"1,t,a\n\n2,t\n", flags{}, []string{"part-m-00000, line 3", "expected 3 fields but found 2", "--input-fields-terminated-by"}},
		{"1,t,a\r\n2,t,b,c", flags{}, []string{"line 2", "found 4"}},
		{"1,t,\"a\nb\"\n2,maybe,c\n", flags{Quote: `"`}, []string{"line 3", `column "ok"`, `"maybe"`, "--input-null-non-string"}},
		{"1,t,a\n\\N,t,a\n", flags{}, []string{"line 2", `column "id"`, "--input-null-non-string"}},
		{"1,t,a\n1,t,toolong\n", flags{}, []string{"line 2", "too long for varchar(5)"}},
		{"ID,Ok,\"name\"\n1,t,a\n", flags{}, []string{"line 1", "column names", "--skip-lines 1"}},
		{"Monthly report\n1,t,a\n", flags{}, []string{"line 1", "--skip-lines"}},
		{"1,t,a\n2,t,\xe9\n", flags{}, []string{"line 2", "--input-encoding"}},
		{"\xff\xfe1\x00,\x00", flags{}, []string{"line 1", "--input-encoding"}},
		{"1,t,\x81\n", flags{Encoding: "windows-1252"}, []string{"line 1", "--input-encoding"}},
		{"1,t,a\n", flags{Encoding: "klingon"}, []string{"--input-encoding"}},
		{"1,t,a\n2,t,\"a,b\"\n", flags{}, []string{"line 2", `--input-optionally-enclosed-by '"'`, `--input-enclosed-by '\000'`}},
		{"1,t,a\n2,t,\"a\n3,t,b\n", flags{Quote: `"`}, []string{"line 2", "never closed"}},
		{"1,t,a\n2,t,\"a\"b\n", flags{Quote: `"`}, []string{"line 2", "closing quote"}},
	} {
		_, err := texttest.Read(text.Format{}, []byte(c.data), schema, plain(c.flags))
		texttest.WantError(t, err, c.words...)
	}
}

func TestColumnsAreGuessedFromTheFirstRow(t *testing.T) {
	file, err := formattest.Open(marked{}, []byte("\n1,\"a,b\",null\n2,c,d\n"), nil, plain(flags{}))
	if err != nil {
		t.Fatal(err)
	}
	rows, err := formattest.ReadFile(file)
	if got := fmt.Sprint(file.Schema(), rows, err); got != "[{_c0 string} {_c1 string} {_c2 string}] [[1 a,b <NULL>] [2 c d]] <nil>" {
		t.Error(got)
	}
}

func TestCheckMarkers(t *testing.T) {
	if err := text.CheckMarkers([]string{"part-m-00000", textrow.QuotedMarker}); err != nil {
		t.Error(err)
	}
	texttest.WantError(t, text.CheckMarkers([]string{".ladle-text-v2-quoted"}), "later version")
	texttest.WantError(t, text.CheckMarkers([]string{".ladle-text-v1-quoted", ".ladle-text-v1-literal"}), "same delimiter flags")
}
