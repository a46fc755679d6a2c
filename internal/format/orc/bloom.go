package orc

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"ladle/internal/batch"
	"ladle/internal/format/calendar"
	"ladle/internal/murmur"
)

// wantsBloom leaves out the kinds where a filter is of no use, and those whose
// values readers spell in more than one way, so that a filter would drop rows:
// Hive 3.1 looks a timestamp up in its own zone.
func (o *options) wantsBloom(f batch.Field) bool {
	kind := f.Type.Kind
	return o.stride > 0 && !kind.IsNested() && !slices.Contains([]batch.Kind{batch.Boolean, batch.Float, batch.Timestamp, batch.Instant}, kind) &&
		(slices.Contains(o.bloom, strings.ToLower(f.Name)) || slices.Contains(o.bloom, "*"))
}

// A bloomWriter makes a filter for each row group of a column. It holds the
// hashes until the group ends, so that a short group gets a small filter.
type bloomWriter struct {
	ws             *workspace
	falsePositives float64

	hashes []uint64
	unsure bool   // the group has a value that readers hash differently, so its filter passes everything
	index  []byte // the filters of the stripe, encoded
}

func (b *bloomWriter) write(rows span, t *batch.Type) {
	for i := rows.from; i < rows.to; i++ {
		if rows.IsNull(i) {
			continue
		}
		switch t.Kind {
		case batch.Double:
			f := rows.Floats[i]
			if b.addLong(murmur.DoubleBits(f)); f == 0 {
				b.addLong(murmur.DoubleBits(-f))
			}
		case batch.Decimal:
			x, scale := trimZeros(rows.Decimals[i], t.Scale)
			b.ws.bytes = batch.SpellDecimal(b.ws.bytes[:0], x, int(scale))
			b.add(murmur.Sum64(b.ws.bytes))
		case batch.Char: // some ask for it padded, and some not
			value := rows.Bytes(i)
			b.ws.bytes = append(append(b.ws.bytes[:0], value...), spaces[:t.Length-utf8.RuneCount(value)]...)
			b.add(murmur.Sum64(value))
			b.add(murmur.Sum64(b.ws.bytes))
		case batch.String, batch.Varchar, batch.Binary:
			b.add(murmur.Sum64(rows.Bytes(i)))
		default:
			b.unsure = b.unsure || t.Kind == batch.Date && rows.Ints[i] < calendar.Switch
			b.addLong(rows.Ints[i])
		}
	}
}

var spaces = bytes.Repeat([]byte{' '}, batch.MaxCharLength)

// addLong uses Thomas Wang's hash, with Java's signed shifts.
func (b *bloomWriter) addLong(n int64) {
	n = ^n + n<<21
	n = (n ^ n>>24) * 265
	n = (n ^ n>>14) * 21
	n ^= n >> 28
	b.add(uint64(n + n<<31))
}

func (b *bloomWriter) add(hash uint64) {
	if n := len(b.hashes); n == 0 || b.hashes[n-1] != hash {
		keep(b.ws, &b.hashes, hash)
	}
}

func (b *bloomWriter) endGroup() {
	const indexFilters, filterHashCount, filterBits = 1, 1, 3
	probes := max(1, int(math.Round(-math.Log2(b.falsePositives))))
	words := 1 + int(float64(len(b.hashes))*-math.Log2(b.falsePositives)/math.Ln2)/64
	bits := sized(&b.ws.padded, 8*words)
	clear(bits)
	for _, hash := range b.hashes {
		at, step := int32(hash), int32(hash>>32)
		for range probes {
			at += step
			bit := uint32(at^at>>31) % uint32(64*words)
			bits[bit/8] |= 1 << (bit % 8)
		}
	}
	if b.unsure {
		bits = bytes.Repeat([]byte{0xff}, 8)
	}
	b.ws.bytes = message(b.ws.bytes[:0]).nest(indexFilters, func(m message) message {
		return m.count(filterHashCount, probes).bytes(filterBits, bits)
	})
	keep(b.ws, &b.index, b.ws.bytes...)
	b.hashes, b.unsure = b.hashes[:0], false
}

// finish returns the stripe's filters, which last until the next row group ends.
func (b *bloomWriter) finish() message {
	index := b.index
	b.index = index[:0]
	return index
}
