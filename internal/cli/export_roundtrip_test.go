//go:build servers

package cli

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"ladle/internal/testenv"
)

// A shell runs the real program against one database, in a directory and a home of its own.
type shell struct {
	*testenv.Database
	dir, zone string
}

func newShell(t *testing.T, d *testenv.Database) shell {
	return shell{d, t.TempDir(), "Asia/Kathmandu"}
}

func (s shell) try(tool string, flags ...string) (output string, err error) {
	command := exec.Command("ladle", append([]string{tool, "--connect", s.URL, "--username", s.User, "--password", s.Password}, flags...)...)
	command.Dir, command.Env = s.dir, []string{"WORK=" + s.dir, "HOME=" + s.dir + "/home", "TZ=" + s.zone}
	text, err := command.CombinedOutput()
	return string(text), err
}

func (s shell) run(t *testing.T, tool string, flags ...string) string {
	t.Helper()
	output, err := s.try(tool, flags...)
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", tool, flags, err, output)
	}
	return output
}

// cells returns the result of a query, with nil for NULL.
func (s shell) cells(t *testing.T, query string) (all [][][]byte) {
	t.Helper()
	rows, err := s.SQL.Query(query)
	if err != nil {
		t.Fatal(err)
	}
	defer rows.Close()
	names, _ := rows.Columns()
	for rows.Next() {
		row, into := make([][]byte, len(names)), make([]any, len(names))
		for i := range into {
			into[i] = &row[i]
		}
		if err := rows.Scan(into...); err != nil {
			t.Fatal(err)
		}
		all = append(all, row)
	}
	if err := rows.Err(); err != nil {
		t.Fatal(err)
	}
	return all
}

// A route is a way through files: the flags of the import, and those of the export.
type route struct{ name, in, out string }

func routes() []route {
	all := []route{
		{"text", "", ""},
		{"text-escaped", `--escaped-by \\ --fields-terminated-by \t --null-string \\N --null-non-string \\N -z`,
			`--input-escaped-by \\ --input-fields-terminated-by \t --input-null-string \\N --input-null-non-string \\N`},
		{"text-mysql", "--mysql-delimiters", "--mysql-delimiters"},
		{"text-enclosed", `--enclosed-by " --escaped-by \\`, `--input-enclosed-by " --input-escaped-by \\`},
		{"sequencefile", "--as-sequencefile", ""}, {"orc", "--as-orcfile", ""}, {"parquet", "--as-parquetfile", ""}, {"avro", "--as-avrodatafile", ""},
	}
	for i, r := range all {
		all[i].in, all[i].out = r.in+" --target-dir "+r.name, r.out+" --export-dir "+r.name
	}
	for _, name := range []string{"textfile", "sequencefile"} {
		all = append(all, route{"hive-" + name, "--hive-import --as-" + name + " --hive-table " + name, "--hcatalog-table " + name})
	}
	for _, name := range []string{"orc", "parquet", "avro", "rcfile"} {
		all = append(all, route{"hive-" + name, "--create-hcatalog-table --hcatalog-storage-stanza stored~as~" + name + " --hcatalog-table " + name, "--hcatalog-table " + name})
	}
	return all
}

func words(flags string) []string {
	list := strings.Fields(flags)
	for i := range list {
		list[i] = strings.ReplaceAll(list[i], "~", " ")
	}
	return list
}

// A sqlColumn is a type, and what makes SQL for its values.
type sqlColumn struct {
	declared string
	value    func(*rand.Rand) string
}

