package orc

import (
	"bytes"
	"math"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"ladle/internal/batch"
)

// The fields of a column's statistics, and of the messages within them.
const (
	statsCount   = 1
	statsInteger = 2
	statsDouble  = 3
	statsString  = 4
	statsBoolean = 5
	statsDecimal = 6
	statsDate    = 7
	statsBinary  = 8
	statsTime    = 9
	statsHasNull = 10

	statsMinimum    = 1
	statsMaximum    = 2
	statsSum        = 3
	statsMinimumUTC = 3
	statsMaximumUTC = 4
	statsTotal      = 1 // true values, or binary bytes
)

const (
	// maxBoundBytes is where the Java writer too cuts a string's bounds.
	maxBoundBytes = 1024
	// Java compares strings as UTF-16 and all others as UTF-8. The two orders
	// agree on any comparison with a string that has no character past this.
	lastPortableRune = 0xd7ff
)

// A level is what statistics describe. Java skips row groups and stripes, so
// their bounds are loosened to hold under its ways of comparing.
type level int

const (
	ofGroup level = iota
	ofStripe
	ofFile
)

func (s *statistics) append(m message, level level) message {
	m = m.count(statsCount, s.count)
	switch kind := s.of.Kind; {
	case kind == batch.Boolean:
		m = m.nest(statsBoolean, func(m message) message { return m.packed(statsTotal, s.sum.Lo) })
	case kind.IsInteger():
		m = m.nest(statsInteger, s.appendIntegers)
	case kind.IsFloat():
		m = m.nest(statsDouble, s.appendFloats)
	case kind == batch.Decimal:
		m = m.nest(statsDecimal, s.appendDecimals)
	case kind == batch.Date:
		m = m.nest(statsDate, s.appendRange)
	case kind == batch.Timestamp || kind == batch.Instant:
		m = m.nest(statsTime, func(m message) message { return s.appendTimes(m, level) })
	case kind == batch.Binary:
		m = m.nest(statsBinary, func(m message) message { return m.sint(statsTotal, int64(s.bytes)) })
	case kind.IsText():
		m = s.appendTexts(m, level)
	}
	if s.hasNull {
		return m.count(statsHasNull, 1)
	}
	return m.count(statsHasNull, 0) // readers take its absence for true
}

func (s *statistics) appendRange(m message) message {
	if !s.bounded {
		return m
	}
	return m.sint(statsMinimum, int64(s.low.Lo)).sint(statsMaximum, int64(s.high.Lo))
}

func (s *statistics) appendIntegers(m message) message {
	m = s.appendRange(m)
	if sum, ok := s.sum.Int64(); ok {
		m = m.sint(statsSum, sum)
	}
	return m
}

func (s *statistics) appendTimes(m message, level level) message {
	if !s.bounded {
		return m
	}
	low := int64(s.low.Lo)
	if level != ofFile {
		low-- // Spark cuts a filter's time to the millisecond, which may bring it down to the minimum
	}
	return m.sint(statsMinimumUTC, low).sint(statsMaximumUTC, int64(s.high.Lo))
}

func (s *statistics) appendFloats(m message) message {
	if s.bounded {
		low, high := s.lowFloat, s.highFloat
		// Java sorts -0 before 0, which SQL takes for equal.
		if low == 0 {
			low = math.Copysign(0, -1)
		}
		if high == 0 {
			high = 0
		}
		m = m.double(statsMinimum, low).double(statsMaximum, high)
	}
	return m.double(statsSum, s.floatSum)
}

func (s *statistics) appendDecimals(m message) message {
	var buf [48]byte
	spell := func(x batch.Int128) []byte { return batch.SpellDecimal(buf[:0], x, s.of.Scale) }
	if s.bounded {
		m = m.bytes(statsMinimum, spell(s.low))
		m = m.bytes(statsMaximum, spell(s.high))
	}
	if !s.overflowed && s.sum.Fits(batch.MaxPrecision) {
		m = m.bytes(statsSum, spell(s.sum))
	}
	return m
}

// appendTexts puts even loosened bounds in the minimum and maximum: older readers
// know no other fields, and take a missing minimum to mean that all is NULL. If
// there is no upper bound it leaves the whole message out, which skips nothing.
func (s *statistics) appendTexts(m message, level level) message {
	low, high, ok := s.textBounds(level)
	if !ok {
		return m
	}
	return m.nest(statsString, func(m message) message {
		if s.bounded {
			m = m.bytes(statsMinimum, low).bytes(statsMaximum, high)
		}
		return m.sint(statsSum, int64(s.bytes))
	})
}

// textBounds reports false if no string is past the maximum in every reader's
// order, as when that starts with an emoji.
func (s *statistics) textBounds(level level) (low, high []byte, ok bool) {
	lastRune := rune(lastPortableRune)
	if level == ofFile {
		lastRune = unicode.MaxRune
	}
	high, ok = upperBound(s.highText, lastRune)
	if first, _ := utf8.DecodeRune(s.highText); !ok && first > lastPortableRune && first < utf8.RuneError {
		high, ok = utf8.AppendRune(nil, first+1), true // no value starts with a surrogate pair
	}
	return usablePrefix(s.lowText, lastRune), high, ok
}

// usablePrefix returns as much of text as is valid, short enough, and has no character past lastRune.
func usablePrefix(text []byte, lastRune rune) []byte {
	n := 0
	for n < len(text) {
		r, size := utf8.DecodeRune(text[n:])
		if r > lastRune || r == utf8.RuneError && size == 1 || n+size > maxBoundBytes {
			break
		}
		n += size
	}
	return text[:n]
}

// upperBound returns text, or a usable string past all that start as it does.
func upperBound(text []byte, lastRune rune) (bound []byte, ok bool) {
	bound = usablePrefix(text, lastRune)
	if len(bound) == len(text) {
		return bound, true
	}
	for len(bound) > 0 {
		r, size := utf8.DecodeLastRune(bound)
		if bound = bound[:len(bound)-size]; r < lastRune && !utf16.IsSurrogate(r+1) {
			return utf8.AppendRune(bytes.Clone(bound), r+1), true
		}
	}
	return nil, false
}
