package avro

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"slices"

	"ladle/internal/format"
	"ladle/internal/format/block"
)

const bufferSize = 256 << 10

// blocks reads the blocks that follow the sync markers which start in a range of a file.
type blocks struct {
	file           *file
	in             *bufio.Reader
	at, end        int64 // at is where in stands
	stored, expand []byte
}

func newBlocks(f *file, from, to int64) *blocks {
	size := f.in.Size() - from
	return &blocks{file: f, in: bufio.NewReaderSize(io.NewSectionReader(f.in, from, size), int(min(size+1, bufferSize))), at: from, end: to}
}

func (b *blocks) discard(n int) {
	n, _ = b.in.Discard(n) // they were peeked at
	b.at += int64(n)
}

// peek returns fewer than n bytes only at the end of the file.
func (b *blocks) peek(n int) ([]byte, error) {
	data, err := b.in.Peek(min(n, b.in.Size()))
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return data, err
}

// seek moves past the first marker, or else past the range.
func (b *blocks) seek() error {
	for b.at < b.end {
		window, err := b.peek(bufferSize)
		if err != nil {
			return err
		}
		if i := bytes.Index(window, b.file.sync); i >= 0 {
			b.discard(i + syncSize)
			return nil
		}
		if len(window) < bufferSize {
			break
		}
		b.discard(len(window) - syncSize + 1)
	}
	b.at = b.file.in.Size()
	return nil
}

// next returns the rows of a block and their bytes, which last until the next call, or io.EOF.
func (b *blocks) next() (rows int64, data []byte, err error) {
	left := b.file.in.Size() - b.at
	if left == 0 || b.at-syncSize >= b.end {
		return 0, nil, io.EOF
	}
	head, err := b.peek(2 * binary.MaxVarintLen64)
	if err != nil {
		return 0, nil, err
	}
	d := decoder{src: head}
	rows, size := d.long(), d.long()
	if d.err != nil || rows < 0 || size < 0 || size > min(left, maxBlockSize) {
		return 0, nil, damaged("the block at byte %d is cut short or has no valid size", b.at)
	}
	b.discard(len(head) - len(d.src))
	b.stored = slices.Grow(b.stored[:0], int(size)+syncSize)[:size+syncSize]
	if _, err := io.ReadFull(b.in, b.stored); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return 0, nil, damaged("the block at byte %d is cut short", b.at)
	} else if err != nil {
		return 0, nil, err
	}
	if b.at += size + syncSize; !bytes.Equal(b.stored[size:], b.file.sync) {
		return 0, nil, damaged("no sync marker at byte %d", b.at-syncSize)
	}
	data, err = b.decompress(b.stored[:size])
	return rows, data, err
}

func (b *blocks) decompress(src []byte) (_ []byte, err error) {
	var sum []byte
	switch b.file.codec {
	case format.Uncompressed:
		return src, nil
	case format.Snappy:
		if len(src) < crc32.Size {
			return nil, damaged("a block has no checksum")
		}
		src, sum = src[:len(src)-crc32.Size], src[len(src)-crc32.Size:]
	}
	if b.expand, err = block.Expand(b.file.codec, b.expand[:0], src, maxBlockSize); err != nil {
		return nil, err
	}
	if sum != nil && binary.BigEndian.Uint32(sum) != crc32.ChecksumIEEE(b.expand) {
		return nil, damaged("a block fails its checksum")
	}
	return b.expand, nil
}