// roundTrip fills a table with random rows, and checks that each route gives back the same.
// The last column is for the empty binary value, which Hive's RCFile lacks.
// Shown is SQL that spells a value with all that it holds, given the column's name and type.
func roundTrip(t *testing.T, d *testenv.Database, columns []sqlColumn, shown func(name, declared string) string) {
	const seed, rows = 20200131, 120
	r := rand.New(rand.NewPCG(seed, 1))
	declarations, selected := []string{"id int primary key"}, []string{"id"}
	for i, c := range columns {
		name := "c" + strconv.Itoa(i)
		declarations, selected = append(declarations, name+" "+c.declared), append(selected, shown(name, c.declared))
	}
	values := make([]string, rows)
	for id := range values {
		row := []string{strconv.Itoa(id)}
		for _, c := range columns {
			if id == 0 || r.IntN(10) == 0 {
				row = append(row, "NULL")
			} else {
				row = append(row, c.value(r))
			}
		}
		values[id] = "(" + strings.Join(row, ", ") + ")"
	}
	d.Exec(t, fmt.Sprintf("CREATE TABLE original (%s); CREATE TABLE copy (%[1]s); INSERT INTO original VALUES %s", strings.Join(declarations, ", "), strings.Join(values, ",\n")))
	s, query := newShell(t, d), "SELECT "+strings.Join(selected, ", ")+" FROM %s ORDER BY id"
	want := s.cells(t, fmt.Sprintf(query, "original"))
	for _, way := range routes() {
		t.Run(way.name, func(t *testing.T) {
			columns := columns
			if way.name == "hive-rcfile" {
				columns, way.in = columns[:len(columns)-1], way.in+" --columns id"
				for i := range columns {
					way.in += ",c" + strconv.Itoa(i)
				}
			}
			s.run(t, "import", words("--table original -m 2 "+way.in)...)
			s.run(t, "export", words("--table copy --truncate "+way.out)...)
			got := s.cells(t, fmt.Sprintf(query, "copy"))
			if len(got) != rows {
				t.Fatalf("%d rows came back, want %d", len(got), rows)
			}
			for c, column := range columns {
				for id := range want {
					if a, b := got[id][c+1], want[id][c+1]; !bytes.Equal(a, b) || (a == nil) != (b == nil) {
						t.Errorf("%s, id %d: got %q (NULL: %v), want %q (NULL: %v)", column.declared, id, a, a == nil, b, b == nil)
						break
					}
				}
			}
		})
	}
}

func oneOf(choices ...string) func(*rand.Rand) string {
	return func(r *rand.Rand) string { return choices[r.IntN(len(choices))] }
}

func quoted(value func(*rand.Rand) string) func(*rand.Rand) string {
	return func(r *rand.Rand) string { return "'" + strings.ReplaceAll(value(r), "'", "''") + "'" }
}

func signed(bits int) func(*rand.Rand) string {
	return func(r *rand.Rand) string {
		return strconv.FormatInt([]int64{math.MinInt64, math.MaxInt64, 0, int64(r.Uint64()), int64(r.Uint64()) >> r.IntN(bits)}[r.IntN(5)]>>(64-bits), 10)
	}
}

func unsigned(bits int) func(*rand.Rand) string {
	return func(r *rand.Rand) string {
		return strconv.FormatUint([]uint64{math.MaxUint64, 0, r.Uint64()}[r.IntN(3)]>>(64-bits), 10)
	}
}

func decimal(whole, fraction int) func(*rand.Rand) string {
	digits := func(r *rand.Rand, most int) (text string) {
		for range []int{most, r.IntN(most + 1)}[r.IntN(2)] {
			text += strconv.Itoa(min(r.IntN(12), 9))
		}
		return text
	}
	return func(r *rand.Rand) string {
		return oneOf("0", "-0")(r) + digits(r, whole) + "." + digits(r, fraction) + "0"
	}
}

func float(bits int) func(*rand.Rand) string {
	return func(r *rand.Rand) string {
		reach := map[int]int{32: 37, 64: 307}[bits]
		return strconv.FormatFloat((1+r.Float64())*float64(1-2*r.IntN(2))*math.Pow10([]int{0, r.IntN(2*reach) - reach}[r.IntN(2)]), 'e', -1, bits)
	}
}

// moment gives times of the years from and to, and between them.
func moment(layout string, from, to int) func(*rand.Rand) string {
	return func(r *rand.Rand) string {
		year := []int{from, to, from + r.IntN(to-from+1), 1990 + r.IntN(40)}[r.IntN(4)]
		return "'" + time.Date(year, 1, 2+r.IntN(363), 0, 0, r.IntN(86400), r.IntN(1e9), time.UTC).Format(layout) + "'"
	}
}

