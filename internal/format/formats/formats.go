// Package formats is the list of file formats.
package formats

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"ladle/internal/format"
	"ladle/internal/format/avro"
	"ladle/internal/format/csv"
	"ladle/internal/format/json"
	"ladle/internal/format/orc"
	"ladle/internal/format/parquet"
	"ladle/internal/format/rcfile"
	"ladle/internal/format/sequencefile"
	"ladle/internal/format/text"
)

var all = map[format.Name]struct {
	format.Format
	magic string
}{
	format.ORC:          {orc.Format{}, "ORC"},
	format.Parquet:      {parquet.Format{}, "PAR1"},
	format.Avro:         {avro.Format{}, "Obj\x01"},
	format.SequenceFile: {sequencefile.Format{}, "SEQ\x06"},
	format.RCFile:       {rcfile.Format{}, "RCF\x01"},
	format.Text:         {Format: text.Format{}},
	format.JSON:         {Format: json.Format{}},
	format.CSV:          {Format: csv.Format{}},
}

// Get returns the format of that name.
func Get(name format.Name) format.Format { return all[name].Format }

// Detect tells a file's format by its first bytes. Whatever it does not know is text.
func Detect(in format.Input) (format.Name, error) {
	head, err := io.ReadAll(io.NewSectionReader(in, 0, min(in.Size(), 512)))
	if err != nil {
		return "", err
	}
	// A text row may well begin with ORCHID, but holds no control bytes other than its delimiters.
	binary := slices.ContainsFunc(head, func(c byte) bool { return c >= 0xf8 || c < ' ' && !strings.ContainsRune("\x01\t\n\r", rune(c)) })
	for name, f := range all {
		if binary && f.magic != "" && bytes.HasPrefix(head, []byte(f.magic)) {
			return name, nil
		}
	}
	return format.Text, nil
}
