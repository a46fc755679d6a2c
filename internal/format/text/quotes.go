package text

import (
	"bufio"
	"cmp"
	"errors"
	"io"

	"ladle/internal/format"
	"ladle/internal/format/codec"
)

// StartsFieldWithQuote reports whether the marker for quoted fields would change how a file reads.
func StartsFieldWithQuote(in format.Input, d format.Delimiters) (bool, error) {
	packing, err := codec.ForFile(in.Name())
	if err != nil {
		return false, err
	}
	// The last byte tells a delimiter well enough, since a false alarm only refuses.
	field, line := cmp.Or(d.Field, ","), cmp.Or(d.Line, "\n")
	text, before := bufio.NewReaderSize(codec.NewReader(io.NewSectionReader(in, 0, in.Size()), packing), 1<<20), line[len(line)-1]
	for {
		piece, err := text.ReadSlice('"')
		if err == nil && len(piece) > 1 {
			before = piece[len(piece)-2]
		}
		switch {
		case err == nil && (before == field[len(field)-1] || before == line[len(line)-1]):
			return true, nil
		case errors.Is(err, io.EOF):
			return false, nil
		case err != nil && !errors.Is(err, bufio.ErrBufferFull):
			return false, err
		}
		before = piece[len(piece)-1]
	}
}
