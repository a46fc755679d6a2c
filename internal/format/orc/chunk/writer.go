package chunk

import (
	"bufio"
	"slices"
	"sync"

	"ladle/internal/format/block"
)

const (
	pageSize = 128 << 10
	// minCompressed spares small files a compressor's fixed cost, where it could save only a few bytes.
	minCompressed = 64
)

// pages passes memory from stripe to stripe and file to file.
var pages = sync.Pool{New: func() any { return new([pageSize]byte) }}

// An Arena keeps the finished chunks of all the streams of a stripe side by side,
// so that memory does not depend on how the bytes are spread among them.
type Arena struct {
	Codec    Codec
	Thorough bool // spend time to save space
	Size     int  // of a chunk, before compression

	pages   []*[pageSize]byte
	free    []byte // the rest of the last page
	stored  int
	staged  int // the capacity of the streams' own buffers
	header  [headerSize]byte
	scratch []byte
}

// Held is the memory that the arena and its streams hold, in bytes.
func (a *Arena) Held() int { return a.stored + a.staged }

// Release gives up the pages, once every stream has been flushed.
func (a *Arena) Release() {
	for _, p := range a.pages {
		pages.Put(p)
	}
	clear(a.pages)
	a.pages, a.free, a.stored = a.pages[:0], nil, 0
}

// frame returns the header and body of the chunk that holds data. They last until the next call.
func (a *Arena) frame(data []byte) (head, body []byte) {
	if a.Codec == None {
		return nil, data
	}
	body, word := data, len(data)<<1|1
	if len(data) >= minCompressed {
		effort := block.Quick
		if a.Thorough {
			effort = block.Thorough
		}
		a.scratch, _ = effort.Compress(blockCodecs[a.Codec], a.scratch, data) // it knows them all
		if len(a.scratch) < len(data) {
			body, word = a.scratch, len(a.scratch)<<1
		}
	}
	a.header = [...]byte{byte(word), byte(word >> 8), byte(word >> 16)}
	return a.header[:], body
}

// WriteStream writes data as a whole stream to out, which keeps any error, and returns its length.
func (a *Arena) WriteStream(out *bufio.Writer, data []byte) (length int) {
	for piece := range slices.Chunk(data, a.Size) {
		head, body := a.frame(piece)
		_, _ = out.Write(head)
		_, _ = out.Write(body)
		length += len(head) + len(body)
	}
	return length
}

// A Writer builds one stream.
type Writer struct {
	arena  *Arena
	pieces [][]byte // the finished chunks, in the arena
	size   int      // of the pieces
	open   []byte   // the start of the next chunk
}

// NewWriter returns an empty stream, which takes no memory until it is written to.
func (a *Arena) NewWriter() Writer { return Writer{arena: a} }

// Append adds data to the stream.
func (w *Writer) Append(data []byte) {
	size := w.arena.Size
	for len(w.open)+len(data) >= size {
		n := size - len(w.open)
		if len(w.open) == 0 {
			w.finish(data[:n])
		} else {
			w.stage(data[:n])
			w.finish(w.open)
		}
		w.open, data = w.open[:0], data[n:]
	}
	w.stage(data)
}

func (w *Writer) stage(data []byte) {
	if need := len(w.open) + len(data); need > cap(w.open) {
		grown := make([]byte, 0, min(2*need, w.arena.Size))
		w.arena.staged += cap(grown) - cap(w.open)
		w.open = append(grown, w.open...)
	}
	w.open = append(w.open, data...)
}

func (w *Writer) finish(data []byte) {
	head, body := w.arena.frame(data)
	w.store(head)
	w.store(body)
}

func (w *Writer) store(data []byte) {
	const sliceSize = 24
	a := w.arena
	w.size += len(data)
	for len(data) > 0 {
		if len(a.free) == 0 {
			page := pages.Get().(*[pageSize]byte)
			a.pages, a.free = append(a.pages, page), page[:]
		}
		n := copy(a.free, data)
		w.pieces, a.free, data = append(w.pieces, a.free[:n]), a.free[n:], data[n:]
		a.stored += n + sliceSize
	}
}

// AppendPosition appends the numbers by which a row index finds the next byte.
func (w *Writer) AppendPosition(position []uint64) []uint64 {
	if w.arena.Codec == None {
		return append(position, uint64(w.size+len(w.open)))
	}
	return append(position, uint64(w.size), uint64(len(w.open)))
}

// Flush moves the stream to out, which keeps any error, and returns its length.
func (w *Writer) Flush(out *bufio.Writer) int {
	for _, piece := range w.pieces {
		_, _ = out.Write(piece)
	}
	defer w.Reset()
	return w.size + w.arena.WriteStream(out, w.open)
}

// Reset empties the stream, and keeps its buffer.
func (w *Writer) Reset() {
	clear(w.pieces)
	w.pieces, w.size, w.open = w.pieces[:0], 0, w.open[:0]
}
