package rcfile

import (
	"io"
	"slices"
	"testing"

	"ladle/internal/batch"
	"ladle/internal/batch/batchtest"
	"ladle/internal/format"
	"ladle/internal/format/formattest"
	"ladle/internal/format/texttest"
)

var (
	binaryLayout = format.Layout{Format: format.RCFile, SerDe: BinarySerDe}
	binaryTables = formattest.Subject{
		Format:  Format{},
		Layouts: texttest.Layouts(binaryLayout, format.Uncompressed, format.Gzip, format.Deflate, format.LZ4, format.Snappy, format.Zstd),
		Stanza:  "ROW FORMAT SERDE '" + BinarySerDe + "' STORED AS RCFILE",
		Adjust: texttest.Without(func(v *batch.Vector, row int) bool {
			return (v.Type.Kind == batch.Varchar || v.Type.Kind == batch.Binary) && texttest.IsEmpty(v, row)
		}),
	}
	textTables = formattest.Subject{
		Format:  Format{},
		Layouts: texttest.Layouts(format.Layout{Format: format.RCFile, SerDe: TextSerDe, Properties: texttest.Escaped}, format.Uncompressed, format.Snappy),
		Stanza:  "ROW FORMAT SERDE '" + TextSerDe + "'" + texttest.EscapedSQL + " STORED AS RCFILE",
		Adjust:  texttest.Without(texttest.HasLoneBlank),
	}
)

func TestBinary(t *testing.T)     { formattest.Run(t, binaryTables) }
func TestText(t *testing.T)       { formattest.Run(t, textTables) }
func FuzzBinary(f *testing.F)     { formattest.Fuzz(f, binaryTables) }
func FuzzText(f *testing.F)       { formattest.Fuzz(f, textTables) }
func BenchmarkWrite(b *testing.B) { texttest.BenchmarkWrite(b, Format{}, binaryTables.Layouts[4]) }
func BenchmarkRead(b *testing.B)  { texttest.BenchmarkRead(b, Format{}, binaryTables.Layouts[4]) }

func hive2Layout(zone string) format.Layout {
	return format.Layout{Format: format.RCFile, SerDe: BinarySerDe, Properties: map[string]string{Hive2Zone: zone}}
}

func TestManyGroups(t *testing.T) {
	schema, batches := texttest.Lineitem(t, 2)
	batches = slices.Repeat(batches, 25)
	data := formattest.Write(t, Format{}, schema, binaryLayout, batches...)
	if len(data) < groupSize {
		t.Fatalf("%d bytes make only one group", len(data))
	}
	formattest.Equal(t, formattest.Read(t, Format{}, data, schema, binaryLayout), formattest.Cells(batches...))
	_, err := texttest.Read(Format{}, data[:len(data)-1], schema[:1], binaryLayout)
	texttest.WantError(t, err, "cut short")
}

func TestEmptyValuesThatHiveTakesForNull(t *testing.T) {
	for _, column := range []string{"v:varchar(3)", "v:binary"} {
		schema := batchtest.Schema(t, column)
		texttest.WantRefusal(t, Format{}, schema, binaryLayout, batchtest.Build(t, schema, []string{"aa"}, []string{""}), "as NULL", "ORC")
	}
}

func TestRefusedLayouts(t *testing.T) {
	for want, layout := range map[string]format.Layout{
		"bzip2":             {SerDe: BinarySerDe, Codec: format.Bzip2},
		"its Hive table":    {},
		"is not supported":  {SerDe: "com.example.SerDe"},
		"unknown time zone": hive2Layout("Nowhere"),
	} {
		_, err := Format{}.NewWriter(io.Discard, batchtest.Schema(t, "a:int"), layout)
		texttest.WantError(t, err, want)
	}
}

func TestTableWasAlteredSince(t *testing.T) {
	schema := batchtest.Schema(t, "a:int,d:decimal(9,3),s:string")
	data := formattest.Write(t, Format{}, schema, binaryLayout, batchtest.Build(t, schema, []string{"1", "2.345", "abc"}))
	wider := batchtest.Schema(t, "a:bigint,d:decimal(9,2),s:varchar(2),added:int")
	formattest.Equal(t, formattest.Read(t, Format{}, data, wider, binaryLayout), [][]string{{"1", "2.35", "ab", batchtest.Null}})
	formattest.Equal(t, formattest.Read(t, Format{}, data, schema[:1], binaryLayout), [][]string{{"1"}})
	_, err := texttest.Read(Format{}, data, batchtest.Schema(t, "a:double"), binaryLayout)
	texttest.WantError(t, err, `column "a"`, "another type")
}

var awkwardTimes = [][]string{
	{"0001-01-01", "0001-01-02 00:00:00.0"}, {"1582-10-04", "1582-10-04 23:59:59.0"}, {"1899-12-31", "1890-06-01 12:00:00.5"},
	{"1969-12-31", "1969-12-31 23:59:59.999999"}, {"2020-11-01", "2020-11-01 01:30:00.0"}, {"2020-03-08", "2020-03-08 03:00:00.0"},
	{"9999-12-31", "9999-12-31 12:00:00.000001"},
}

func TestFilesRecordTheirZone(t *testing.T) {
	schema, layout := batchtest.Schema(t, "d:date,t:timestamp"), hive2Layout("America/Los_Angeles")
	b := batchtest.Build(t, schema, awkwardTimes...)
	formattest.Equal(t, formattest.Read(t, Format{}, formattest.Write(t, Format{}, schema, layout, b), schema, binaryLayout), awkwardTimes)
	formattest.Equal(t, formattest.Read(t, Format{}, formattest.Write(t, Format{}, schema, binaryLayout, b), schema, layout), awkwardTimes)
	for _, skipped := range []string{"2020-03-08 02:30:00", "1582-10-10 00:00:00"} {
		texttest.WantRefusal(t, Format{}, schema, layout, batchtest.Build(t, schema, []string{"2020-01-01", skipped}), "skip", "string column")
	}
}
