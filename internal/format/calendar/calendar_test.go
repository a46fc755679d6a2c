package calendar

import (
	"testing"
	"time"

	"ladle/internal/batch"
	"ladle/typemap"
)

func TestHybridDays(t *testing.T) {
	for date, shift := range map[string]int64{"0001-01-01": -2, "0250-06-01": 0, "1000-02-28": 5, "1000-03-01": 6, "1582-10-04": 10, "1582-10-15": 0} {
		day, _ := batch.ParseDate([]byte(date))
		if got, ok := ToHybrid(day); !ok || got != day+shift {
			t.Errorf("%s moved by %d days, want %d", date, got-day, shift)
		}
	}
	for day := int64(batch.MinDay - 400); day < Switch+5; day++ {
		hybrid, ok := ToHybrid(day)
		if skipped := day >= Switch-10 && day < Switch; ok == skipped || ok && FromHybrid(hybrid) != day {
			t.Fatalf("day %d became %d (%v) and then %d", day, hybrid, ok, FromHybrid(hybrid))
		}
	}
}

// TestJulianDays walks the Julian calendar back from its last day.
func TestJulianDays(t *testing.T) {
	year, month, day := 1582, time.October, 4
	for stored := int64(Switch - 1); year > -5; stored-- {
		if got, want := FromHybrid(stored), time.Date(year, month, day, 0, 0, 0, 0, time.UTC); got != want.Unix()/batch.SecondsPerDay {
			t.Fatalf("day %d became %s, want %v", stored, batch.SpellDate(nil, got), want)
		}
		if day--; day == 0 {
			if month--; month == 0 {
				year, month = year-1, time.December
			}
			day = time.Date(2000+year%4, month+1, 0, 0, 0, 0, 0, time.UTC).Day()
		}
	}
}

func TestRestore(t *testing.T) {
	zone, err := typemap.LoadZone("Asia/Shanghai")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		clock        Clock
		stored, want string
	}{
		{Clock{}, "1000-01-06 00:00:00.5", "1000-01-06 00:00:00.5"},
		{Clock{Hybrid: true}, "1000-01-06 01:00:00.5", "1000-01-01 01:00:00.5"},
		{Clock{Zone: zone}, "1990-06-11 00:00:00", "1990-06-11 09:00:00"},
		{Clock{Zone: zone}, "1800-01-01 00:00:00", "1800-01-01 08:05:43"},
		{Clock{Zone: zone, OldRules: true}, "1800-01-01 00:00:00", "1800-01-01 08:00:00"},
		{Clock{Zone: zone, OldRules: true, Moments: true}, "1800-01-01 00:05:43", "1800-01-01 00:00:00"},
		{Clock{Zone: zone, OldRules: true, Moments: true}, "1990-06-11 00:00:00", "1990-06-11 00:00:00"},
	} {
		stored, _ := batch.ParseTime([]byte(c.stored))
		want, _ := batch.ParseTime([]byte(c.want))
		if got := c.clock.Restore(stored); got != want {
			t.Errorf("%+v: %s became %s, want %s", c.clock, c.stored, batch.SpellTime(nil, got), c.want)
		}
	}
}
