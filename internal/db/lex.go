package db

import (
	"errors"
	"regexp"
	"strings"
)

// Syntax says how a database spells quotes and comments.
type Syntax struct {
	NameQuote        string
	BackslashEscapes bool // in every string
	Brackets         bool // [name]
	// PostgreSQL has E'\n' and $tag$ strings, and comments that nest.
	PostgreSQL bool
	// MySQL has # comments, runs what is in /*! */, and needs a space after --.
	MySQL bool
	// FlattensInstants says that a subquery hands its instants on as wall clocks.
	FlattensInstants bool
}

type tokenKind uint8

const (
	comment tokenKind = iota // or white space
	symbol
	word
	quotedName
	literal
	conditions
)

type token struct {
	kind       tokenKind
	text       string
	start, end int
}

func (t token) is(text string) bool { return strings.EqualFold(t.text, text) }

// name returns the identifier that t spells, or "".
func (t token) name() string {
	if t.kind == quotedName {
		closer := t.text[len(t.text)-1:]
		return strings.ReplaceAll(t.text[1:len(t.text)-1], closer+closer, closer)
	}
	if t.kind == word {
		return t.text
	}
	return ""
}

// tokens splits sql, and leaves out comments and white space.
func (x Syntax) tokens(sql string) ([]token, error) {
	var tokens []token
	for at := 0; at < len(sql); {
		kind, n := x.next(sql[at:])
		if n < 0 {
			return nil, errors.New("a quote or a comment is never closed")
		}
		if kind != comment {
			tokens = append(tokens, token{kind, sql[at : at+n], at, at + n})
		}
		at += n
	}
	return tokens, nil
}

var (
	conditionsPattern = regexp.MustCompile(`^\\?\$CONDITIONS\b`)
	dollarPattern     = regexp.MustCompile(`^\$([\pL_][\pL\d_]*)?\$`)
)

// next measures the token at the start of s. Its length is negative if it never ends.
func (x Syntax) next(s string) (tokenKind, int) {
	if n := x.commentLength(s); n != 0 {
		return comment, n
	}
	switch c := s[0]; {
	case c == '\'':
		return literal, quotedLength(s, c, x.BackslashEscapes)
	case c == '"':
		return quotedName, quotedLength(s, c, x.BackslashEscapes)
	case c == '`' && !x.PostgreSQL:
		return quotedName, quotedLength(s, c, false)
	case c == '[' && x.Brackets:
		return quotedName, lengthThrough(s, 1, "]")
	case x.PostgreSQL && (strings.HasPrefix(s, "E'") || strings.HasPrefix(s, "e'")):
		if n := quotedLength(s[1:], '\'', true); n > 0 {
			return literal, n + 1
		}
		return literal, -1
	case (c == '$' || c == '\\') && conditionsPattern.MatchString(s):
		return conditions, len(conditionsPattern.FindString(s))
	case c == '$' && x.PostgreSQL && dollarPattern.MatchString(s):
		tag := dollarPattern.FindString(s)
		return literal, lengthThrough(s, len(tag), tag)
	case isWordByte(c):
		n := 1
		for n < len(s) && isWordByte(s[n]) {
			n++
		}
		if strings.Trim(s[:n], "0123456789") == "" {
			return literal, n
		}
		return word, n
	}
	return symbol, 1
}

func (x Syntax) commentLength(s string) int {
	switch {
	case s[0] <= ' ':
		return 1
	case x.MySQL && s[0] == '#', strings.HasPrefix(s, "--") && (!x.MySQL || len(s) == 2 || s[2] <= ' '):
		if end := strings.IndexByte(s, '\n'); end >= 0 {
			return end
		}
		return len(s)
	case !strings.HasPrefix(s, "/*"), x.MySQL && (strings.HasPrefix(s, "/*!") || strings.HasPrefix(s, "/*M!")):
		return 0
	case !x.PostgreSQL:
		return lengthThrough(s, 2, "*/")
	}
	for i, depth := 0, 0; i+1 < len(s); i++ {
		switch s[i : i+2] {
		case "/*":
			i, depth = i+1, depth+1
		case "*/":
			if i, depth = i+1, depth-1; depth == 0 {
				return i + 1
			}
		}
	}
	return -1
}

func isWordByte(c byte) bool {
	return (c|0x20)-'a' < 26 || c-'0' < 10 || c == '_' || c == '$' || c >= 0x80
}

func lengthThrough(s string, from int, closer string) int {
	if i := strings.Index(s[from:], closer); i >= 0 {
		return from + i + len(closer)
	}
	return -1
}

func quotedLength(s string, quote byte, backslashEscapes bool) int {
	for i := 1; i < len(s); i++ {
		switch {
		case s[i] == '\\' && backslashEscapes, s[i] == quote && i+1 < len(s) && s[i+1] == quote:
			i++
		case s[i] == quote:
			return i + 1
		}
	}
	return -1
}
