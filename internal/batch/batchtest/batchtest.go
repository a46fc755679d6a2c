// Package batchtest builds and prints batches for tests.
package batchtest

import (
	"errors"
	"io"
	"testing"

	"ladle/internal/batch"
)

// Null stands for NULL in Build and Cells.
const Null = "<NULL>"

// Schema reads columns written as the members of a Hive struct: "id:int,tags:array<string>".
func Schema(t testing.TB, columns string) batch.Schema {
	t.Helper()
	row, err := batch.ParseType("struct<" + columns + ">")
	if err != nil {
		t.Fatal(err)
	}
	return row.Fields
}

// Build makes a batch of primitive columns from cells spelled as batch spells them.
func Build(t testing.TB, schema batch.Schema, rows ...[]string) *batch.Batch {
	t.Helper()
	b := batch.New(schema)
	for _, row := range rows {
		for c, v := range b.Columns {
			if row[c] == Null {
				v.AppendNull()
			} else if !v.AppendParsed([]byte(row[c])) {
				t.Fatalf("%q is not a %s", row[c], v.Type)
			}
		}
		b.Rows++
	}
	return b
}

// Cells spells every cell of b.
func Cells(b *batch.Batch) [][]string {
	rows := make([][]string, b.Rows)
	for i := range rows {
		for _, v := range b.Columns {
			cell := Null
			if !v.IsNull(i) {
				cell = string(v.Spell(nil, i))
			}
			rows[i] = append(rows[i], cell)
		}
	}
	return rows
}

// ReadAll spells every cell that r yields, and closes it.
func ReadAll(r batch.Reader, schema batch.Schema) (rows [][]string, err error) {
	defer func() { err = errors.Join(err, r.Close()) }()
	for b := batch.New(schema); ; {
		if err := r.Read(b); errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return rows, err
		}
		rows = append(rows, Cells(b)...)
	}
}
