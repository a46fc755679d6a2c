package db

import (
	"fmt"
	"math/big"
	"strings"

	"ladle/internal/batch"
	"ladle/typemap"
)

// A Position is a value of a check column, as a plain decimal number. A date or a
// time counts seconds from 1970, in UTC if it is an Instant. "" is no position.
type Position string

// ParsePosition reads a number in plain or exponent notation.
func ParsePosition(text string) (Position, bool) {
	const longest = 48 // three of them fit in a file's name
	if _, exponent, _ := strings.Cut(strings.ToLower(text), "e"); len(text) > 2*longest || len(exponent) > 3 || !numberPattern.MatchString(text) {
		return "", false
	}
	p := positionOf(Position(text).number())
	return p, len(p) <= longest
}

// PositionAt is the position of a time.
func PositionAt(t batch.Time) Position {
	return positionOf(new(big.Rat).Add(big.NewRat(t.Seconds, 1), big.NewRat(int64(t.Nanos), 1e9)))
}

func positionOf(x *big.Rat) Position {
	digits, _ := x.FloatPrec()
	return Position(x.FloatString(digits))
}

func (p Position) number() *big.Rat {
	x, _ := new(big.Rat).SetString(string(p))
	return x
}

// Less puts no position before every other.
func (p Position) Less(q Position) bool {
	if p == "" || q == "" {
		return q != ""
	}
	return p.number().Cmp(q.number()) < 0
}

// Plus adds q.
func (p Position) Plus(q Position) Position {
	return positionOf(new(big.Rat).Add(p.number(), q.number()))
}

// Minus is the inverse of Plus.
func (p Position) Minus(q Position) Position {
	return positionOf(new(big.Rat).Sub(p.number(), q.number()))
}

// Time is the inverse of PositionAt.
func (p Position) Time() batch.Time {
	nanos := new(big.Rat).Mul(p.number(), big.NewRat(1e9, 1))
	seconds, rest := new(big.Int).DivMod(new(big.Int).Div(nanos.Num(), nanos.Denom()), big.NewInt(1e9), new(big.Int))
	return batch.Time{Seconds: seconds.Int64(), Nanos: int32(rest.Int64())}
}

// Clock spells a position as a date and a time, with as many fraction digits as it has.
func (p Position) Clock() string {
	return strings.TrimSuffix(string(batch.SpellTime(nil, p.Time())), ".0")
}

// A Range is the values from one position to another. No position leaves that end open.
type Range struct {
	From, To Position
	Above    bool // From itself is left out
	Nulls    bool // NULL is taken in, and so is a zero date, which is read as NULL
	None     bool // no other value is
}

// A Check is a column whose values tell newer rows from older.
type Check struct {
	Column
	x Syntax
	// shifts says that the session compares instants by a wall clock that may go back.
	shifts bool
}

// IsTime reports whether the column holds dates or times, rather than numbers.
func (c *Check) IsTime() bool {
	return c.Type.Class == typemap.Date || c.Type.Class == typemap.Timestamp || c.Type.Class == typemap.Instant
}

// Narrow returns a copy of r with only the rows whose check value is in a range.
func (c *Check) Narrow(r *Relation, within Range) *Relation {
	narrowed := *r
	narrowed.Selection.Where = And(c.x.embed(r.Selection.Where, ""), c.Condition(within))
	return &narrowed
}

// Condition is SQL for the rows in a range.
func (c *Check) Condition(r Range) string {
	name := c.x.Name(c.Name)
	nulls, tests := name+" IS NULL", []string{}
	if r.From != "" {
		tests = append(tests, c.compare(map[bool]string{true: ">", false: ">="}[r.Above], r.From))
	}
	if c.IsTime() && !c.x.PostgreSQL {
		nulls += " OR " + name + " < " + c.first()
		if r.From == "" {
			tests = append(tests, name+" >= "+c.first())
		}
	}
	if r.To != "" {
		tests = append(tests, c.compare("<=", r.To))
	} else if len(tests) == 0 {
		tests = append(tests, name+" IS NOT NULL")
	}
	switch values := strings.Join(tests, " AND "); {
	case r.None && r.Nulls:
		return nulls
	case r.None:
		return "1 = 0"
	case r.Nulls:
		return values + " OR " + nulls
	default:
		return values
	}
}

// first is the least time that is no zero date. MySQL takes every TIMESTAMP to be above an earlier one, zero too.
func (c *Check) first() string {
	if c.Type.Class == typemap.Instant {
		return "FROM_UNIXTIME(1)"
	}
	return "'0001-01-01'"
}

// longestShift is more than any zone's clocks go back.
const longestShift = " INTERVAL 3 HOUR"

// compare spells a test that is exact, and can use an index on the column.
func (c *Check) compare(operator string, p Position) string {
	name := c.x.Name(c.Name)
	if !c.IsTime() {
		return name + " " + operator + " " + string(p)
	}
	t := p.Time()
	if first := int64(batch.MinDay * batch.SecondsPerDay); t.Seconds < first {
		t = batch.Time{Seconds: first}
	}
	if !c.x.PostgreSQL && !c.x.MySQL {
		return c.compareText(operator, t)
	}
	if rest := t.Nanos % 1000; rest != 0 { // the server would round it
		t.Nanos, operator = t.Nanos-rest, strings.Replace(operator, ">=", ">", 1)
	}
	switch p = PositionAt(t); {
	case c.Type.Class != typemap.Instant:
		return fmt.Sprintf("%s %s TIMESTAMP '%s'", name, operator, p.Clock())
	case c.x.PostgreSQL:
		return fmt.Sprintf("%s %s TIMESTAMPTZ '%s+00'", name, operator, p.Clock())
	case p.Less("1") && operator[0] == '>':
		return name + " >= " + c.first()
	case p.Less("1"):
		return "1 = 0"
	}
	wall := fmt.Sprintf("COALESCE(FROM_UNIXTIME(%s), TIMESTAMP '9999-12-30 00:00:00')", p)
	if !c.shifts {
		return name + " " + operator + " " + wall
	}
	slack := map[byte]string{'>': " -", '<': " +"}[operator[0]] + longestShift
	return fmt.Sprintf("%[1]s %[2]s %[3]s AND UNIX_TIMESTAMP(%[1]s) %[2]s %[4]s", name, operator, wall+slack, p)
}

// compareText narrows SQLite's text to the day, and then compares it in one spelling.
func (c *Check) compareText(operator string, t batch.Time) string {
	clock := PositionAt(t).Clock()
	day := fmt.Sprintf(">= '%.10s'", clock)
	if operator[0] == '<' {
		day = fmt.Sprintf("< '%.10s~'", clock)
	}
	return fmt.Sprintf("%s %s AND %s %s '%s'", c.x.Name(c.Name), day, c.fullText(), operator, clock+fullClock[len(clock):])
}

const fullClock = "0000-00-00 00:00:00.000000000"

// fullText is SQL for a SQLite time, with a space in the middle and every digit.
func (c *Check) fullText() string {
	return fmt.Sprintf("replace(%[1]s, 'T', ' ') || substr('%[2]s', length(%[1]s) + 1)", c.x.Name(c.Name), fullClock)
}
