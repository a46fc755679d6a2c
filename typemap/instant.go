package typemap

import (
	"fmt"
	"regexp"
	"time"

	"ladle/internal/batch"
)

// placeIn finds the moment at which a zone's clocks showed a time. If they showed
// it twice, that is the first, or a failure unless the zone was named.
func placeIn(zone *time.Location, named bool) cell {
	var current period
	return func(dst, src *batch.Vector, i int) error {
		t := src.Times[i]
		if at := t.Seconds - current.offset; at < current.uniqueStart || at >= current.uniqueEnd {
			var passes int
			if current, passes = periodShowing(t.Seconds, zone); passes == 0 {
				return fmt.Errorf("clocks in %s skipped %s; name another zone, such as --time-zone UTC", zone, src.Spell(nil, i))
			} else if passes > 1 && !named {
				return fmt.Errorf("%s came twice in %s, as clocks went back; --time-zone %[2]s takes the first", src.Spell(nil, i), zone)
			}
		}
		dst.Times = append(dst.Times, batch.Time{Seconds: t.Seconds - current.offset, Nanos: t.Nanos})
		return nil
	}
}

// periodShowing finds the first of the periods in which clocks showed wall, and counts them.
func periodShowing(wall int64, zone *time.Location) (first period, passes int) {
	// No zone is a day away from UTC.
	for second := wall - batch.SecondsPerDay; second <= wall+batch.SecondsPerDay; {
		p := periodOf(second, zone)
		if at := wall - p.offset; at >= p.start && at < p.end {
			if passes++; passes == 1 {
				first = p
			}
		}
		second = p.end
	}
	return first, passes
}

var endsInOffset = regexp.MustCompile(`^(.*:\d\d(?:\.\d+)?) ?(Z|UTC|[+-]\d\d(?::?\d\d)?)$`)

// textToInstant heeds an offset at the end of the text, and otherwise r.Zone.
func (r Rules) textToInstant() cell {
	plain := via(respell(), timestampType, placeIn(r.Zone, r.ZoneNamed))
	offsets := map[string]int{}
	return func(dst, src *batch.Vector, i int) error {
		err := plain(dst, src, i)
		if err == nil {
			return nil
		}
		m := endsInOffset.FindSubmatch(src.Bytes(i))
		if m == nil {
			return err
		}
		offset, known := offsets[string(m[2])]
		if !known {
			zone, err := LoadZone(string(m[2]))
			if err != nil {
				return unfitRow(dst, src, i)
			}
			_, offset = time.Unix(0, 0).In(zone).Zone()
			offsets[string(m[2])] = offset
		}
		t, ok := batch.ParseTime(m[1])
		if !ok {
			return unfitRow(dst, src, i)
		}
		dst.Times = append(dst.Times, batch.Time{Seconds: t.Seconds - int64(offset), Nanos: t.Nanos})
		return nil
	}
}

func millisToInstant(dst, src *batch.Vector, i int) error {
	at := time.UnixMilli(src.Ints[i])
	t := batch.Time{Seconds: at.Unix(), Nanos: int32(at.Nanosecond())}
	if !t.InRange() {
		return fmt.Errorf("%w as milliseconds", unfitRow(dst, src, i))
	}
	dst.Times = append(dst.Times, t)
	return nil
}

// millisToWallClock undoes what Sqoop made of a date or time.
func (r Rules) millisToWallClock() cell {
	return via(millisToInstant, instantType, Rules{Zone: r.MillisZone, ZoneNamed: true}.wallClock())
}
