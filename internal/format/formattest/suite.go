package formattest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"

	"ladle/internal/batch"
	"ladle/internal/batch/batchtest"
	"ladle/internal/format"
)

// Run tests s against the contract of package format. It needs no server.
func Run(t *testing.T, s Subject) {
	for i, layout := range s.Layouts {
		t.Run(fmt.Sprintf("%d-%s", i, cmp.Or(layout.Codec, "default")), func(t *testing.T) {
			t.Run("round trip", func(t *testing.T) { s.testRoundTrip(t, layout) })
			t.Run("empty", func(t *testing.T) { s.roundTrip(t, layout, nil) })
			t.Run("damage", func(t *testing.T) { s.testDamage(t, layout) })
			t.Run("failing writer", func(t *testing.T) { s.testFailingWriter(t, layout) })
		})
	}
	t.Run("many batches", s.testManyBatches)
	t.Run("projection and parts", s.testProjection)
	t.Run("reused batch", s.testReusedBatch)
	t.Run("truncation", s.testTruncation)
}

func (s Subject) testRoundTrip(t *testing.T, layout format.Layout) {
	for seed, nulls := range []float64{0, 0.2, 1} {
		t.Run(fmt.Sprintf("nulls=%v", nulls), func(t *testing.T) {
			s.roundTrip(t, layout, s.Random(uint64(seed), s.Schema(t), nulls, 1, 300, 0, 7))
		})
	}
}

// testManyBatches has the first NULL arrive late, and a batch of nothing else.
func (s Subject) testManyBatches(t *testing.T) {
	var batches []*batch.Batch
	for seed, nulls := range []float64{0, 0, 0.01, 1, 0.5, 0} {
		batches = append(batches, s.Random(uint64(seed), s.Schema(t), nulls, batch.MaxRows, 3, 1000)...)
	}
	s.roundTrip(t, s.Layouts[0], batches)
}

func (s Subject) roundTrip(t *testing.T, layout format.Layout, batches []*batch.Batch) {
	t.Helper()
	schema, want := s.Schema(t), Cells(batches...)
	data := Write(t, s.Format, schema, layout, batches...)
	Equal(t, Cells(batches...), want) // Write changes no batch
	Equal(t, Read(t, s.Format, data, schema, layout), want)
}

// testProjection reads several choices of columns from every part, all at once.
func (s Subject) testProjection(t *testing.T) {
	schema, layout := s.Schema(t), s.Layouts[0]
	batches := s.Random(1, schema, 0.2, batch.MaxRows, batch.MaxRows, 50)
	file, err := Open(s.Format, Write(t, s.Format, schema, layout, batches...), schema, layout)
	if err != nil {
		t.Fatal(err)
	}
	if got := file.Schema().Names(); !slices.Equal(got, schema.Names()) {
		t.Fatalf("the columns are %q, want %q", got, schema.Names())
	}
	last := len(schema) - 1
	choices := [][]int{{}, {0}, {last}, {last, last / 2, 0}}
	got := make([][][][]string, len(choices))
	var readers sync.WaitGroup
	for i, columns := range choices {
		got[i] = make([][][]string, file.Parts())
		for part := range got[i] {
			readers.Go(func() {
				if err := scanPart(file, part, columns, func(b *batch.Batch) error {
					got[i][part] = append(got[i][part], batchtest.Cells(b)...)
					return nil
				}); err != nil {
					t.Errorf("columns %v of part %d: %v", columns, part, err)
				}
			})
		}
	}
	readers.Wait()
	all := Cells(batches...)
	for i, columns := range choices {
		want := make([][]string, len(all))
		for r, row := range all {
			want[r] = pick(row, columns)
		}
		Equal(t, slices.Concat(got[i]...), want)
	}
}

// testReusedBatch refills one batch between writes, as every source does.
func (s Subject) testReusedBatch(t *testing.T) {
	schema, layout := s.Schema(t), s.Layouts[0]
	batches := s.Random(2, schema, 0.1, 200, 200, 200)
	out := &limitedWriter{room: 1 << 30}
	w, err := s.Format.NewWriter(out, schema, layout)
	if err != nil {
		t.Fatal(err)
	}
	reused := batch.New(schema)
	for _, b := range batches {
		reused.Reset()
		for ; reused.Rows < b.Rows; reused.Rows++ {
			for c, v := range reused.Columns {
				v.AppendRow(b.Columns[c], reused.Rows)
			}
		}
		if err := w.Write(reused); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	Equal(t, Read(t, s.Format, out.data, schema, layout), Cells(batches...))
}

var errDiskFull = errors.New("disk full")

type limitedWriter struct {
	data []byte
	room int
}

func (w *limitedWriter) Write(p []byte) (int, error) {
	n := min(len(p), w.room-len(w.data))
	w.data = append(w.data, p[:n]...)
	if n < len(p) {
		return n, errDiskFull
	}
	return n, nil
}

func (s Subject) testFailingWriter(t *testing.T, layout format.Layout) {
	schema := s.Schema(t)
	batches := s.Random(3, schema, 0.1, 200, 200)
	size := len(Write(t, s.Format, schema, layout, batches...))
	for _, room := range []int{0, 1, size / 3, size / 2, size - size/100, size - 1} {
		out := &limitedWriter{room: room}
		err := WriteTo(out, s.Format, schema, layout, batches...)
		if err == nil { // a format with random markers may have come out shorter
			Equal(t, Read(t, s.Format, out.data, schema, layout), Cells(batches...))
		} else if !errors.Is(err, errDiskFull) {
			t.Errorf("with room for %d of %d bytes: got %v, want %v", room, size, err, errDiskFull)
		}
	}
}
