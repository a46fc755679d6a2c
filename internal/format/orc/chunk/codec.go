// Package chunk holds ORC's compressed streams: chunks of bounded size that are
// compressed one by one, so that a reader can start at any of them.
package chunk

import "ladle/internal/format"

// A Codec is a compression method, numbered as in a file's postscript.
type Codec uint64

// The codecs that this package reads and writes.
const (
	None   Codec = 0
	Zlib   Codec = 1
	Snappy Codec = 2
	LZ4    Codec = 4
	Zstd   Codec = 5
)

const (
	// MaxSize is the largest length that a chunk's header can state.
	MaxSize    = 1<<23 - 1
	headerSize = 3
)

var blockCodecs = map[Codec]format.Codec{Zlib: format.Deflate, Snappy: format.Snappy, LZ4: format.LZ4, Zstd: format.Zstd}
