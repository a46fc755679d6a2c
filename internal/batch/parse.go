package batch

import (
	"bytes"
	"encoding/hex"
	"strconv"
	"unicode/utf8"
)

// AppendParsed adds the value that text spells, and is the inverse of Spell for
// primitive types. It reports false, and adds nothing, if text is no value of
// v's type or the type cannot hold it exactly. Floating-point types take the
// nearest value.
func (v *Vector) AppendParsed(text []byte) bool {
	switch t := &v.Type; t.Kind {
	case Boolean:
		n, ok := parseBoolean(text)
		return appendIf(&v.Ints, n, ok)
	case TinyInt, SmallInt, Int, BigInt:
		n, err := strconv.ParseInt(string(text), 10, t.Kind.Bits())
		return appendIf(&v.Ints, n, err == nil)
	case Float, Double:
		f, err := strconv.ParseFloat(string(text), t.Kind.Bits())
		return appendIf(&v.Floats, f, err == nil && !bytes.ContainsAny(text, "_xX"))
	case Decimal:
		x, ok := ParseDecimal(text, t.Precision, t.Scale)
		return appendIf(&v.Decimals, x, ok)
	case Date:
		day, ok := ParseDate(text)
		return appendIf(&v.Ints, day, ok)
	case Timestamp, Instant:
		at, ok := ParseTime(text)
		return appendIf(&v.Times, at, ok)
	case String, Varchar, Char:
		if t.Kind == Char {
			text = bytes.TrimRight(text, " ")
		}
		if !utf8.Valid(text) || t.Kind != String && len(text) > t.Length && utf8.RuneCount(text) > t.Length {
			return false
		}
		v.AppendBytes(text)
		return true
	case Binary:
		data, err := hex.AppendDecode(v.Data, bytes.ReplaceAll(text, []byte{' '}, nil))
		if err != nil {
			return false
		}
		v.Data = data
		v.EndBytes()
		return true
	default:
		return false
	}
}

func appendIf[T any](values *[]T, value T, ok bool) bool {
	if ok {
		*values = append(*values, value)
	}
	return ok
}

var booleanWords = [2][]string{{"false", "f", "0", "no", "off"}, {"true", "t", "1", "yes", "on"}}

func parseBoolean(text []byte) (int64, bool) {
	for n, words := range booleanWords {
		for _, word := range words {
			if bytes.EqualFold(text, []byte(word)) {
				return int64(n), true
			}
		}
	}
	return 0, false
}

// ParseDecimal reads a number in plain or exponent notation as an unscaled value,
// and reports whether decimal(precision,scale) holds it exactly.
func ParseDecimal(text []byte, precision, scale int) (Int128, bool) {
	negative := len(text) > 0 && text[0] == '-'
	if negative || len(text) > 0 && text[0] == '+' {
		text = text[1:]
	}
	x, exponent, ok := parseShortDigits(text)
	if !ok {
		x, exponent, ok = parseDigits(text)
	}
	if ok && exponent+scale != 0 {
		x, ok = x.Shift(exponent + scale)
	}
	ok = ok && x.Less(powersOfTen[precision])
	if negative {
		x = x.Neg()
	}
	return x, ok
}

// parseShortDigits is parseDigits for the common case, which fits a machine word.
func parseShortDigits(text []byte) (x Int128, exponent int, ok bool) {
	if len(text) == 0 || len(text) > maxStep {
		return x, 0, false
	}
	for i, c := range text {
		switch {
		case c-'0' <= 9:
			x.Lo = x.Lo*10 + uint64(c-'0')
		case c == '.' && exponent == 0 && i+1 < len(text):
			exponent = i + 1 - len(text)
		default:
			return x, 0, false
		}
	}
	return x, exponent, true
}

// parseDigits reads an unsigned number as x times ten to the power of exponent.
func parseDigits(text []byte) (x Int128, exponent int, ok bool) {
	if e := max(bytes.IndexByte(text, 'e'), bytes.IndexByte(text, 'E')); e >= 0 {
		n, err := strconv.ParseInt(string(text[e+1:]), 10, 32)
		if err != nil {
			return x, 0, false
		}
		text, exponent = text[:e], int(n)
	}
	whole, fraction, _ := bytes.Cut(text, []byte{'.'})
	if len(whole)+len(fraction) == 0 {
		return x, 0, false
	}
	fraction = bytes.TrimRight(fraction, "0")
	for _, part := range [][]byte{whole, fraction} {
		for len(part) > 0 { // a machine word at a time
			var word uint64
			step := min(len(part), maxStep)
			for _, c := range part[:step] {
				if c -= '0'; c > 9 {
					return x, 0, false
				}
				word = word*10 + uint64(c)
			}
			if x, ok = x.MulAdd(powersOfTen[step].Lo, word); !ok {
				return x, 0, false
			}
			part = part[step:]
		}
	}
	return x, exponent - len(fraction), true
}

// ParseDate reads 2020-01-31 or 2020-1-31.
func ParseDate(text []byte) (day int64, ok bool) {
	s := scanner{rest: text}
	day = s.date()
	return day, !s.failed && len(s.rest) == 0
}

// ParseTime reads a date, then optionally a space or T and 13:05, 13:05:09 or
// 13:05:09.5 with up to nine fraction digits.
func ParseTime(text []byte) (Time, bool) {
	s := scanner{rest: text}
	t := Time{Seconds: s.date() * SecondsPerDay}
	if s.take(' ') || s.take('T') {
		t.Seconds += int64(3600*s.number(1, 2, 23) + 60*s.after(':').number(2, 2, 59))
		if s.take(':') {
			t.Seconds += int64(s.number(2, 2, 59))
			if s.take('.') {
				before := len(s.rest)
				fraction := s.number(1, 9, 1e9)
				t.Nanos = int32(fraction) * int32(powersOfTen[9-before+len(s.rest)].Lo)
			}
		}
	}
	return t, !s.failed && len(s.rest) == 0
}

// A scanner reads the parts of a date or time, and remembers any failure.
type scanner struct {
	rest   []byte
	failed bool
}

func (s *scanner) date() int64 {
	day, ok := Day(s.number(4, 4, 9999), s.after('-').number(1, 2, 12), s.after('-').number(1, 2, 31))
	s.failed = s.failed || !ok
	return day
}

func (s *scanner) take(c byte) bool {
	if len(s.rest) == 0 || s.rest[0] != c {
		return false
	}
	s.rest = s.rest[1:]
	return true
}

func (s *scanner) after(c byte) *scanner {
	s.failed = !s.take(c) || s.failed
	return s
}

func (s *scanner) number(minDigits, maxDigits, limit int) int {
	n, i := 0, 0
	for ; i < min(maxDigits, len(s.rest)) && s.rest[i]-'0' <= 9; i++ {
		n = n*10 + int(s.rest[i]-'0')
	}
	s.rest, s.failed = s.rest[i:], s.failed || i < minDigits || n > limit
	return n
}
