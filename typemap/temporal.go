package typemap

import (
	"fmt"
	"math"
	"time"

	"ladle/internal/batch"
)

var (
	timestampType = batch.Type{Kind: batch.Timestamp}
	instantType   = batch.Type{Kind: batch.Instant}
)

func isTemporal(k batch.Kind) bool { return k >= batch.Date && k <= batch.Instant }

// temporal converts to or from a date or time by way of a wall clock. It returns
// nil if there is no such conversion.
func (r Rules) temporal(from, to batch.Type) cell {
	var in, out cell
	switch {
	case from.Kind == batch.Instant && to.Kind == batch.BigInt:
		return instantToMillis
	case from.Kind == batch.BigInt && to.Kind == batch.Instant:
		return millisToInstant
	case from.Kind == batch.BigInt:
		in = r.millisToWallClock()
	case from.Kind.IsText() && to.Kind == batch.Instant:
		return r.textToInstant()
	case from.Kind == batch.Instant:
		in = r.wallClock()
	case from.Kind == batch.Timestamp:
		in = copyCell
	case from.Kind == batch.Date || from.Kind.IsText():
		in = respell()
	default:
		return nil
	}
	switch to.Kind {
	case batch.Timestamp:
		return in
	case batch.Date:
		out = timestampToDate
	case batch.Instant:
		out = placeIn(r.Zone, r.ZoneNamed)
	case batch.BigInt:
		out = via(placeIn(r.MillisZone, true), instantType, instantToMillis)
	default:
		return nil
	}
	return via(in, timestampType, out)
}

// NeedsZone reports whether converting between the types reads Rules.Zone.
func NeedsZone(from, to batch.Type) bool {
	if from.Kind == batch.Array && to.Kind == batch.Array {
		return NeedsZone(from.Fields[0].Type, to.Fields[0].Type)
	}
	return (from.Kind == batch.Instant) != (to.Kind == batch.Instant) && to.Kind != batch.BigInt && from.Kind != batch.BigInt
}

// clockToTimestamp puts a time of day on 1970-01-01, as java.sql.Time does.
func clockToTimestamp() cell {
	const day = "1970-01-01 "
	text := []byte(day)
	return func(dst, src *batch.Vector, i int) error {
		if text = append(text[:len(day)], src.Bytes(i)...); !dst.AppendParsed(text) {
			return unfitRow(dst, src, i)
		}
		return nil
	}
}

func timestampToDate(dst, src *batch.Vector, i int) error {
	day, second := src.Times[i].Split()
	if second != 0 || src.Times[i].Nanos != 0 {
		return unfitRow(dst, src, i)
	}
	dst.Ints = append(dst.Ints, day)
	return nil
}

func instantToMillis(dst, src *batch.Vector, i int) error {
	t := src.Times[i]
	if t.Nanos%1e6 != 0 {
		return fmt.Errorf("%w as whole milliseconds", unfitRow(dst, src, i))
	}
	dst.Ints = append(dst.Ints, t.Seconds*1e3+int64(t.Nanos/1e6))
	return nil
}

// wallClock shows an Instant in r.Zone.
func (r Rules) wallClock() cell {
	var current period
	return func(dst, src *batch.Vector, i int) error {
		t := src.Times[i]
		if t.Seconds < current.start || t.Seconds >= current.end {
			current = periodOf(t.Seconds, r.Zone)
		}
		wall := batch.Time{Seconds: t.Seconds + current.offset, Nanos: t.Nanos}
		if !r.ZoneNamed && (t.Seconds < current.uniqueStart || t.Seconds >= current.uniqueEnd) {
			return fmt.Errorf("%s came twice in %s, as clocks went back; --time-zone UTC keeps the two apart, and --time-zone %[2]s accepts that they look alike",
				batch.SpellTime(nil, wall), r.Zone)
		}
		if !wall.InRange() {
			return unfit(batch.SpellTime(nil, wall), dst.Type)
		}
		dst.Times = append(dst.Times, wall)
		return nil
	}
}

// A period is a span of seconds with one offset from UTC. Outside its unique
// part, its wall clock is also shown during the period before or after.
type period struct{ start, uniqueStart, uniqueEnd, end, offset int64 }

func periodOf(second int64, zone *time.Location) period {
	offsetAt := func(t time.Time) int64 { _, offset := t.Zone(); return int64(offset) }
	t := time.Unix(second, 0).In(zone)
	p := period{math.MinInt64, math.MinInt64, math.MaxInt64, math.MaxInt64, offsetAt(t)}
	start, end := t.ZoneBounds()
	if !start.IsZero() {
		p.start = start.Unix()
		p.uniqueStart = p.start + max(0, offsetAt(start.Add(-time.Second))-p.offset)
	}
	if end.After(t) { // ZoneBounds ends a leap year a day early
		p.uniqueEnd = end.Unix() - max(0, p.offset-offsetAt(end))
	}
	if !end.IsZero() {
		p.end = end.Unix()
	}
	if p.end <= second {
		p.end = second - second%batch.SecondsPerDay + batch.SecondsPerDay
	}
	p.uniqueEnd = min(p.uniqueEnd, p.end)
	return p
}
