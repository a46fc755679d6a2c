package formattest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"testing"

	"ladle/internal/batch"
	"ladle/internal/batch/batchtest"
	"ladle/internal/format"
)

type input struct {
	*bytes.Reader
	name string
}

func (in input) Name() string { return in.name }

// Input presents data as a stored file.
func Input(name string, data []byte) format.Input { return input{bytes.NewReader(data), name} }

// Write returns the file that holds batches.
func Write(t testing.TB, f format.Format, schema batch.Schema, layout format.Layout, batches ...*batch.Batch) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := WriteTo(&file, f, schema, layout, batches...); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

// WriteTo writes a whole file to out, and returns the first error.
func WriteTo(out io.Writer, f format.Format, schema batch.Schema, layout format.Layout, batches ...*batch.Batch) error {
	w, err := f.NewWriter(out, schema, layout)
	if err != nil {
		return err
	}
	for _, b := range batches {
		if err := w.Write(b); err != nil {
			return err
		}
	}
	return w.Close()
}

// Open opens data under the name that a file of that layout would have.
func Open(f format.Format, data []byte, declared batch.Schema, layout format.Layout) (format.File, error) {
	return f.Open(Input(fileName(f, layout, 0), data), declared, layout)
}

func fileName(f format.Format, layout format.Layout, n int) string {
	return fmt.Sprintf("part-m-%05d%s", n, f.Extension(layout))
}

// Read spells every cell of the file in data, as Cells does.
func Read(t testing.TB, f format.Format, data []byte, declared batch.Schema, layout format.Layout) [][]string {
	t.Helper()
	file, err := Open(f, data, declared, layout)
	if err != nil {
		t.Fatal(err)
	}
	rows, err := ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

// ReadFile spells every cell of file, as Cells does.
func ReadFile(file format.File) (rows [][]string, err error) {
	err = Scan(file, func(b *batch.Batch) error {
		rows = append(rows, batchtest.Cells(b)...)
		return nil
	})
	return rows, err
}

// Cells spells every cell of batches.
func Cells(batches ...*batch.Batch) (rows [][]string) {
	for _, b := range batches {
		rows = append(rows, batchtest.Cells(b)...)
	}
	return rows
}

// Equal fails the test at the first cell that differs.
func Equal(t testing.TB, got, want [][]string) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if len(got[i]) != len(want[i]) {
			t.Fatalf("row %d has %d cells, want %d", i, len(got[i]), len(want[i]))
		}
		for c := range want[i] {
			if got[i][c] != want[i][c] {
				t.Fatalf("row %d, column %d:\n got %.300q\nwant %.300q", i, c, got[i][c], want[i][c])
			}
		}
	}
	if len(got) != len(want) {
		t.Fatalf("got %d rows, want %d", len(got), len(want))
	}
}

// Scan visits every batch of file, and checks that each is well formed.
func Scan(file format.File, visit func(*batch.Batch) error) error {
	columns := make([]int, len(file.Schema()))
	for i := range columns {
		columns[i] = i
	}
	for part := range file.Parts() {
		if err := scanPart(file, part, columns, visit); err != nil {
			return err
		}
	}
	return nil
}

// errContract marks a batch that no reader may yield, whatever the file holds.
var errContract = errors.New("the reader broke the contract of batch")

// scanPart alternates between two batches, which the contract allows.
func scanPart(file format.File, part int, columns []int, visit func(*batch.Batch) error) (err error) {
	r, err := file.Read(part, columns)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.Close()) }()
	schema := pick(file.Schema(), columns)
	for b, other := batch.New(schema), batch.New(schema); ; b, other = other, b {
		if err := r.Read(b); err == io.EOF { //nolint:errorlint // a wrapped EOF is a cut file, not the end
			return nil
		} else if errors.Is(err, io.EOF) {
			return fmt.Errorf("%w: a failure wraps io.EOF: %w", errContract, err)
		} else if err != nil {
			return err
		}
		if b.Rows < 1 || b.Rows > batch.MaxRows {
			return fmt.Errorf("%w: %d rows", errContract, b.Rows)
		}
		for i, v := range b.Columns {
			if !wellFormed(v, b.Rows) {
				return fmt.Errorf("%w: column %s is malformed", errContract, schema[i].Name)
			}
		}
		if err := visit(b); err != nil {
			return err
		}
	}
}

func wellFormed(v *batch.Vector, rows int) bool {
	if v.Len() != rows || len(v.Nulls) > rows || v.HasNulls() && !v.Nulls[len(v.Nulls)-1] || !slices.IsSorted(v.Offsets) {
		return false
	}
	switch kind := v.Type.Kind; {
	case kind == batch.Array || kind == batch.Map:
		rows = v.Offsets[rows]
	case kind == batch.Union:
		if slices.ContainsFunc(v.Ints, func(tag int64) bool { return tag < 0 || tag >= int64(len(v.Children)) }) {
			return false
		}
	case len(v.Offsets) > 0:
		return v.Offsets[rows] == len(v.Data)
	}
	return !slices.ContainsFunc(v.Children, func(c *batch.Vector) bool { return !wellFormed(c, rows) })
}

func pick[S ~[]E, E any](all S, indexes []int) S {
	picked := make(S, len(indexes))
	for i, index := range indexes {
		picked[i] = all[index]
	}
	return picked
}
