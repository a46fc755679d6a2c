package orc

import (
	"io"
	"maps"
	"slices"

	"ladle/internal/batch"
	"ladle/internal/format"
)

// An Envelope puts a table's columns into one struct, after some columns of its own.
type Envelope struct {
	Header batch.Schema
	Name   string // of the struct
	// StripeEnded is told how many rows the file has at the end of each stripe.
	StripeEnded func(rows int64)
	// Metadata gives the file's user metadata, after the last stripe.
	Metadata func() map[string]string
}

// NewWriter starts a file whose batches have the header's columns and then the
// struct. A *batch.ValueError counts columns within the struct.
func (e *Envelope) NewWriter(out io.Writer, table batch.Schema, layout format.Layout) (format.Writer, error) {
	return newWriter(out, table, layout, e)
}

// rootType is that of the file, where w.schema is the table's.
func (w *writer) rootType() batch.Type {
	table := lowerNames(rowType(w.schema))
	if w.envelope == nil {
		return table
	}
	return rowType(slices.Concat(w.envelope.Header, batch.Schema{{Name: w.envelope.Name, Type: table}}))
}

// tableID is the number of the struct whose members are the table's columns.
func (w *writer) tableID() int {
	if w.envelope == nil {
		return 0
	}
	return countColumns(rowType(w.envelope.Header))
}

// opened returns the table's columns of b.
func (w *writer) opened(b *batch.Batch) *batch.Batch {
	if w.envelope == nil {
		return b
	}
	return &batch.Batch{Rows: b.Rows, Columns: b.Columns[len(w.envelope.Header)].Children}
}

func (e *Envelope) appendMetadata(footer message) message {
	const footerMetadata, itemName, itemValue = 5, 1, 2
	if e == nil {
		return footer
	}
	metadata := e.Metadata()
	for _, name := range slices.Sorted(maps.Keys(metadata)) {
		footer = footer.nest(footerMetadata, func(m message) message {
			return m.bytes(itemName, []byte(name)).bytes(itemValue, []byte(metadata[name]))
		})
	}
	return footer
}

// A File is what Format.Open returns.
type File interface {
	format.File
	// RowsBefore counts the rows of the stripes before part, which may be Parts.
	RowsBefore(part int) int64
	// Unwrap makes columns of the members of the last column, a struct, so that each can
	// be read alone. They follow a stand-in for the struct, which must not be read. No
	// member may be read from a stripe where the struct is ever NULL.
	Unwrap() File
}

func (f *file) RowsBefore(part int) (rows int64) {
	for _, s := range f.stripes[:part] {
		rows += s.rows
	}
	return rows
}

func (f *file) Unwrap() File {
	// Columns are numbered in pre-order, so every one keeps its number.
	flat, last := *f, len(f.schema)-1
	flat.schema = slices.Concat(f.schema, f.schema[last].Type.Fields)
	flat.schema[last].Type = batch.Type{Kind: batch.Boolean}
	flat.root = rowType(flat.schema)
	return &flat
}
