package format

import (
	"fmt"
	"math"
	"time"

	"ladle/internal/batch"
)

var unitNames = map[time.Duration]string{
	time.Millisecond: "milliseconds", time.Microsecond: "microseconds", time.Nanosecond: "nanoseconds",
}

// CountUnits returns t as milli-, micro- or nanoseconds since 1970, if that loses nothing.
func CountUnits(t batch.Time, unit time.Duration) (int64, error) {
	perSecond, whole := int32(time.Second)/int32(unit), t.Nanos/int32(unit)
	if whole*int32(unit) != t.Nanos {
		return 0, fmt.Errorf("%s has more digits than the %s that this column stores "+
			"(cut them off in a --query, or load it into a string column or an ORC table)", batch.SpellTime(nil, t), unitNames[unit])
	}
	const maxSeconds = math.MaxInt64 / int64(time.Second)
	if unit == time.Nanosecond && (t.Seconds >= maxSeconds || t.Seconds < -maxSeconds) {
		return 0, fmt.Errorf("%s lies outside the years 1677 to 2262, which a column of nanoseconds holds "+
			"(load it into a new directory or table)", batch.SpellTime(nil, t))
	}
	return t.Seconds*int64(perSecond) + int64(whole), nil
}
