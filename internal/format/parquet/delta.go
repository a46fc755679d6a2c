package parquet

import (
	"encoding/binary"
	"fmt"
)

const maxDeltaBlock = 1 << 20

var errDeltas = fmt.Errorf("%w: a page has malformed deltas", errDamaged)

// deltas decodes DELTA_BINARY_PACKED a value at a time. After a fault it yields zeros.
type deltas struct {
	src                  []byte
	miniblocks, miniSize int
	left                 int
	started, failed      bool

	value, minDelta int64
	widths          []byte // of the miniblocks that remain in the block
	packed          []byte
	width, used     int
}

// newDeltas starts on a list of at most limit values.
func newDeltas(src []byte, limit int) deltas {
	d := deltas{src: src}
	block, miniblocks, count := d.unsigned(), d.unsigned(), d.unsigned()
	d.value = d.signed()
	if block > maxDeltaBlock || miniblocks == 0 || block < miniblocks || block/miniblocks%8 != 0 || count > uint64(limit) {
		return deltas{failed: true}
	}
	d.miniblocks, d.miniSize, d.left = int(miniblocks), int(block/miniblocks), int(count)
	d.used = d.miniSize
	return d
}

func (d *deltas) unsigned() uint64 {
	u, n := binary.Uvarint(d.src)
	d.src, d.failed = d.src[max(n, 0):], d.failed || n <= 0
	return u
}

func (d *deltas) signed() int64 {
	u := d.unsigned()
	return int64(u>>1) ^ -int64(u&1)
}

func (d *deltas) next() int64 {
	if d.started && d.used == d.miniSize && d.left > 0 {
		d.nextMiniblock()
	}
	if d.failed = d.failed || d.left == 0; d.failed {
		return 0
	}
	if d.left--; d.started {
		low := min(d.width, 32)
		delta := bitsAt(d.packed, d.used*d.width, low) | bitsAt(d.packed, d.used*d.width+low, d.width-low)<<32
		d.value += d.minDelta + int64(delta)
		d.used++
	}
	d.started = true
	return d.value
}

func (d *deltas) nextMiniblock() {
	if len(d.widths) == 0 {
		if d.minDelta = d.signed(); len(d.src) < d.miniblocks {
			d.failed = true
			return
		}
		d.widths, d.src = d.src[:d.miniblocks], d.src[d.miniblocks:]
	}
	d.width, d.widths, d.used, d.packed = int(d.widths[0]), d.widths[1:], 0, d.src
	d.failed = d.failed || d.width > 64 || min(d.miniSize, d.left)*d.width > 8*len(d.src)
	d.src = d.src[min(d.miniSize*d.width/8, len(d.src)):]
}

// survey runs through a copy of a list of lengths, for the greatest and for what follows the list.
func (d deltas) survey() (greatest int, rest []byte) {
	for d.left > 0 && !d.failed {
		greatest = max(greatest, int(int32(d.next())))
	}
	return greatest, d.src
}

// A rewriter appends the next n values of a page to dst, as PLAIN.
type rewriter func(dst []byte, n int) ([]byte, error)

func deltaInts(src []byte, limit, width int) rewriter {
	d := newDeltas(src, limit)
	return func(dst []byte, n int) ([]byte, error) {
		for range n {
			dst = le.AppendUint64(dst, uint64(d.next()))[:len(dst)+width]
		}
		if d.failed {
			return nil, errDeltas
		}
		return dst, nil
	}
}

// deltaBytes decodes DELTA_LENGTH_BYTE_ARRAY, or with shared prefixes DELTA_BYTE_ARRAY.
func deltaBytes(src []byte, limit, width int, shared bool) (_ rewriter, widest int) {
	var prefixes deltas
	if shared {
		prefixes = newDeltas(src, limit)
		widest, src = prefixes.survey()
	}
	suffixes := newDeltas(src, limit)
	longest, src := suffixes.survey()
	var value []byte
	return func(dst []byte, n int) ([]byte, error) {
		for range n {
			prefix, suffix := 0, int(int32(suffixes.next()))
			if shared {
				prefix = int(int32(prefixes.next()))
			}
			if prefixes.failed || suffixes.failed || prefix < 0 || prefix > len(value) || suffix < 0 || suffix > len(src) ||
				width > 0 && prefix+suffix != width {
				return nil, errDeltas
			}
			value, src = append(value[:prefix], src[:suffix]...), src[suffix:]
			if width == 0 {
				dst = le.AppendUint32(dst, uint32(len(value)))
			}
			dst = append(dst, value...)
		}
		return dst, nil
	}, widest + longest
}

// splitStreams decodes BYTE_STREAM_SPLIT, which stores each byte of a value in a stream of its own.
func splitStreams(src []byte, width int) rewriter {
	count, next := len(src)/width, 0
	return func(dst []byte, n int) ([]byte, error) {
		if n > count-next || len(src)%width != 0 {
			return nil, errShortPage
		}
		for end := next + n; next < end; next++ {
			for stream := range width {
				dst = append(dst, src[stream*count+next])
			}
		}
		return dst, nil
	}
}
