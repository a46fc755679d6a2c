package cli

import (
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"ladle/internal/format"
)

var delimiterFlags = []string{
	"fields-terminated-by", "lines-terminated-by", "optionally-enclosed-by", "enclosed-by", "escaped-by", "mysql-delimiters",
}

func (c *command) delimiters() (format.Delimiters, error) {
	d := format.Delimiters{NullString: c.javaString("null-string"), NullNonString: c.javaString("null-non-string")}
	if c.has("mysql-delimiters") {
		d.Field, d.Line, d.Quote, d.Escape = ",", "\n", "'", `\`
		return d, nil
	}
	var errs []error
	for i, target := range []*string{&d.Field, &d.Line, &d.Quote, &d.Quote, &d.Escape} {
		if name := delimiterFlags[i]; c.has(name) {
			r, err := parseCharacter(c.get(name))
			if err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", dashed(name), err))
			}
			*target = string(r)
		}
	}
	d.QuoteAll = c.has("enclosed-by") && d.Quote != "\x00"
	return d, errors.Join(errs...)
}

var simpleEscapes = map[string]rune{`\b`: '\b', `\n`: '\n', `\r`: '\r', `\t`: '\t', `\"`: '"', `\'`: '\'', `\\`: '\\', `\`: '\\'}

// parseCharacter reads a delimiter: itself, \t, \001 or \0x01.
func parseCharacter(text string) (rune, error) {
	if r, ok := simpleEscapes[text]; ok {
		return r, nil
	}
	if number, ok := strings.CutPrefix(text, `\0`); ok {
		if code, err := strconv.ParseUint("0"+number, 0, 16); err == nil && utf8.ValidRune(rune(code)) {
			return rune(code), nil
		}
	}
	r, size := utf8.DecodeRuneInString(text)
	if r == '\\' || r == utf8.RuneError {
		return 0, fmt.Errorf(`%s is no character; write it as \t, as octal \001, or as hex \0x01`, text)
	}
	if size < len(text) {
		slog.Warn(fmt.Sprintf("A delimiter is one character; as in Sqoop, %q stands for %q.", text, r))
	}
	return r, nil
}

var javaEscape = regexp.MustCompile(`\\(u[0-9a-fA-F]{4}|[0-3][0-7]{2}|[0-7]{1,2}|[btnr"'\\])`)

// javaString unescapes a flag's value once, as Sqoop's generated code did, so \\N
// means \N. An escape that Java would refuse stands for itself, so \N does too.
func (c *command) javaString(name string) *string {
	if !c.has(name) {
		return nil
	}
	return new(javaEscape.ReplaceAllStringFunc(c.get(name), func(escape string) string {
		if r, ok := simpleEscapes[escape]; ok {
			return string(r)
		}
		digits, base := escape[1:], 8
		if escape[1] == 'u' {
			digits, base = escape[2:], 16
		}
		code, _ := strconv.ParseUint(digits, base, 16)
		return string(rune(code))
	}))
}
