package text

import (
	"bytes"
	"cmp"
	"io"
	"strings"

	"ladle/internal/batch"
	"ladle/internal/format"
	"ladle/internal/format/codec"
	"ladle/internal/format/lines"
	"ladle/internal/format/textrow"
)

type writer struct {
	*textrow.Encoder
	out            codec.Writer
	header, footer []byte
	started        bool
	checkFirst     func(text []byte, line int, err error) error // how a reader will judge the first row that is not blank
	marker         string
}

// NewWriter starts a file, with the header and footer lines that a table will skip.
func (Format) NewWriter(out io.Writer, schema batch.Schema, layout format.Layout) (format.Writer, error) {
	dialect, err := textrow.For(layout, textrow.Lines)
	if err != nil {
		return nil, err
	}
	w := new(writer)
	if w.Encoder, err = dialect.Encoder(schema); err != nil {
		return nil, err
	}
	syntax, err := dialect.Syntax(schema)
	if err != nil {
		return nil, err
	}
	w.checkFirst = syntax.First
	if layout.SerDe != "" {
		names := strings.NewReplacer("\r", " ", "\n", " ").Replace(strings.Join(schema.Names(), w.Separator()))
		w.header, w.footer = bytes.Repeat([]byte(names+"\n"), syntax.Header), bytes.Repeat([]byte(names+"\n"), syntax.Footer)
	}
	if w.out, err = codec.NewWriter(out, layout.Codec); err != nil {
		return nil, err
	}
	return w, nil
}

func (w *writer) Write(b *batch.Batch) error {
	rows, err := w.Rows(b)
	if err != nil || b.Rows == 0 {
		return err
	}
	for i := 0; i < b.Rows && w.checkFirst != nil; i++ {
		if first := bytes.TrimSuffix(rows.At(i), w.End()); len(first) > 0 {
			if w.checkFirst(first, 1, nil) != nil {
				w.marker = textrow.NoHeaderMarker
			}
			w.checkFirst = nil
		}
	}
	return w.write(rows.Data)
}

func (w *writer) Marker() string { return cmp.Or(w.Encoder.Marker(), w.marker) }

func (w *writer) write(text []byte) error {
	if !w.started {
		// Readers drop one BOM, so a first value that starts with one needs another.
		if len(w.header) == 0 && bytes.HasPrefix(text, []byte(lines.BOM)) {
			w.header = []byte(lines.BOM)
		}
		w.started = true
		if _, err := w.out.Write(w.header); err != nil {
			return err
		}
	}
	_, err := w.out.Write(text)
	return err
}

func (w *writer) Close() error {
	if err := w.write(w.footer); err != nil {
		return err
	}
	return w.out.Close()
}
