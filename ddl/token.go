package ddl

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

type tokenKind int

const (
	end     tokenKind = iota
	word              // a keyword, name or number
	quoted            // a name in backticks
	literal           // a string
	symbol            // any other character
	broken            // a string, name or comment that never closes
)

type token struct {
	kind   tokenKind
	source string // as it was typed
	value  string // a word or name in lower case; a string unescaped
}

// A scanner cuts tokens off the front of a text.
type scanner struct{ rest string }

func (s *scanner) next() token {
	s.skipBlanks()
	first, size := utf8.DecodeRuneInString(s.rest)
	switch {
	case s.rest == "":
		return token{kind: end}
	case strings.HasPrefix(s.rest, "/*"):
		return s.cut(broken, len(s.rest))
	case first == '\'' || first == '"':
		return s.enclosed(literal)
	case first == '`':
		return s.enclosed(quoted)
	case isWordCharacter(first):
		return s.cut(word, len(s.rest)-len(strings.TrimLeftFunc(s.rest, isWordCharacter)))
	}
	return s.cut(symbol, size)
}

func (s *scanner) skipBlanks() {
	for {
		s.rest = strings.TrimLeftFunc(s.rest, func(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' })
		switch {
		case strings.HasPrefix(s.rest, "--"):
			s.rest = strings.TrimLeftFunc(s.rest, func(r rune) bool { return r != '\n' && r != '\r' })
		case strings.HasPrefix(s.rest, "/*") && strings.Contains(s.rest[2:], "*/"):
			_, s.rest, _ = strings.Cut(s.rest[2:], "*/")
		default:
			return
		}
	}
}

func (s *scanner) cut(kind tokenKind, size int) token {
	t := token{kind: kind, source: s.rest[:size]}
	s.rest = s.rest[size:]
	switch kind {
	case literal:
		t.value = unescape(t.source[1 : size-1])
	case quoted:
		t.value = strings.ToLower(strings.ReplaceAll(t.source[1:size-1], "``", "`"))
	default:
		t.value = strings.ToLower(t.source)
	}
	return t
}

// enclosed cuts a token that ends with the character that it starts with.
func (s *scanner) enclosed(kind tokenKind) token {
	for i := 1; i < len(s.rest); i++ {
		switch {
		case kind == literal && s.rest[i] == '\\', kind == quoted && strings.HasPrefix(s.rest[i:], "``"):
			i++
		case s.rest[i] == s.rest[0]:
			return s.cut(kind, i+1)
		}
	}
	return s.cut(broken, len(s.rest))
}

var (
	// Unicode escapes are taken in runs, since two may make one character.
	escapePattern = regexp.MustCompile(`(?s)(?:\\u[0-9a-fA-F]{4})+|\\[01][0-7]{2}|\\.`)
	namedEscapes  = map[string]string{`\0`: "\x00", `\b`: "\b", `\n`: "\n", `\r`: "\r", `\t`: "\t", `\Z`: "\x1a", `\%`: `\%`, `\_`: `\_`}
)

// unescape reads the inside of a string as Hive does.
func unescape(text string) string {
	return escapePattern.ReplaceAllStringFunc(text, func(escape string) string {
		if named, ok := namedEscapes[escape]; ok {
			return named
		}
		if utf8.RuneCountInString(escape) == 2 {
			return escape[1:]
		}
		base, separator := 8, `\`
		if escape[1] == 'u' {
			base, separator = 16, `\u`
		}
		var units []uint16
		for _, digits := range strings.Split(escape, separator)[1:] {
			unit, _ := strconv.ParseUint(digits, base, 16) // the pattern let only digits through
			units = append(units, uint16(unit))
		}
		return string(utf16.Decode(units))
	})
}

var stringEscaper = func() *strings.Replacer {
	// Both engines substitute ${name}, even inside a string.
	pairs := []string{`\`, `\\`, `'`, `\'`, "\n", `\n`, "\r", `\r`, "\t", `\t`, "${", `\044{`}
	for control := range ' ' {
		pairs = append(pairs, string(control), fmt.Sprintf(`\%03o`, control))
	}
	return strings.NewReplacer(pairs...)
}()

// quoteString writes a string that Hive and Spark both read back unchanged.
func quoteString(text string) string { return "'" + stringEscaper.Replace(text) + "'" }

func quoteName(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }
