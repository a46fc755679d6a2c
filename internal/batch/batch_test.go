package batch_test

import (
	"encoding/json"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"ladle/internal/batch"
	"ladle/internal/batch/batchtest"
)

const primitives = "b:boolean,t:tinyint,s:smallint,i:int,l:bigint,f:float,d:double,n:decimal(9,2),w:decimal(38,12),z:decimal(38,38)," +
	"x:string,v:varchar(5),c:char(3),y:binary,day:date,at:timestamp"

func TestParsingUndoesSpelling(t *testing.T) {
	schema := batchtest.Schema(t, primitives)
	original := batchtest.Random(rand.New(rand.NewPCG(1, 2)), schema, 2000, 0.1)
	spelled := batchtest.Cells(original)
	again := batchtest.Build(t, schema, spelled...)
	for c, v := range original.Columns {
		w := again.Columns[c]
		sameFloat := func(a, b float64) bool { return a == b || math.IsNaN(a) && math.IsNaN(b) }
		if !slices.Equal(v.Ints, w.Ints) || !slices.EqualFunc(v.Floats, w.Floats, sameFloat) || !slices.Equal(v.Decimals, w.Decimals) ||
			!slices.Equal(v.Times, w.Times) || !slices.Equal(v.Data, w.Data) || !slices.Equal(v.Nulls, w.Nulls) {
			t.Errorf("%s changed on its way through text", v.Type)
		}
	}
}

