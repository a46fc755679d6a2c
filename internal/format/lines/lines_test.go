package lines

import (
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"ladle/internal/batch"
	"ladle/internal/format"
	"ladle/internal/format/formattest"
)

var errBadLine = errors.New("bad line")

func readLines(in format.Input, partSize int64) ([][]string, error) {
	f, err := Open(in, batch.Schema{{Name: "line", Type: batch.Type{Kind: batch.String}}}, Syntax{}, func([]int) Decoder {
		return func(text []byte, b *batch.Batch) error {
			if string(text) == "bad" {
				return errBadLine
			}
			b.Columns[0].AppendBytes(text)
			b.Rows++
			return nil
		}
	})
	if err != nil {
		return nil, err
	}
	f.(*file).partSize = partSize
	return formattest.ReadFile(f)
}

func TestPartsHoldEveryLineOnce(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 60 {
		var data string
		for range r.IntN(20) {
			data += []string{"a", "long line", "\n", "\r\n", "\r", BOM}[r.IntN(6)]
		}
		var want [][]string
		for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(data, BOM))) {
			want = append(want, []string{strings.TrimSuffix(line, "\n")})
		}
		for _, size := range []int64{1, 2, 3, 7, 1000} {
			if got, err := readLines(formattest.Input("f", []byte(data)), size); err != nil || !slices.EqualFunc(got, want, slices.Equal) {
				t.Fatalf("%q in parts of %d: got %q, %v", data, size, got, err)
			}
		}
	}
}

func TestCRLFAcrossBuffersIsOneLineEnd(t *testing.T) {
	data := strings.Repeat("a", bufferSize-1) + "\r\nb"
	if got, err := readLines(formattest.Input("f", []byte(data)), partSize); len(got) != 2 || err != nil {
		t.Errorf("got %d lines, %v", len(got), err)
	}
}

func TestErrorInALaterPartNamesTheLineOfTheFile(t *testing.T) {
	_, err := readLines(formattest.Input("f", []byte(strings.Repeat("good\r\n", 40)+"bad\n")), 50)
	if !errors.Is(err, errBadLine) || err.Error() != "f, line 41: bad line" {
		t.Error(err)
	}
}

// zeros is a file without line ends, that may end before its size.
type zeros struct{ size, readable int64 }

func (zeros) Name() string  { return "f" }
func (z zeros) Size() int64 { return z.size }
func (z zeros) ReadAt(p []byte, at int64) (int, error) {
	n := max(0, min(int64(len(p)), z.readable-at))
	if clear(p); n < int64(len(p)) {
		return int(n), io.EOF
	}
	return len(p), nil
}

func TestShrunkenFileYieldsNoHalfRow(t *testing.T) {
	if got, err := readLines(zeros{100, 50}, partSize); len(got) > 0 || err == nil || !strings.Contains(err.Error(), "shorter") {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestEndlessRowIsRefused(t *testing.T) {
	if _, err := readLines(zeros{2 * MaxRow, 2 * MaxRow}, partSize); err == nil || !strings.Contains(err.Error(), "limit of 256 MiB") {
		t.Error(err)
	}
}
