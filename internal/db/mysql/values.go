package mysql

import (
	"encoding/binary"
	"fmt"
	"strconv"

	"ladle/internal/batch"
	"ladle/internal/db"
)

func integer(cell []byte, unsigned bool) int64 {
	var x uint64
	switch len(cell) {
	case 8:
		return int64(binary.LittleEndian.Uint64(cell))
	case 4:
		x = uint64(binary.LittleEndian.Uint32(cell))
	case 2:
		x = uint64(binary.LittleEndian.Uint16(cell))
	default:
		x = uint64(cell[0])
	}
	if unsigned {
		return int64(x)
	}
	spare := 64 - 8*uint(len(cell))
	return int64(x<<spare) >> spare
}

// appendOddInteger adds an integer that does not go into Ints as it is.
func (r *rows) appendOddInteger(v *batch.Vector, x int64, unsigned bool) {
	var room [20]byte
	switch {
	case v.Type.Kind == batch.Instant:
		r.appendInstant(v, batch.Time{Seconds: x})
	case unsigned && v.Type.Kind == batch.Decimal && v.Type.Precision >= 20 && v.Type.Scale == 0:
		v.Decimals = append(v.Decimals, batch.Int128{Lo: uint64(x)})
	case unsigned:
		db.AppendText(v, strconv.AppendUint(room[:0], uint64(x), 10))
	default:
		db.AppendText(v, strconv.AppendInt(room[:0], x, 10))
	}
}

// wordDigits is how many digits always fit an int64.
const wordDigits = 18

// appendDecimal is quick for a short number that has just the digits of v's scale, as a column's values do.
func appendDecimal(v *batch.Vector, text []byte) {
	digits, sign := text, int64(1)
	if len(text) > 0 && text[0] == '-' {
		digits, sign = text[1:], -1
	}
	if len(digits) > wordDigits {
		db.AppendText(v, text)
		return
	}
	var x int64
	point := len(digits)
	for i, c := range digits {
		if c -= '0'; c <= 9 {
			x = x*10 + int64(c)
		} else if point = min(point, i); point != i || digits[i] != '.' {
			point = 0
		}
	}
	t := &v.Type
	if point > 0 && point <= t.Precision-t.Scale && max(len(digits)-1-point, 0) == t.Scale {
		v.Decimals = append(v.Decimals, batch.FromInt64(sign*x))
	} else {
		db.AppendText(v, text)
	}
}

// monthStarts holds the day on which each month starts, for the years from firstYear that most dates are in.
const firstYear = 1900

var monthStarts = func() (days [200*12 + 1]int32) {
	for i := range days {
		day, _ := batch.Day(firstYear+i/12, 1+i%12, 1)
		days[i] = int32(day)
	}
	return days
}()

// plainDay is the quick way to read a valid date in those years.
func plainDay(cell []byte) (int64, bool) {
	if len(cell) != 4 {
		return 0, false
	}
	i := uint(cell[0]) + uint(cell[1])<<8 - firstYear
	if i = i*12 + uint(cell[2]-1); i >= uint(len(monthStarts)-1) || cell[2]-1 >= 12 {
		return 0, false
	}
	day := monthStarts[i] + int32(cell[3]-1)
	return int64(day), day < monthStarts[i+1]
}

// appendDate adds a date or a datetime: year, month, day, hour, minute, second
// and microseconds, less whatever is zero at the end.
func (r *rows) appendDate(v *batch.Vector, cell []byte) {
	var p [11]byte
	copy(p[:], cell)
	year, micros := int(binary.LittleEndian.Uint16(p[:])), binary.LittleEndian.Uint32(p[7:])
	switch day, ok := batch.Day(year, int(p[2]), int(p[3])); {
	case ok && v.Type.Kind == batch.Date:
		v.Ints = append(v.Ints, day)
	case ok:
		second := int64(p[4])*3600 + int64(p[5])*60 + int64(p[6])
		v.Times = append(v.Times, batch.Time{Seconds: day*batch.SecondsPerDay + second, Nanos: int32(micros % 1e6 * 1000)})
	case p == [11]byte{}:
		r.appendZeroDate(v)
	default:
		text := fmt.Sprintf("%04d-%02d-%02d", year, p[2], p[3])
		if v.Type.Kind != batch.Date {
			text += fmt.Sprintf(" %02d:%02d:%02d", p[4], p[5], p[6])
		}
		if micros != 0 {
			text += fmt.Sprintf(".%06d", micros)
		}
		v.AppendMisfit(text)
	}
}

func (r *rows) appendZeroDate(v *batch.Vector) {
	switch {
	case r.zeroDates == zeroDatesFail && v.Type.Kind == batch.Date:
		v.AppendMisfit("0000-00-00")
	case r.zeroDates == zeroDatesFail:
		v.AppendMisfit("0000-00-00 00:00:00")
	case r.zeroDates == zeroDatesRounded:
		v.AppendParsed([]byte("0001-01-01"))
	default:
		v.AppendNull()
		r.zeroCount++
	}
}

// appendSeconds adds an instant that is spelled as seconds since 1970.
func (r *rows) appendSeconds(v *batch.Vector, text []byte) {
	if micros, ok := batch.ParseDecimal(text, 18, 6); ok {
		r.appendInstant(v, batch.FromUnits(int64(micros.Lo), 1e6))
	} else {
		v.AppendMisfit(string(text))
	}
}

func (r *rows) appendInstant(v *batch.Vector, t batch.Time) {
	if t == (batch.Time{}) { // how the server keeps 0000-00-00
		r.appendZeroDate(v)
	} else {
		v.Times = append(v.Times, t)
	}
}

// appendTime spells a TIME: sign, days, hour, minute, second and microseconds, less whatever is zero at the end.
func appendTime(v *batch.Vector, cell []byte, decimals int) {
	var p [12]byte
	copy(p[:], cell)
	if p[0] != 0 {
		v.Data = append(v.Data, '-')
	}
	hours := uint64(binary.LittleEndian.Uint32(p[1:]))*24 + uint64(p[5])
	if hours < 10 {
		v.Data = append(v.Data, '0')
	}
	v.Data = append(strconv.AppendUint(v.Data, hours, 10), ':', '0'+p[6]/10, '0'+p[6]%10, ':', '0'+p[7]/10, '0'+p[7]%10)
	if point := len(v.Data); decimals > 0 {
		// A leading 1 keeps the zeros, and then makes way for the point.
		v.Data = strconv.AppendUint(v.Data, 1e6+uint64(binary.LittleEndian.Uint32(p[8:])), 10)[:point+1+decimals]
		v.Data[point] = '.'
	}
	v.EndBytes()
}