func TestSpelling(t *testing.T) {
	for _, c := range [][3]string{
		{"double", "5", "5.0"}, {"double", "1e7", "1.0E7"}, {"double", "0.00001234", "1.234E-5"}, {"double", "0.001", "0.001"},
		{"double", "-0", "-0.0"}, {"double", "-inf", "-Infinity"}, {"float", "0.1", "0.1"}, {"double", "1e100", "1.0E100"},
		{"decimal(10,2)", "10.5", "10.50"}, {"decimal(10,7)", "1E-7", "0.0000001"}, {"decimal(5,0)", "-8.000", "-8"},
		{"decimal(4,2)", "-.07", "-0.07"}, {"decimal(3,0)", "+1.2e2", "120"}, {"decimal(2,1)", "1." + strings.Repeat("0", 60), "1.0"},
		{"date", "1990-6-1", "1990-06-01"}, {"date", "0001-01-01", "0001-01-01"},
		{"timestamp", "2020-01-31T13:05:09", "2020-01-31 13:05:09.0"}, {"timestamp", "1961-04-12 06:07:00.25", "1961-04-12 06:07:00.25"},
		{"timestamp", "2029-08-09 01:02:03.000457", "2029-08-09 01:02:03.000457"}, {"timestamp", "2020-01-31", "2020-01-31 00:00:00.0"},
		{"boolean", "YES", "true"}, {"binary", "F00FAB", "f0 0f ab"}, {"char(3)", "é漢   ", "é漢"},
	} {
		got := batchtest.Cells(batchtest.Build(t, batchtest.Schema(t, "c:"+c[0]), []string{c[1]}))[0][0]
		if got != c[2] {
			t.Errorf("%s %s is spelled %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestParsingRefusesWhatATypeCannotHold(t *testing.T) {
	for name, values := range map[string][]string{
		"tinyint":       {"128", "1.0", " 1", ""},
		"double":        {"1e999", "0x10", "1_0", ""},
		"decimal(4,2)":  {"100", "0.001", "1e2", "1.2.3", ".", "-", "", "NaN", "1e", "1e99999999999", "１"},
		"decimal(38,0)": {"1" + strings.Repeat("0", 38), strings.Repeat("9", 45), "1e2000000000"},
		"date":          {"2023-02-29", "1900-02-29", "0000-01-01", "2023-13-01", "2023-01-01 ", "10000-01-01", "01/02/2024"},
		"timestamp":     {"2020-01-01 24:00:00", "2020-01-01 10:00:00Z", "2020-01-01 10:00:00.", "2020-01-01 10:00:00.1234567891"},
		"varchar(2)":    {"abc"},
		"string":        {"\xff"},
		"boolean":       {"Y", "2"},
		"binary":        {"f", "zz"},
	} {
		v := batch.NewVector(batchtest.Schema(t, "c:"+name)[0].Type)
		for _, text := range values {
			if v.AppendParsed([]byte(text)) || v.Len() != 0 {
				t.Fatalf("%s took %q", name, text)
			}
		}
	}
}

func TestDayAgreesWithTheStandardLibrary(t *testing.T) {
	for want := int64(batch.MinDay); want <= batch.MaxDay; want += 11 {
		date := time.Unix(want*batch.SecondsPerDay, 0).UTC()
		if got, ok := batch.Day(date.Year(), int(date.Month()), date.Day()); got != want || !ok {
			t.Fatalf("%s is day %d (%v), want %d", date, got, ok, want)
		}
		if got := string(batch.SpellDate(nil, want)); got != date.Format(time.DateOnly) {
			t.Fatalf("%s is spelled %s", date, got)
		}
	}
}

func TestTypes(t *testing.T) {
	for text, want := range map[string]string{
		" DECIMAL( 10 , 2 )": "decimal(10,2)", "numeric": "decimal(10,0)", "Double  Precision": "double",
		"MAP<STRING, ARRAY<STRUCT<`a b`: INTEGER, c:CHAR(3)>>>": "map<string,array<struct<a b:int,c:char(3)>>>",
		"uniontype<int,timestamp with local time zone>":         "uniontype<int,timestamp with local time zone>",
	} {
		if got, err := batch.ParseType(text); err != nil || got.String() != want {
			t.Errorf("%q gives %s, %v; want %s", text, got, err, want)
		}
	}
	for _, text := range []string{
		"", "strng", "decimal(39,0)", "decimal(2,3)", "varchar", "char(256)", "array<int,int>", "map<int>", "struct<a>", "int>", "array<int",
		strings.Repeat("array<", 5000) + "int" + strings.Repeat(">", 5000),
	} {
		if got, err := batch.ParseType(text); err == nil {
			t.Errorf("%.40q gives %s", text, got)
		}
	}
}

func TestNestedRowsCopyAndSpellAsJSON(t *testing.T) {
	schema := batchtest.Schema(t, "a:array<struct<x:double,y:binary>>,m:map<date,array<string>>,u:uniontype<int,string>")
	b := batchtest.Random(rand.New(rand.NewPCG(3, 4)), schema, 500, 0.2)
	copied := batch.New(schema)
	for row := range b.Rows {
		for c, v := range copied.Columns {
			v.AppendRow(b.Columns[c], row)
		}
		want, got := b.SpellJSON(nil, schema, row), copied.SpellJSON(nil, schema, row)
		if !json.Valid(want) || string(got) != string(want) {
			t.Fatalf("row %d is %s, and its copy %s", row, want, got)
		}
	}
}

func FuzzParseType(f *testing.F) {
	f.Add("map<string,array<struct<a:decimal(10,2),b:varchar(3)>>>")
	f.Fuzz(func(t *testing.T, text string) {
		if parsed, err := batch.ParseType(text); err == nil {
			if again, err := batch.ParseType(parsed.String()); err != nil || !again.Equal(parsed) {
				t.Fatalf("%s reads back as %s, %v", parsed, again, err)
			}
		}
	})
}

func FuzzParseDecimal(f *testing.F) {
	f.Add("-12.50", uint8(3))
	f.Add("99999999999999999999999999999999999999", uint8(0))
	f.Add("1.5E-20", uint8(30))
	f.Fuzz(func(t *testing.T, text string, scale uint8) {
		x, ok := batch.ParseDecimal([]byte(text), 38, int(scale%39))
		if !ok || x == (batch.Int128{}) {
			return
		}
		want, _ := new(big.Rat).SetString(text)
		got, _ := new(big.Rat).SetString(string(batch.SpellDecimal(nil, x, int(scale%39))))
		bytes := x.BigEndian()
		if back, _ := batch.FromBigEndian(bytes[:]); want == nil || got.Cmp(want) != 0 || back != x {
			t.Fatalf("%q reads as %s", text, got)
		}
	})
}

func FuzzParseTime(f *testing.F) {
	f.Add("1961-04-12T06:07:00.25")
	f.Fuzz(func(t *testing.T, text string) {
		if at, ok := batch.ParseTime([]byte(text)); ok {
			if again, _ := batch.ParseTime(batch.SpellTime(nil, at)); again != at || !at.InRange() {
				t.Fatalf("%q reads as %v, then %v", text, at, again)
			}
		}
	})
}
