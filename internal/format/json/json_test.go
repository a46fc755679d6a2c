package json

import (
	"io"
	"testing"

	"ladle/internal/batch"
	"ladle/internal/batch/batchtest"
	"ladle/internal/format"
	"ladle/internal/format/codec"
	"ladle/internal/format/formattest"
	"ladle/internal/format/texttest"
)

const null = batchtest.Null

// writable gives the shared suite files to read.
type writable struct{ Format }

type writer struct {
	io.WriteCloser
	schema batch.Schema
}

func (writable) NewWriter(out io.Writer, schema batch.Schema, layout format.Layout) (format.Writer, error) {
	w, err := codec.NewWriter(out, layout.Codec)
	return writer{w, schema}, err
}

func (w writer) Write(b *batch.Batch) error {
	var lines []byte
	for row := range b.Rows {
		lines = append(b.SpellJSON(lines, w.schema, row), '\n')
	}
	_, err := w.WriteCloser.Write(lines)
	return err
}

var (
	layout  = format.Layout{Format: format.JSON, SerDe: HiveSerDe}
	subject = formattest.Subject{
		Format:  writable{},
		Layouts: texttest.Layouts(layout, format.Uncompressed, format.Gzip),
		Stanza:  "ROW FORMAT SERDE '" + HiveSerDe + "' STORED AS TEXTFILE",
		Lacks:   []batch.Kind{batch.Instant},
	}
)

func TestSuite(t *testing.T) { formattest.Run(t, subject) }
func Fuzz(f *testing.F)      { formattest.Fuzz(f, subject) }

const columns = "id:int,name:string,x:decimal(4,2),m:map<int,boolean>,s:struct<p:array<date>>"

func TestLooseJSON(t *testing.T) {
	data := "\uFEFF" + `{ "NAME" : "a\"\u00e9}", "other": {"id": [9]}, "Id": 1, "x": 1.005, "m": {"1": true, "1": false} }` + "\r\n\r\n" +
		`{"_col0": "2", "name": 1.50, "x": 100, "s": {"P": ["2020-01-31", null], "q": 1}}` + "\n{}"
	want := [][]string{{"1", `a"é}`, "1.01", `{"1":false}`, null}, {"2", "1.50", null, null, `{"p":["2020-01-31",null]}`}, {null, null, null, null, null}}
	for _, serDe := range []string{HiveSerDe, HCatalogSerDe} {
		formattest.Equal(t, formattest.Read(t, Format{}, []byte(data), batchtest.Schema(t, columns), format.Layout{SerDe: serDe}), want)
	}
}

func TestRefusals(t *testing.T) {
	schema := batchtest.Schema(t, columns)
	for line, want := range map[string]string{
		`{"id": 1`: "whole JSON object", `[1]`: "whole JSON object", "{\"name\": \"\xe9\"}": "UTF-8",
		`{"id": "many"}`: `column "id"`, `{"id": 3000000000}`: "type int", `{"m": []}`: `column "m"`, `{"m": {"k": true}}`: `"k"`,
	} {
		_, err := texttest.Read(Format{}, []byte("{}\n"+line), schema, layout)
		texttest.WantError(t, err, "line 2", want)
	}
	_, err := Format{}.NewWriter(io.Discard, schema, layout)
	texttest.WantError(t, err, "can only be read")
}
