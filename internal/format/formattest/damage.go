package formattest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"testing"

	"ladle/internal/batch"
	"ladle/internal/format"
)

const (
	// maxAllocation is what reading a damaged file of a few kilobytes may allocate.
	maxAllocation = 256 << 20
	// maxBatches ends the reading of a file that claims an endless run of rows.
	maxBatches = 100
)

var errEnough = errors.New("read enough")

// Fuzz mutates small files of each layout, and any other seeds, which have the
// first layout. Reading may fail, but must not panic or allocate wildly.
func Fuzz(f *testing.F, s Subject, seeds ...[]byte) {
	schema := s.Schema(f)
	for i, layout := range s.Layouts {
		f.Add(uint(i), s.smallFile(f, layout))
	}
	for _, seed := range seeds {
		f.Add(uint(0), seed)
	}
	f.Fuzz(func(t *testing.T, layout uint, data []byte) {
		if err := Survive(s.Format, data, schema, s.Layouts[layout%uint(len(s.Layouts))]); err != nil {
			t.Fatal(err)
		}
	})
}

// Survive reads a file that may be damaged. It returns an error only if the
// reader panics, allocates wildly or yields a malformed batch.
func Survive(f format.Format, data []byte, declared batch.Schema, layout format.Layout) (fault error) {
	before := allocated()
	defer func() {
		if p := recover(); p != nil {
			fault = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		} else if n := allocated() - before; n > maxAllocation {
			fault = fmt.Errorf("reading %d bytes allocated %d MiB", len(data), n>>20)
		}
	}()
	file, err := Open(f, data, declared, layout)
	if err == nil {
		batches := 0
		err = Scan(file, func(*batch.Batch) error {
			if batches++; batches > maxBatches {
				return errEnough
			}
			return nil
		})
	}
	if errors.Is(err, errContract) {
		return err
	}
	return nil
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

func (s Subject) smallFile(t testing.TB, layout format.Layout) []byte {
	t.Helper()
	schema := s.Schema(t)
	return Write(t, s.Format, schema, layout, s.Random(4, schema, 0.2, 12)...)
}

func (s Subject) testTruncation(t *testing.T) {
	schema, layout := s.Schema(t), s.Layouts[0]
	data := s.smallFile(t, layout)
	for size := range data {
		if err := Survive(s.Format, data[:size], schema, layout); err != nil {
			t.Fatalf("cut to %d of %d bytes: %v", size, len(data), err)
		}
	}
}

func (s Subject) testDamage(t *testing.T, layout format.Layout) {
	schema, sound := s.Schema(t), s.smallFile(t, layout)
	r := rand.New(rand.NewPCG(5, 1))
	for attempt := range 300 {
		data := slices.Clone(sound)
		at := r.IntN(len(data))
		switch run := data[at:min(at+1+r.IntN(9), len(data))]; r.IntN(4) {
		case 0:
			run[0] ^= 1 << r.IntN(8)
		case 1: // a huge size, in most encodings
			copy(run, "\xff\xff\xff\xff\x7f\xff\xff\xff\x7f")
		case 2:
			data = slices.Delete(data, at, at+len(run))
		default:
			for i := range run {
				run[i] = byte(r.Uint32())
			}
		}
		if err := Survive(s.Format, data, schema, layout); err != nil {
			t.Fatalf("attempt %d, at byte %d of %d: %v", attempt, at, len(sound), err)
		}
	}
}
