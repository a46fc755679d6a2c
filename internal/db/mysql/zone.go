package mysql

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"ladle/internal/db"
	"ladle/typemap"
)

// zoneMayShift reports whether the session's zone could have an hour that comes twice.
func (s *session) zoneMayShift() bool {
	name := s.timeZone
	if name == "SYSTEM" {
		return s.systemZone != "UTC"
	}
	return name != "UTC" && !strings.HasPrefix(name, "+") && !strings.HasPrefix(name, "-")
}

func (s *session) Zone(ctx context.Context) (db.Zone, error) {
	if s.zone != nil {
		return db.Zone{Location: s.zone, Named: true}, nil
	}
	if s.timeZone != "SYSTEM" {
		zone, err := typemap.LoadZone(strings.TrimPrefix(s.timeZone, "posix/"))
		if err != nil {
			return db.Zone{}, fmt.Errorf("the server's time zone %q is unknown here: name one with --time-zone", s.timeZone)
		}
		return db.Zone{Location: zone}, nil
	}
	if !s.zoneMayShift() {
		return db.Zone{Location: time.UTC}, nil
	}
	zone, err := identifyZone(zoneCandidates(), func(moments []int64) ([]int, error) { return s.offsets(ctx, moments) })
	if zone == nil && err == nil {
		err = fmt.Errorf("the server calls its time zone %q, which does not say which it is: name it with --time-zone", s.systemZone)
	}
	return db.Zone{Location: zone}, err
}

// offsets asks how many seconds the server's clock was ahead of UTC at each moment.
func (s *session) offsets(ctx context.Context, moments []int64) (offsets []int, err error) {
	for part := range slices.Chunk(moments, 1000) {
		rows, err := db.Query(ctx, s, "SELECT "+db.Join(part, func(at int64) string {
			return fmt.Sprintf("TIMESTAMPDIFF(SECOND, '1970-01-01', FROM_UNIXTIME(%d)) - %[1]d AS o", at)
		}))
		if err != nil {
			return nil, err
		}
		for _, cell := range rows[0] {
			offset, _ := strconv.Atoi(cell)
			offsets = append(offsets, offset)
		}
	}
	return offsets, nil
}

var zoneTableName = regexp.MustCompile(`(?m)^[A-Z,]+\t\S+\t(\S+)`)

// zoneCandidates lists this machine's zone, and then one name for each history since 1970.
func zoneCandidates() (names []string) {
	if zone, err := db.MachineZone(); err == nil {
		names = append(names, zone.String())
	}
	table, _ := os.ReadFile("/usr/share/zoneinfo/zone1970.tab") // without it there is just less to choose from
	for _, m := range zoneTableName.FindAllSubmatch(table, -1) {
		names = append(names, string(m[1]))
	}
	return names
}

// identifyZone finds a zone by its offsets: one for every week from 1970, where TIMESTAMP
// starts, and on both sides of each change. It returns nil if no candidate has them all.
func identifyZone(candidates []string, offsets func(moments []int64) ([]int, error)) (*time.Location, error) {
	const week = 7 * 24 * 3600
	var weeks []int64
	end := min(time.Now().Unix(), 1<<31-1)
	for at := int64(week); at < end; at += week {
		weeks = append(weeks, at)
	}
	weekly, err := offsets(weeks)
	if err != nil {
		return nil, err
	}
	if slices.Min(weekly) == slices.Max(weekly) { // the zone has never changed, so its offset says all
		candidates = append(candidates, time.Unix(0, 0).In(time.FixedZone("", weekly[0])).Format("-07:00"))
	}
	for _, name := range candidates {
		zone, err := typemap.LoadZone(name)
		if err != nil || !agrees(zone, weeks, weekly) {
			continue
		}
		var changes []int64
		for _, at := time.Unix(week, 0).In(zone).ZoneBounds(); !at.IsZero() && at.Unix() < end; _, at = at.ZoneBounds() {
			changes = append(changes, at.Unix()-1, at.Unix())
		}
		if exact, err := offsets(changes); err != nil || agrees(zone, changes, exact) {
			return zone, err
		}
	}
	return nil, nil
}

func agrees(zone *time.Location, moments []int64, offsets []int) bool {
	return slices.EqualFunc(moments, offsets, func(at int64, want int) bool {
		_, offset := time.Unix(at, 0).In(zone).Zone()
		return offset == want
	})
}
