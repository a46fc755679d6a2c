package chunk

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"testing"
)

var allCodecs = []Codec{None, Zlib, Snappy, LZ4, Zstd}

func flush(t *testing.T, w *Writer) []byte {
	t.Helper()
	var stored bytes.Buffer
	out := bufio.NewWriter(&stored)
	length := w.Flush(out)
	if err := out.Flush(); err != nil || length != stored.Len() {
		t.Fatalf("Flush reported %d of %d bytes; %v", length, stored.Len(), err)
	}
	return stored.Bytes()
}

func reader(stored []byte, codec Codec, limit int) *Reader {
	return NewReader(bytes.NewReader(stored), int64(len(stored)), codec, limit)
}

// TestPositions mixes pieces that compress with pieces that do not, over several pages.
func TestPositions(t *testing.T) {
	for _, codec := range allCodecs {
		source := rand.NewChaCha8([32]byte{})
		r := rand.New(source)
		arena := Arena{Codec: codec, Size: 1000, Thorough: codec%2 == 0}
		w := arena.NewWriter()
		var pieces [][]byte
		var positions [][]uint64
		for range 400 {
			piece := make([]byte, []int{0, 1000, r.IntN(4000)}[r.IntN(3)])
			_, _ = source.Read(piece[:r.IntN(2)*len(piece)])
			pieces, positions = append(pieces, piece), append(positions, w.AppendPosition(nil))
			w.Append(piece)
		}
		stored := flush(t, &w)
		for i, position := range positions {
			skip := int(append(position, 0)[1])
			got, err := reader(stored[position[0]:], codec, arena.Size).AppendTo(nil, skip+len(pieces[i]))
			if err != nil || skip >= arena.Size || !bytes.Equal(got[skip:], pieces[i]) {
				t.Fatalf("codec %d: piece %d is not at %v; %v", codec, i, position, err)
			}
		}
		if arena.Release(); arena.Held() > arena.Size {
			t.Errorf("codec %d: %d bytes are held after the release", codec, arena.Held())
		}
	}
}

func TestBadChunks(t *testing.T) {
	for _, codec := range allCodecs[1:] {
		arena := Arena{Codec: codec, Size: 1 << 20}
		w := arena.NewWriter()
		w.Append(make([]byte, arena.Size))
		stored := flush(t, &w)
		if _, err := reader(stored, codec, 1000).Peek(1); err == nil {
			t.Errorf("codec %d: a chunk expanded past its limit", codec)
		}
		if _, err := reader(stored[:len(stored)-1], codec, arena.Size).Peek(1); !errors.Is(err, ErrShort) {
			t.Errorf("codec %d: a cut chunk gave %v", codec, err)
		}
		for _, claimsNothing := range [][]byte{{0, 0, 0}, {2, 0, 0, 0}, {4, 0, 0, 0x10, 'x'}} {
			if got, _ := reader(claimsNothing, codec, 0).Peek(1); len(got) > 0 {
				t.Errorf("codec %d: %x gave %q", codec, claimsNothing, got)
			}
		}
		if _, err := reader([]byte{2, 0, 0, 0xff}, codec, arena.Size).Peek(1); err == nil || errors.Is(err, io.EOF) {
			t.Errorf("codec %d: nonsense gave %v", codec, err)
		}
	}
}
