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
			if len(text) == 0 {
				continue
			}
			if _, err := Expand(codec, nil, packed, len(text)-1); err == nil || errors.Is(err, io.EOF) {
				t.Errorf("%s: past the limit, got %v", codec, err)
			}
		}
	}
}
