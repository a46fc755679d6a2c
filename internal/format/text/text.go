// Package text writes and reads delimited text files: those of a plain directory
// as Sqoop does, and those of a Hive table as LazySimpleSerDe does.
package text

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ladle/internal/batch"
	"ladle/internal/format"
	"ladle/internal/format/codec"
	"ladle/internal/format/lines"
	"ladle/internal/format/textrow"
)

// Format is delimited text. Its writers are format.Marked.
type Format struct{}

// Extension is the codec's.
func (Format) Extension(layout format.Layout) string { return codec.Extension(layout.Codec) }

// Obey applies the markers among the names in a directory to the layout that it
// is read with. It serves SequenceFiles too.
func Obey(layout format.Layout, namesInDirectory []string) format.Layout {
	if layout.SerDe != "" || !slices.ContainsFunc(namesInDirectory, isMarker) {
		return layout
	}
	d := &layout.Delimiters
	d.SkipLines = cmp.Or(d.SkipLines, new(0))
	switch {
	case slices.Contains(namesInDirectory, textrow.HiveMarker):
		d.Hive = true
	case slices.Contains(namesInDirectory, textrow.QuotedMarker):
		d.QuotedNotNull, d.QuoteAll = true, false
		if d.Quote == "" {
			d.Quote = `"`
		}
	case slices.Contains(namesInDirectory, textrow.LiteralMarker) && d.Quote == "":
		d.Quote = textrow.None
	}
	return layout
}

func isMarker(name string) bool {
	return name == textrow.QuotedMarker || name == textrow.LiteralMarker || name == textrow.NoHeaderMarker || name == textrow.HiveMarker
}

// CheckMarkers refuses a directory that Obey cannot make sense of: one with a
// marker of a later version, or with markers that contradict each other.
func CheckMarkers(namesInDirectory []string) error {
	for _, name := range namesInDirectory {
		if strings.HasPrefix(name, textrow.MarkerPrefix) && !isMarker(name) {
			return fmt.Errorf("the marker %s was left by a later version of Ladle: read the directory with that version", name)
		}
	}
	quotesAreData := slices.Contains(namesInDirectory, textrow.LiteralMarker) || slices.Contains(namesInDirectory, textrow.HiveMarker)
	if quotesAreData && slices.Contains(namesInDirectory, textrow.QuotedMarker) {
		return errors.New("quotes enclose fields in some files of the directory and are data in others: give every import into it the same delimiter flags")
	}
	return nil
}

// Open takes the codec from the file's name. With no declared schema, the
// columns are the strings _c0, _c1... of the first row.
func (Format) Open(in format.Input, declared batch.Schema, layout format.Layout) (format.File, error) {
	dialect, err := textrow.For(layout, textrow.Lines)
	if err != nil {
		return nil, err
	}
	syntax, err := dialect.Syntax(declared)
	if err != nil {
		return nil, err
	}
	if len(declared) == 0 {
		syntax.First, syntax.Skipped = nil, nil
		declared, err = textrow.Guess(dialect, func(decoder func([]int) lines.Decoder) (format.File, error) {
			return lines.Open(in, nil, syntax, decoder)
		})
		if err != nil {
			return nil, err
		}
	}
	decoder, err := dialect.Decoder(declared)
	if err != nil {
		return nil, err
	}
	return lines.Open(in, declared, syntax, decoder)
}
