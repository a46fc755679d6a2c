package batch

import "time"

// The days that Hive can hold, 0001-01-01 to 9999-12-31, counted from 1970-01-01
// in the proleptic Gregorian calendar.
const (
	MinDay = -719162
	MaxDay = 2932896
)

// SecondsPerDay ignores leap seconds, as every database and format does.
const SecondsPerDay = 86400

// A Time counts from 1970-01-01 00:00:00. Nanos is never negative.
type Time struct {
	Seconds int64
	Nanos   int32
}

// FromUnits returns the Time that lies n units after 1970, given the units in a
// second: 1e3, 1e6 or 1e9.
func FromUnits(n, perSecond int64) Time {
	seconds, rest := floorDiv(n, perSecond)
	return Time{Seconds: seconds, Nanos: int32(rest * (1e9 / perSecond))}
}

// Split returns the day of t and the second within it.
func (t Time) Split() (day, second int64) { return floorDiv(t.Seconds, SecondsPerDay) }

// InRange reports whether t lies in the years 1 to 9999.
func (t Time) InRange() bool {
	return t.Seconds >= MinDay*SecondsPerDay && t.Seconds < (MaxDay+1)*SecondsPerDay
}

// Less reports whether t is before u.
func (t Time) Less(u Time) bool {
	return t.Seconds < u.Seconds || t.Seconds == u.Seconds && t.Nanos < u.Nanos
}

// daysBefore[m] is the length of the first m months of a common year.
var daysBefore = [...]int{0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365}

// Day returns the day number of a date, and reports whether that date exists in
// the years 1 to 9999. It is several times as fast as time.Date.
func Day(year, month, day int) (int64, bool) {
	if year < 1 || year > 9999 || month < 1 || month > 12 || day < 1 {
		return 0, false
	}
	start, end := daysBefore[month-1], daysBefore[month]
	if month >= 2 && year%4 == 0 && (year%100 != 0 || year%400 == 0) {
		end++
		if month > 2 {
			start++
		}
	}
	past := uint(year - 1)
	return MinDay + int64(past*365+past/4-past/100+past/400) + int64(start+day-1), start+day <= end
}

// civil is the inverse of Day, for any year.
func civil(day int64) (int, time.Month, int) { return time.Unix(day*SecondsPerDay, 0).UTC().Date() }

func floorDiv(n, d int64) (quotient, remainder int64) {
	quotient, remainder = n/d, n%d
	if remainder < 0 {
		return quotient - 1, remainder + d
	}
	return quotient, remainder
}
