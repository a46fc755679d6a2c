package text_test

import (
	"testing"

	"ladle/internal/batch"
	"ladle/internal/format"
	"ladle/internal/format/formattest"
	"ladle/internal/format/text"
	"ladle/internal/format/textrow"
	"ladle/internal/format/texttest"
)

// marked reads as if the marker lay beside the file.
type marked struct{ text.Format }

func (m marked) Open(in format.Input, declared batch.Schema, layout format.Layout) (format.File, error) {
	return m.Format.Open(in, declared, text.Obey(layout, []string{"_SUCCESS", textrow.QuotedMarker}))
}

func table(properties map[string]string) format.Layout {
	return format.Layout{Format: format.Text, SerDe: textrow.LazySimpleSerDe, Properties: properties}
}

func plain(d format.Delimiters) format.Layout {
	return format.Layout{Format: format.Text, Delimiters: d}
}

var (
	directories = formattest.Subject{Format: marked{}, Layouts: []format.Layout{
		plain(format.Delimiters{}),
		plain(format.Delimiters{Field: "¦", Line: "\x02", Quote: "'", Escape: `\`}),
	}}
	tables = formattest.Subject{
		Format:  text.Format{},
		Layouts: texttest.Layouts(table(texttest.Escaped), texttest.Codecs...),
		Stanza:  "ROW FORMAT SERDE '" + textrow.LazySimpleSerDe + "'" + texttest.EscapedSQL + " STORED AS TEXTFILE",
		Adjust:  texttest.Without(texttest.HasLoneBlank),
	}
)

func TestDirectories(t *testing.T) { formattest.Run(t, directories) }
func TestTables(t *testing.T)      { formattest.Run(t, tables) }
func FuzzDirectory(f *testing.F)   { formattest.Fuzz(f, directories) }
func FuzzTable(f *testing.F)       { formattest.Fuzz(f, tables) }

func benchmark(b *testing.B, run func(*testing.B, format.Format, format.Layout)) {
	for _, c := range []format.Codec{format.Uncompressed, format.Snappy} {
		directory, hive := plain(format.Delimiters{}), table(texttest.Escaped)
		directory.Codec, hive.Codec = c, c
		b.Run("directory/"+string(c), func(b *testing.B) { run(b, marked{}, directory) })
		b.Run("table/"+string(c), func(b *testing.B) { run(b, text.Format{}, hive) })
	}
}

func BenchmarkWrite(b *testing.B) { benchmark(b, texttest.BenchmarkWrite) }
func BenchmarkRead(b *testing.B)  { benchmark(b, texttest.BenchmarkRead) }
