package typemap_test

import (
	"strings"
	"testing"
	"time"

	"ladle/internal/batch"
	"ladle/typemap"
)

func arrayOf(element typemap.SQLType) typemap.SQLType {
	return typemap.SQLType{Name: element.Name + "[]", Class: typemap.Array, Element: &element}
}

var (
	sqlInstant = typemap.SQLType{Class: typemap.Instant}
	sqlDate    = typemap.SQLType{Class: typemap.Date}
	sqlPrice   = typemap.SQLType{Class: typemap.Decimal, Precision: 4, Scale: 2}
)

// load converts one value as an export from Berlin does, and spells the result or the error.
func load(t testing.TB, from, value string, to typemap.SQLType, verbatim bool) string {
	fromType, err := batch.ParseType(from)
	berlin, _ := time.LoadLocation("Europe/Berlin")
	v := batch.NewVector(fromType)
	if err != nil || !v.AppendParsed([]byte(value)) {
		return "unreadable"
	}
	c, err := typemap.NewLoadConverter(fromType, to, to.LoadAs(fromType.Kind.IsText(), verbatim), typemap.Rules{Zone: berlin, MillisZone: berlin})
	if err != nil {
		t.Fatal(err)
	}
	if v, err = c.Convert(v); err != nil {
		return "error: " + typemap.ExplainLoad(err, "c", fromType).Error()
	}
	return string(v.Spell(nil, 0))
}

func TestLoadConversions(t *testing.T) {
	for _, c := range []struct {
		from, value string
		to          typemap.SQLType
		verbatim    bool
		want        string // or a part of the error
	}{
		{"timestamp", "2021-07-01 12:00:00.5", sqlInstant, false, "2021-07-01 10:00:00.5"},
		{"timestamp", "2021-03-28 01:59:59", sqlInstant, false, "2021-03-28 00:59:59.0"},
		{"timestamp", "2021-03-28 02:00:00", sqlInstant, false, "error: clocks in Europe/Berlin skipped"},
		{"timestamp", "2021-03-28 03:00:00", sqlInstant, false, "2021-03-28 01:00:00.0"},
		{"timestamp", "2021-10-31 02:59:59", sqlInstant, false, "error: 2021-10-31 02:59:59.0 came twice"},
		{"timestamp", "2021-10-31 03:00:00", sqlInstant, false, "2021-10-31 02:00:00.0"},
		{"timestamp", "2040-12-31 12:00:00", sqlInstant, false, "2040-12-31 11:00:00.0"},
		{"date", "2021-01-01", sqlInstant, false, "2020-12-31 23:00:00.0"},
		{"string", "2021-10-31 02:30:00+01", sqlInstant, false, "2021-10-31 01:30:00.0"},
		{"string", "2021-10-31T02:30:00.25Z", sqlInstant, false, "2021-10-31 02:30:00.25"},
		{"string", "2021-10-31 02:30-0330", sqlInstant, false, "2021-10-31 06:00:00.0"},
		{"string", "2021-10-31 02:30:00+99", sqlInstant, false, "error: cannot hold"},
		{"string", " 2021/07/01 12:00 ", sqlInstant, false, "2021-07-01 10:00:00.0"},
		{"string", "1969/12/31T00:00:00", sqlDate, false, "1969-12-31"},
		{"string", "1/2/2021", sqlDate, false, `error: cannot hold "1/2/2021"`},
		{"string", "TRUE", typemap.SQLType{Class: typemap.Integer, Bits: 8}, false, "1"},
		{"bigint", "-1", sqlInstant, false, "1969-12-31 23:59:59.999"},
		{"bigint", "1580425200000", sqlDate, false, "2020-01-31"},
		{"bigint", "1580428800000", sqlDate, false, "error: --time-zone"},
		{"bigint", "43509250", typemap.SQLType{Name: "time"}, false, "13:05:09.25"},
		{"bigint", "0", typemap.SQLType{Name: "time(3)"}, false, "01:00:00"},
		{"timestamp", "2020-01-31 13:05:09", typemap.SQLType{Name: "time"}, false, "error: no time of day"},
		{"double", "0.30000000000000004", sqlPrice, false, "error: change the column's type"},
		{"string", "infinity", sqlDate, false, "error: --map-column-java c=String"},
		{"string", "infinity", sqlDate, true, "infinity"},
		{"string", "2023-02-30", sqlDate, true, "2023-02-30"},
		{"string", "01/02/2024", sqlDate, true, "error: date cannot hold"},
		{"string", "1.005", sqlPrice, true, "error: decimal(4,2) cannot hold"},
		{"string", "2021-07-01 12:00:00", sqlInstant, true, "2021-07-01 10:00:00.0"},
		{"string", `[1.5, null]`, arrayOf(sqlPrice), false, `{"1.50",NULL}`},
		{"string", `[1.005]`, arrayOf(sqlPrice), false, "error: cannot hold"},
		{"string", `[1,]`, arrayOf(sqlPrice), false, "error: not a JSON array"},
		{"string", `[0:1]={1,2}`, arrayOf(sqlPrice), false, `[0:1]={1,2}`},
		{"string", `["NULL","a\"\\"]`, arrayOf(typemap.SQLType{Name: "text"}), false, `{"NULL","a\"\\"}`},
		{"string", `["AP8=",""]`, arrayOf(typemap.SQLType{Class: typemap.Binary}), false, `{"\\x00ff","\\x"}`},
		{"string", `["2021-07-01 12:00:00"]`, arrayOf(sqlInstant), false, `{"2021-07-01 10:00:00.0+00"}`},
	} {
		got := load(t, c.from, c.value, c.to, c.verbatim)
		if part, fails := strings.CutPrefix(c.want, "error: "); got != c.want && (!fails || !strings.HasPrefix(got, "error: ") || !strings.Contains(got, part)) {
			t.Errorf("%s %s to %s: got %s, want %s", c.from, c.value, c.to.Exact(), got, c.want)
		}
	}
}

func FuzzLoadText(f *testing.F) {
	for _, seed := range []string{`["a", null, [1]]`, `["2021-10-31 02:30:00+01"]`, "2021-10-31T02:30:00.25Z", "0044-03-15 BC"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, to := range []typemap.SQLType{sqlInstant, sqlPrice, arrayOf(sqlInstant), arrayOf(typemap.SQLType{Class: typemap.Binary}), arrayOf(typemap.SQLType{})} {
			if got := load(t, "string", text, to, true); strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") && got == text {
				t.Errorf("JSON %q was passed on as it is", text)
			}
		}
	})
}
