package orc

import (
	"slices"
	"strconv"

	"ladle/internal/batch"
)

// A writerZone is the zone that a stripe declares, in hours behind UTC.
//
// Readers take a second off a moment before 1970 whose fraction reaches a
// millisecond, so writers add one. Such moments in the last second of 1969 then
// have no encoding: they would look like the first of 1970. Readers give back
// the wall clock of any zone, so a stripe that needs that second declares a
// zone where the gap falls on another wall clock.
type writerZone int64

const maxWriterZone = 12

func (z writerZone) name() string {
	if z == 0 {
		return "UTC"
	}
	return "Etc/GMT+" + strconv.Itoa(int(z))
}

// gap is the second of the wall clock at which 1969 ends in UTC.
func (z writerZone) gap() int64 { return -1 - 3600*int64(z) }

// of gives the zone that applies to a column. Instants ignore the stripe's.
func (z writerZone) of(kind batch.Kind) writerZone {
	if kind == batch.Instant {
		return 0
	}
	return z
}

func (z writerZone) misses(t batch.Time) bool { return t.Seconds == z.gap() && t.Nanos >= 1e6 }

// suiting returns z if that can hold the timestamps of b, and else one that can.
func (z writerZone) suiting(b *batch.Batch) writerZone {
	for step := range writerZone(maxWriterZone + 1) {
		if other := (z + step) % (maxWriterZone + 1); !slices.ContainsFunc(b.Columns, other.missesAny) {
			return other
		}
	}
	return z
}

func (z writerZone) missesAny(v *batch.Vector) bool {
	if v.Type.Kind == batch.Timestamp {
		for _, t := range v.Times {
			if z.misses(t) {
				return true
			}
		}
	}
	return slices.ContainsFunc(v.Children, z.missesAny)
}

type timeWriter struct {
	runLength
	seconds, nanos intStream
}

func (w *timeWriter) write(rows span, stats *statistics) bool {
	ws := w.seconds.ws
	values, zone := dense(rows, rows.Times, &ws.times), ws.zone.of(stats.of.Kind)
	seconds, nanos := sized(&ws.ints, len(values)), sized(&ws.moreInts, len(values))
	for i, t := range values {
		seconds[i], nanos[i] = t.Seconds-epoch, encodeNanos(uint32(t.Nanos))
		if t.Seconds <= zone.gap() && t.Nanos >= 1e6 {
			if zone.misses(t) {
				return false
			}
			seconds[i]++
		}
	}
	w.seconds.write(seconds)
	w.nanos.write(nanos)
	return stats.addTimes(values)
}

// encodeNanos replaces two or more trailing zeros by their count less one, in the low three bits.
func encodeNanos(n uint32) int64 {
	if n == 0 || n%100 != 0 {
		return int64(n) << 3
	}
	zeros := int64(1)
	for n /= 100; n%10 == 0; n /= 10 {
		zeros++
	}
	return int64(n)<<3 | zeros
}

func (w *timeWriter) startGroup() {
	w.seconds.startGroup()
	w.nanos.startGroup()
}

func (w *timeWriter) finish(streams []*stream) []*stream {
	return append(streams, w.seconds.finish(), w.nanos.finish())
}
