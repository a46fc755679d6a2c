package increment

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"ladle/internal/batch"
	"ladle/internal/db"
	"ladle/typemap"
)

// Start is the --last-value that stands for no row loaded yet.
const Start = "null"

// A scale reads and spells the values of a check column as people write them.
type scale struct {
	*db.Check
	zone db.Zone // of an Instant
}

var zeroTime = regexp.MustCompile(`^0$|^0000-00-00[ T0:.]*$`)

func (s scale) parse(text string) (db.Position, error) {
	text = strings.Trim(text, "'\" \t\r\n\ufeff")
	if strings.EqualFold(text, Start) || s.IsTime() && zeroTime.MatchString(text) {
		return "", nil
	}
	if !s.IsTime() {
		if p, ok := db.ParsePosition(strings.TrimPrefix(text, "+")); ok {
			return p, nil
		}
		return "", fmt.Errorf("--last-value %.80q is no number, which --check-column %s needs; null stands for the start", text, s.Name)
	}
	t, ok := batch.ParseTime([]byte(text))
	if s.Type.Class == typemap.Instant {
		moment, err := s.parseMoment(text)
		if _, unfit := errors.AsType[*typemap.UnfitError](err); err != nil && !unfit {
			return "", fmt.Errorf("--last-value: %w, or add an offset such as +01:00", err)
		}
		t, ok = moment, err == nil
	}
	if !ok {
		return "", fmt.Errorf("--last-value %.80q is no time that --check-column %s can hold; write it as 2024-01-31 13:05:09.5, or null for the start", text, s.Name)
	}
	return db.PositionAt(t), nil
}

func (s scale) parseMoment(text string) (batch.Time, error) {
	v := batch.NewVector(batch.Type{Kind: batch.String})
	v.AppendBytes([]byte(text))
	converter, err := typemap.NewConverter(v.Type, batch.Type{Kind: batch.Instant}, typemap.Rules{Zone: s.zone.Location, ZoneNamed: s.zone.Named})
	if err == nil {
		v, err = converter.Convert(v)
	}
	if err != nil {
		return batch.Time{}, err
	}
	return v.Times[0], nil
}

// spell is the inverse of parse. A moment has its offset, so it means the same anywhere.
func (s scale) spell(p db.Position) string {
	switch {
	case p == "":
		return Start
	case !s.IsTime():
		return string(p)
	case s.Type.Class == typemap.Date:
		return strings.TrimSuffix(p.Clock(), " 00:00:00")
	case s.Type.Class == typemap.Timestamp:
		return p.Clock()
	}
	t := p.Time()
	moment := time.Unix(t.Seconds, int64(t.Nanos)).In(s.zone.Location)
	if _, offset := moment.Zone(); offset%60 != 0 {
		moment = moment.UTC()
	}
	return moment.Format("2006-01-02 15:04:05.999999999-07:00")
}

// ParseDuration reads 90s, 15m, 1h30m or 2d, or 0.
func ParseDuration(text string) (time.Duration, error) {
	d, err := time.ParseDuration(text)
	if days, ok := strings.CutSuffix(text, "d"); ok {
		var n uint64
		n, err = strconv.ParseUint(days, 10, 16)
		d = time.Duration(n) * 24 * time.Hour
	}
	if err != nil || d < 0 {
		return 0, fmt.Errorf("takes a length of time, such as 90s, 15m, 1h or 2d, not %.80q", text)
	}
	return d, nil
}

// parseOverlap reads a distance between two values.
func (s scale) parseOverlap(text string) (db.Position, error) {
	if s.IsTime() {
		d, err := ParseDuration(text)
		if err != nil {
			return "", fmt.Errorf("--overlap %w, since --check-column %s holds times", err, s.Name)
		}
		return span(d), nil
	}
	p, ok := db.ParsePosition(text)
	if !ok || p.Less("0") {
		return "", fmt.Errorf("--overlap takes a number that is not negative, not %.80q, since --check-column %s holds numbers", text, s.Name)
	}
	return p, nil
}

func span(d time.Duration) db.Position { return db.PositionAt(batch.FromUnits(int64(d), 1e9)) }

func later(p, q db.Position) db.Position {
	if p.Less(q) {
		return q
	}
	return p
}
