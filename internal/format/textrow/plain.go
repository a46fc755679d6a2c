package textrow

import (
	"bytes"
	"math"
	"unicode/utf8"

	"ladle/internal/batch"
)

// A plainReader is the fast way through a row, for both dialects. It parses the usual
// spellings of values as it finds their ends, and stops at a field with quotes or escapes.
type plainReader struct {
	delimiter  byte
	escape     []byte
	opensQuote [256]bool
	steps      []plainStep // one for each column
	// field adds any other field of a column by the dialect's own rules.
	field func(column int, v *batch.Vector, text []byte) error
}

type plainStep struct {
	slot  int        // in the batch, or -1 if the column is not wanted
	kind  batch.Kind // BigInt, Decimal, Date or String, or zero to leave every value to the dialect
	scale int
	limit int64 // that a number stays below, or a string's length in bytes
	null  []byte
}

// maxPlainDigits always fit an int64.
const maxPlainDigits = 18

// plan sets up the steps, or none if the delimiter could be part of a number. For each
// column, null gives the text for NULL, and whether no other text has a special meaning.
func (p *plainReader) plan(schema batch.Schema, columns []int, delimiter []byte, null func(column int) (text []byte, alone bool)) {
	p.delimiter = delimiter[0]
	if len(delimiter) > 1 || startsLikeNumber(delimiter) {
		return
	}
	steps := make([]plainStep, len(schema))
	for c, f := range schema {
		text, alone := null(c)
		if len(p.escape) > 0 && bytes.HasSuffix(text, p.escape) {
			return
		}
		steps[c] = plainStep{slot: -1, null: text}
		if alone && (f.Type.Kind.IsText() || !startsLikeNumber(text)) {
			steps[c].choose(f.Type)
		}
	}
	for slot, c := range columns {
		if steps[c].slot >= 0 {
			return
		}
		steps[c].slot = slot
	}
	p.steps = steps
}

func startsLikeNumber(text []byte) bool { return len(text) > 0 && text[0] >= '-' && text[0] <= '9' }

func (s *plainStep) choose(t batch.Type) {
	switch {
	case t.Kind.IsInteger():
		s.kind, s.limit = batch.BigInt, math.MaxInt64>>(64-t.Kind.Bits())
	case t.Kind == batch.Decimal:
		s.kind, s.scale, s.limit = t.Kind, t.Scale, int64(math.Pow10(min(t.Precision, maxPlainDigits)))
	case t.Kind == batch.Date:
		s.kind = t.Kind
	case t.Kind == batch.String:
		s.kind, s.limit = t.Kind, math.MaxInt64
	case t.Kind == batch.Varchar:
		s.kind, s.limit = batch.String, int64(t.Length)+1
	}
}

// read adds the leading fields of a row to b, and counts them. It takes the last column only if the row ends there.
func (p *plainReader) read(text []byte, b *batch.Batch) int {
	if len(p.steps) == 0 || !utf8.Valid(text) {
		return 0
	}
	escaped := p.escape != nil && bytes.Contains(text, p.escape)
	for c := range p.steps {
		s := &p.steps[c]
		if c == len(p.steps)-1 && bytes.IndexByte(text, p.delimiter) >= 0 {
			return c
		}
		size := -1
		if s.slot >= 0 && s.kind != 0 && s.kind != batch.String {
			size = p.number(s, b.Columns[s.slot], text)
		}
		if size < 0 {
			if size = bytes.IndexByte(text, p.delimiter); size < 0 {
				size = len(text)
			}
			field := text[:size]
			isNull := string(field) == string(s.null)
			switch {
			case size > 0 && p.opensQuote[field[0]], escaped && !isNull && bytes.Contains(field, p.escape):
				return c
			case s.slot < 0:
			case s.kind == batch.String && !isNull && int64(size) < s.limit:
				b.Columns[s.slot].AppendBytes(field)
			case p.field(c, b.Columns[s.slot], field) != nil:
				return c
			}
		}
		if size == len(text) {
			return c + 1
		}
		text = text[size+1:]
	}
	return len(p.steps)
}

// number adds the integer, decimal or date that text starts with and returns its length, or else -1.
func (p *plainReader) number(s *plainStep, v *batch.Vector, text []byte) int {
	if s.kind == batch.Date {
		const size = len("2020-01-31")
		if len(text) < size || len(text) > size && text[size] != p.delimiter || text[4] != '-' || text[7] != '-' {
			return -1
		}
		century, year, month, date := pair(text), pair(text[2:]), pair(text[5:]), pair(text[8:])
		day, ok := batch.Day(century*100+year, month, date)
		if !ok || century|year < 0 {
			return -1
		}
		v.Ints = append(v.Ints, day)
		return size
	}
	var n int64
	start := 0
	if len(text) > 0 && text[0] == '-' {
		start = 1
	}
	i := start
	for ; i < len(text) && text[i]-'0' <= 9; i++ {
		n = n*10 + int64(text[i]-'0')
	}
	whole, fraction := i-start, 0
	if s.scale > 0 && i < len(text) && text[i] == '.' {
		for i++; i < len(text) && text[i]-'0' <= 9; i++ {
			n, fraction = n*10+int64(text[i]-'0'), fraction+1
		}
	}
	if whole == 0 || whole+s.scale > maxPlainDigits || fraction > s.scale || i < len(text) && text[i] != p.delimiter {
		return -1
	}
	for ; fraction < s.scale; fraction++ {
		n *= 10
	}
	if n >= s.limit {
		return -1
	} else if start > 0 {
		n = -n
	}
	if s.kind == batch.Decimal {
		v.Decimals = append(v.Decimals, batch.FromInt64(n))
	} else {
		v.Ints = append(v.Ints, n)
	}
	return i
}

// pair reads two digits, or gives -1.
func pair(text []byte) int {
	tens, ones := text[0]-'0', text[1]-'0'
	if tens > 9 || ones > 9 {
		return -1
	}
	return int(tens*10 + ones)
}
