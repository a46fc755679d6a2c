package block

import (
	"bytes"
	"errors"
	"io"
	"testing"

	"ladle/internal/format"
)

func TestRoundTripAndLimit(t *testing.T) {
	for _, codec := range []format.Codec{format.Uncompressed, format.Snappy, format.LZ4, format.Gzip, format.Deflate, format.Zstd, format.Bzip2} {
		for _, text := range [][]byte{nil, []byte("x"), bytes.Repeat([]byte("ladle "), 50_000), make([]byte, 1<<20)} {
			packed, err := Compress(codec, nil, text)
			if err != nil {
				t.Fatal(codec, err)
			}
			got, err := Expand(codec, []byte("kept"), packed, len(text))
			if err != nil || !bytes.Equal(got, append([]byte("kept"), text...)) {
				t.Errorf("%s: %d bytes came back as %d: %v", codec, len(text), len(got)-4, err)
			}
			for _, limit := range []int{0, len(text) - 1} {
				if _, err := Expand(codec, nil, packed, max(limit, 0)); len(text) > 0 && (err == nil || errors.Is(err, io.EOF)) {
					t.Errorf("%s: past a limit of %d, got %v", codec, limit, err)
				}
			}
		}
	}
}
