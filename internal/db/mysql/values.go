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

// appendDecimal is quick for a short number that has just the digits of v's scale, as a column's values do.
func appendDecimal(v *batch.Vector, text []byte) {
	digits, scale := text, v.Type.Scale
	negative := len(text) > 0 && text[0] == '-'
	if negative {
		digits = text[1:]
	}
	point := len(digits) - 1 - scale
	if scale == 0 {
		point = len(digits)
	}
	ok := v.Type.Kind == batch.Decimal && len(digits) <= 18 && point > 0 && point <= v.Type.Precision-scale && (scale == 0 || digits[point] == '.')
	var x int64
	for i := 0; ok && i < len(digits); i++ {
		if i != point {
			x, ok = x*10+int64(digits[i]-'0'), digits[i]-'0' <= 9
		}
	}
	if negative {
		x = -x
	}
	if ok {
		v.Decimals = append(v.Decimals, batch.FromInt64(x))
	} else {
		db.AppendText(v, text)
	}
}

// appendDate adds a date or a datetime: year, month, day, hour, minute, second
// and microseconds, less whatever is zero at the end.
func (r *rows) appendDate(v *batch.Vector, cell []byte) {
	if len(cell) == 4 && v.Type.Kind == batch.Date {
		if day, ok := batch.Day(int(binary.LittleEndian.Uint16(cell)), int(cell[2]), int(cell[3])); ok {
			v.Ints = append(v.Ints, day)
			return
		}
	}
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
