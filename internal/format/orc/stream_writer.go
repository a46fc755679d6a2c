package orc

import (
	"unsafe"

	"ladle/internal/batch"
	"ladle/internal/format/orc/chunk"
	"ladle/internal/format/orc/rle"
)

// A workspace is what the columns of one file share: the stripe's memory, and
// scratch space that any of them may use for the length of a call.
type workspace struct {
	arena chunk.Arena
	kept  int // bytes in the columns' own buffers
	zone  writerZone

	encoder  rle.Encoder
	bytes    []byte // encoded values on their way to a stream
	padded   []byte
	ids      []int32
	ints     []int64
	moreInts []int64
	offsets  []int
	floats   []float64
	decimals []batch.Int128
	times    []batch.Time
}

// held is the memory that counts toward the stripe.
func (ws *workspace) held() int { return ws.arena.Held() + ws.kept }

// keep appends to a buffer that outlives the call, and counts its growth toward the stripe.
func keep[T any](ws *workspace, buffer *[]T, values ...T) {
	before := cap(*buffer)
	*buffer = append(*buffer, values...)
	ws.kept += (cap(*buffer) - before) * int(unsafe.Sizeof(values[0]))
}

// drop frees a buffer that keep filled.
func drop[T any](ws *workspace, buffer *[]T) {
	ws.kept -= cap(*buffer) * int(unsafe.Sizeof((*buffer)[0]))
	*buffer = nil
}

// A stream holds plain bytes, and where each row group starts in them. The
// encoded streams end a run there, so a reader never skips values within one.
type stream struct {
	chunk.Writer
	ws        *workspace
	kind      int
	positions []uint64 // the same count for each row group
}

func (ws *workspace) newStream(kind int) stream {
	return stream{Writer: ws.arena.NewWriter(), ws: ws, kind: kind}
}

// mark records the start of a row group, with the further numbers that the encoding needs.
func (s *stream) mark(within ...uint64) {
	var position [4]uint64
	keep(s.ws, &s.positions, append(s.AppendPosition(position[:0]), within...)...)
}

// emit appends bytes that were built on the workspace's scratch space.
func (s *stream) emit(encoded []byte) {
	s.Append(encoded)
	s.ws.bytes = encoded
}

// minEncoded is how many values a stream gathers before it encodes them, so that
// small batches do not make short runs.
const minEncoded = rle.MaxRun / 2

type intStream struct {
	stream
	signed  bool
	pending []int64
}

func (s *intStream) write(values []int64) {
	if len(s.pending) > 0 || len(values) < minEncoded {
		n := min(len(values), rle.MaxRun-len(s.pending))
		keep(s.ws, &s.pending, values[:n]...)
		if values = values[n:]; len(s.pending) < minEncoded {
			return
		}
		s.endRun()
	}
	s.emit(s.ws.encoder.Append(s.ws.bytes[:0], values, s.signed))
}

func (s *intStream) endRun() {
	s.emit(s.ws.encoder.Append(s.ws.bytes[:0], s.pending, s.signed))
	s.pending = s.pending[:0]
}

func (s *intStream) startGroup() {
	s.endRun()
	s.mark(0)
}

func (s *intStream) finish() *stream {
	s.endRun()
	return &s.stream
}

type byteStream struct {
	stream
	pending []byte
}

// write takes the low byte of each value.
func (s *byteStream) write(values []int64) {
	bytes := s.ws.bytes[:0]
	for _, v := range values {
		bytes = append(bytes, byte(v))
	}
	s.gather(bytes)
}

// gather takes bytes that were built on the workspace's scratch space.
func (s *byteStream) gather(bytes []byte) {
	s.ws.bytes = bytes
	if keep(s.ws, &s.pending, bytes...); len(s.pending) >= minEncoded {
		s.endRun()
	}
}

func (s *byteStream) endRun() {
	s.emit(rle.AppendBytes(s.ws.bytes[:0], s.pending))
	s.pending = s.pending[:0]
}

func (s *byteStream) startGroup() {
	s.endRun()
	s.mark(0)
}

func (s *byteStream) finish() *stream {
	s.endRun()
	return &s.stream
}

type bitStream struct {
	byteStream
	partial byte // the low bits of it
	used    int
}

// write takes values of 0 or 1.
func (s *bitStream) write(values []int64) {
	bytes, partial, used := s.ws.bytes[:0], s.partial, s.used
	for _, v := range values {
		partial = partial<<1 | byte(v&1)
		if used++; used == 8 {
			bytes, used = append(bytes, partial), 0
		}
	}
	s.partial, s.used = partial, used
	s.gather(bytes)
}

func (s *bitStream) writeOnes(n int) {
	bytes := s.ws.bytes[:0]
	for n > 0 {
		step := min(n, 8-s.used)
		s.partial, s.used, n = s.partial<<step|byte(1<<step-1), s.used+step, n-step
		if s.used == 8 {
			bytes, s.used = append(bytes, s.partial), 0
			for ; n >= 8; n -= 8 {
				bytes = append(bytes, 0xff)
			}
		}
	}
	s.gather(bytes)
}

func (s *bitStream) startGroup() {
	s.endRun()
	s.mark(0, uint64(s.used))
}

func (s *bitStream) finish() *stream {
	if s.used > 0 {
		s.gather(append(s.ws.bytes[:0], s.partial<<(8-s.used)))
		s.used = 0
	}
	return s.byteStream.finish()
}