// prose joins up to so many pieces that delimited text finds hard, none longer than four characters.
func prose(pieces int, more ...string) func(*rand.Rand) string {
	piece := oneOf(append(more, "a", "null", "NULL", `\N`, `\`, `\n`, ",", `"`, `""`, "'", "\n", "\r\n", "\t", "\x01", "\x02", " ", "é", "😀", "\uFEFF", "{}", "[", "0")...)
	return func(r *rand.Rand) (text string) {
		for range r.IntN(pieces + 1) {
			text += piece(r)
		}
		return text
	}
}

func hexBytes(layout string, most int) func(*rand.Rand) string {
	return func(r *rand.Rand) string {
		data := make([]byte, 1+r.IntN(most))
		for i := range data {
			data[i] = []byte{0, '\n', '\\', byte(r.Uint32())}[r.IntN(4)]
		}
		return fmt.Sprintf(layout, data)
	}
}

var (
	uuids     = quoted(func(r *rand.Rand) string { return fmt.Sprintf("%08x-1234-4abc-8def-%012x", r.Uint32(), r.Uint64()>>16) })
	documents = oneOf(`{"a": [1, 2.50, null], "b": "é\n\"\\"}`, "null", `"null"`, "[]", "12345678901234567890")
)

const (
	dateLayout   = "2006-01-02"
	secondLayout = dateLayout + " 15:04:05"
	microLayout  = secondLayout + ".000000"
)

func TestRoundTripPostgres(t *testing.T) {
	d := testenv.Postgres(t)
	d.Exec(t, "CREATE DOMAIN price AS numeric(6,2); CREATE TYPE mood AS ENUM ('sad', 'null'); CREATE TYPE pair AS (a int, b text)")
	literals := func(choices ...string) func(*rand.Rand) string { return quoted(oneOf(choices...)) }
	special := func(value func(*rand.Rand) string) func(*rand.Rand) string {
		return quoted(func(r *rand.Rand) string {
			return oneOf(value(r), value(r), value(r), "NaN", "Infinity", "-Infinity", "-0")(r)
		})
	}
	columns := []sqlColumn{
		{"bool", oneOf("true", "false")}, {"int2", quoted(signed(16))}, {"int4", quoted(signed(32))}, {"int8", quoted(signed(64))}, {"oid", quoted(unsigned(32))},
		{"float4", special(float(32))}, {"float8", special(float(64))}, {"numeric(38,10)", decimal(28, 10)}, {"numeric(9,2)", decimal(7, 2)},
		{"numeric(60,20)", decimal(40, 20)}, {"price", decimal(4, 2)}, {"text", quoted(prose(5))}, {"varchar(8)", quoted(prose(2))},
		{"bytea", hexBytes(`'\x%x'`, 9)}, {"date", moment(dateLayout, 1, 9999)}, {"timestamp", moment(microLayout, 1, 9999)},
		{"timestamp(0)", moment(secondLayout, 1900, 2100)}, {"timestamptz", moment(microLayout+"+00", 1990, 9999)}, {"uuid", uuids}, {"jsonb", quoted(documents)},
		{"time", moment("15:04:05.000000", 2000, 2000)}, {"mood", literals("sad", "null")}, {"box", literals("(1,1),(0,0.5)")},
	}
	for _, c := range columns {
		columns = append(columns, sqlColumn{c.declared + "[]", func(r *rand.Rand) string {
			elements := make([]string, []int{0, 2, 3}[r.IntN(3)]) // Hive's text cannot tell [""] from []
			for i := range elements {
				elements[i] = oneOf(c.value(r), c.value(r), "NULL")(r)
			}
			return "ARRAY[" + strings.Join(elements, ",") + "]::" + c.declared + "[]"
		}})
	}
	columns = append(columns, []sqlColumn{
		{"numeric", decimal(12, 20)}, {"numeric", special(decimal(50, 50))}, {"numeric(2,-3)", oneOf("12000", "-1000")}, {"char(4)", quoted(prose(1))},
		{"timetz", literals("01:02:03+04", "24:00:00-11:30")}, {"interval", literals("1 year -2 days 03:04:05.678", "-178000000 years", "0")},
		{"json", quoted(documents)}, {"xml", literals(`<a b="c">d,e</a>`, "null")}, {"money", literals("1234.5", "-92233720368547758.08")},
		{"inet", literals("10.0.0.1", "::1/64")}, {"cidr", literals("10.0.0.0/8")}, {"macaddr", literals("08:00:2b:01:02:03")}, {"macaddr8", literals("08:00:2b:01:02:03:04:05")},
		{"bit(3)", literals("101", "000")}, {"varbit", literals("", "0011")}, {`"char"`, literals("a", ",")}, {"name", quoted(prose(3))}, {"pg_lsn", literals("16/B374D848")},
		{"point", literals("(0.30000000000000004,1)")}, {"line", literals("{1,2,3}")}, {"lseg", literals("[(0,0),(1,1)]")}, {"path", literals("[(0,0),(1,1)]")},
		{"polygon", literals("((0,0),(1,1),(1,0))")}, {"circle", literals("<(0,0),2>")}, {"tsvector", literals("a:1 'b c'", "")}, {"tsquery", literals("a & !b")},
		{"int4range", literals("[1,5)", "empty")}, {"tstzrange", literals(`["2020-01-31 01:02:03+05",)`)}, {"datemultirange", literals("{[2020-01-02,2020-03-04)}", "{}")},
		{"pair", literals(`(1,"a, b")`, "(,)")}, {"jsonpath", literals("$.a[*]")}, {"bytea", literals("")},
	}...)
	roundTrip(t, d, columns, func(name, declared string) string {
		if declared == "numeric" { // Hive has one scale for a column
			name = "trim_scale(" + name + ")"
		}
		return name + "::text"
	})
}

func TestRoundTripMySQL(t *testing.T) {
	testenv.EachMySQL(t, func(t *testing.T, d *testenv.Database) {
		text := func(value func(*rand.Rand) string) func(*rand.Rand) string {
			return func(r *rand.Rand) string { return fmt.Sprintf("convert(x'%x' using utf8mb4)", value(r)) }
		}
		columns := []sqlColumn{
			{"tinyint(1)", signed(8)}, {"bit(1)", unsigned(1)}, {"bit(9)", unsigned(9)}, {"bit(64)", unsigned(64)}, {"year", oneOf("0", "1901", "2155")},
			{"float", float(32)}, {"double", float(64)}, {"decimal(38,10)", decimal(28, 10)}, {"decimal(4,4)", decimal(0, 4)}, {"decimal(65,30)", decimal(35, 30)},
			{"date", moment(dateLayout, 1000, 9999)}, {"datetime", moment(secondLayout, 1000, 9999)}, {"datetime(6)", moment(microLayout, 1000, 9999)},
			{"timestamp(3) null", moment(secondLayout+".000", 1971, 2037)}, {"timestamp(6) null", moment(microLayout, 1971, 2037)},
			{"time", quoted(oneOf("-838:59:59", "838:59:59", "00:00:00"))}, {"time(6)", moment("15:04:05.000000", 2000, 2000)},
			{"char(8)", text(prose(2))}, {"varchar(20)", text(prose(5, "\x00"))}, {"varchar(9) character set latin1", text(oneOf("é€", "", "null"))},
			{"text character set utf16", text(prose(5))}, {"tinytext", text(prose(5))}, {"longtext", text(prose(50, "\x1a"))},
			{"binary(3)", hexBytes("x'%x'", 3)}, {"varbinary(9)", hexBytes("x'%x'", 9)}, {"blob", hexBytes("x'%x'", 300)}, {"longblob", hexBytes("x'%x'", 9)},
			{"enum('2', '1', 'null', 'a,b')", quoted(oneOf("1", "2", "null", "a,b"))}, {"set('b', 'a')", quoted(oneOf("", "a", "a,b"))}, {"json", text(documents)},
			{"point", oneOf("point(0.1, -2)")}, {"geometry", oneOf("st_geomfromtext('LINESTRING(0 0, 1 1)')")},
		}
		for i, name := range []string{"tinyint", "smallint", "mediumint", "int", "bigint"} {
			bits := []int{8, 16, 24, 32, 64}[i]
			columns = append(columns, sqlColumn{name, signed(bits)}, sqlColumn{name + " unsigned", unsigned(bits)})
		}
		if d.Kind == "mariadb" {
			columns = append(columns, sqlColumn{"uuid", uuids}, sqlColumn{"inet6", quoted(oneOf("::1", "2001:db8::ff"))}, sqlColumn{"inet4", quoted(oneOf("10.0.0.1"))})
		}
		roundTrip(t, d, append(columns, sqlColumn{"blob", oneOf("''")}), func(name, declared string) string {
			if declared == "float" { // shown with six digits, unless it is widened
				return name + " * 1e0"
			}
			return name
		})
	})
}
