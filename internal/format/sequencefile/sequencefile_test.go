package sequencefile

import (
	"bytes"
	"fmt"
	"testing"

	"ladle/internal/batch/batchtest"
	"ladle/internal/format"
	"ladle/internal/format/container"
	"ladle/internal/format/formattest"
	"ladle/internal/format/textrow"
	"ladle/internal/format/texttest"
)

var (
	plain = format.Layout{Format: format.SequenceFile, Delimiters: format.Delimiters{Escape: `\`, Quote: textrow.None}}
	table = format.Layout{Format: format.SequenceFile, SerDe: textrow.LazySimpleSerDe, Properties: texttest.Escaped}

	directories = formattest.Subject{Format: Format{}, Layouts: texttest.Layouts(plain, format.Uncompressed, format.Snappy)}
	tables      = formattest.Subject{
		Format:  Format{},
		Layouts: texttest.Layouts(table, texttest.Codecs...),
		Stanza:  "ROW FORMAT SERDE '" + textrow.LazySimpleSerDe + "'" + texttest.EscapedSQL + " STORED AS SEQUENCEFILE",
		Adjust:  texttest.Without(texttest.HasLoneBlank),
	}
)

func TestDirectories(t *testing.T) { formattest.Run(t, directories) }
func TestTables(t *testing.T)      { formattest.Run(t, tables) }
func Fuzz(f *testing.F)            { formattest.Fuzz(f, tables) }
func BenchmarkWrite(b *testing.B)  { texttest.BenchmarkWrite(b, Format{}, tables.Layouts[4]) }
func BenchmarkRead(b *testing.B)   { texttest.BenchmarkRead(b, Format{}, tables.Layouts[4]) }

func TestKeysOfAPlainFileNumberTheRows(t *testing.T) {
	schema := batchtest.Schema(t, "n:int,s:string")
	data := formattest.Write(t, Format{}, schema, plain, batchtest.Build(t, schema, []string{"7", "a"}), batchtest.Build(t, schema, []string{"8", "b"}))
	const lengths, zeros = "\x00\x00\x00\x0c\x00\x00\x00\x08", "\x00\x00\x00\x00\x00\x00\x00"
	if !bytes.HasSuffix(data, []byte(lengths+zeros+"\x00\x037,a"+lengths+zeros+"\x01\x038,b")) {
		t.Errorf("got %q", data)
	}
	file, err := formattest.Open(Format{}, data, nil, plain)
	if err != nil {
		t.Fatal(err)
	}
	rows, err := formattest.ReadFile(file)
	if got := fmt.Sprint(file.Schema().Names(), rows, err); got != "[_c0 _c1] [[7 a] [8 b]] <nil>" {
		t.Error(got)
	}
	_, err = texttest.Read(Format{}, data, batchtest.Schema(t, "n:int,m:int"), plain)
	texttest.WantError(t, err, "record 1", `column "m"`)
}

func TestManyBlocks(t *testing.T) {
	schema, batches := texttest.Lineitem(t, 20)
	for _, layout := range directories.Layouts {
		data := formattest.Write(t, Format{}, schema, layout, batches...)
		formattest.Equal(t, formattest.Read(t, Format{}, data, schema, layout), formattest.Cells(batches...))
		_, err := texttest.Read(Format{}, data[:len(data)-1], schema, layout)
		texttest.WantError(t, err, "cut short")
	}
}

func TestGeneratedValueClassIsRefused(t *testing.T) {
	w, err := container.NewWriter(nil, container.Header{Magic: container.SequenceMagic, Key: longWritable, Value: "employees"})
	if err != nil {
		t.Fatal(err)
	}
	_, err = formattest.Open(Format{}, w.Pending, nil, plain)
	texttest.WantError(t, err, `"employees"`, "Sqoop generates")
}
