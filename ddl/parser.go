package ddl

import (
	"fmt"
	"slices"
	"strings"

	"ladle/internal/suggest"
)

// A parser reads tokens one ahead. Its first error stays, and ends the input.
type parser struct {
	scanner
	token    token
	previous string // the last token that was taken, as typed
	err      error
}

func (p *parser) advance() (value string) {
	value, p.previous = p.token.value, p.token.source
	p.token = p.next()
	return value
}

func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf(format, args...)
	}
	p.rest, p.token = "", token{kind: end}
}

// unexpected fails at the current token. The keywords are those that it may be a slip for.
func (p *parser) unexpected(expected string, keywords ...string) {
	if p.previous != "" {
		expected += fmt.Sprintf(" after %.40q", p.previous)
	}
	switch found := p.token.source; {
	case p.token.kind == end:
		p.fail("expected %s, but the text ends", expected)
	case p.token.kind == broken:
		p.fail("the quote or comment that starts at %.40q is never closed", found)
	case p.token.kind == symbol && strings.ContainsAny(found, "‘’“”"):
		p.fail("%s is a typographic quote, as from a web page: type ' in its place", found)
	case p.token.kind == literal:
		p.fail("expected %s, but found the quoted string %.40q", expected, p.token.value)
	default:
		p.fail("expected %s, but found %.40q%s", expected, found, suggest.Hint(p.token.value, keywords))
	}
}

// at reports whether the current token is one of these keywords or symbols.
func (p *parser) at(keywords ...string) bool {
	return (p.token.kind == word || p.token.kind == symbol) && slices.Contains(keywords, p.token.value)
}

func (p *parser) take(keyword string) bool {
	found := p.at(keyword)
	if found {
		p.advance()
	}
	return found
}

// oneOf takes any of the keywords, and returns which.
func (p *parser) oneOf(keywords ...string) string {
	if !p.at(keywords...) {
		p.unexpected(strings.ReplaceAll(strings.ToUpper(strings.Join(keywords, " ")), " ", " or "), keywords...)
	}
	return p.advance()
}

// expect takes each of the keywords in turn.
func (p *parser) expect(keywords ...string) {
	for _, keyword := range keywords {
		p.oneOf(keyword)
	}
}

// text takes a string.
func (p *parser) text() string {
	if p.token.kind != literal {
		p.unexpected("a string in quotes")
	}
	return p.advance()
}

// filledText takes a string that may not be empty.
func (p *parser) filledText() string {
	if p.token.kind == literal && p.token.value == "" {
		p.fail("the string after %.40q is empty", p.previous)
	}
	return p.text()
}

func (p *parser) columnName() string {
	if p.token.kind != word && p.token.kind != quoted || p.token.value == "" {
		p.unexpected("a column name")
	}
	return p.advance()
}

// list takes one or more items, in brackets and separated by commas.
func (p *parser) list(item func()) {
	p.expect("(")
	item()
	for p.oneOf(",", ")") == "," {
		item()
	}
}

func (p *parser) properties(into map[string]string) {
	p.list(func() {
		key := p.filledText()
		p.expect("=")
		into[key] = p.text()
	})
}
