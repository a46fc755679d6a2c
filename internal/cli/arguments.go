package cli

import (
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"ladle/internal/suggest"
)

// arguments is a tool's command line, with flags under their main names.
type arguments struct {
	values    map[string]string
	operand   string
	defines   map[string]string // -D
	confFiles []string
}

func (a *arguments) has(name string) bool { _, ok := a.values[name]; return ok }

func (a *arguments) get(name string) string { return a.values[name] }

// list splits a value at its commas.
func (a *arguments) list(name string) (items []string) {
	for item := range strings.SplitSeq(a.get(name), ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// number reads a whole number, or gives fallback if the flag is absent.
func (a *arguments) number(name string, fallback int64) (int64, error) {
	if !a.has(name) {
		return fallback, nil
	}
	n, err := strconv.ParseInt(strings.TrimSpace(a.get(name)), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%s takes a whole number, not %q", dashed(name), a.get(name))
	}
	return n, nil
}

// given returns the first of the flags that is there, with its dashes, or "".
func (a *arguments) given(names ...string) string {
	for _, name := range names {
		if a.has(name) {
			return dashed(name)
		}
	}
	return ""
}

// exclusive refuses any two of the flags together.
func (a *arguments) exclusive(names ...string) error {
	for i, name := range names {
		if other := a.given(names[i+1:]...); a.has(name) && other != "" {
			return fmt.Errorf("%s and %s cannot be used together; keep one", dashed(name), other)
		}
	}
	return nil
}

// parseArguments reads words as Sqoop does: any number of dashes, --flag=value, -m4 and -Dkey=value.
func parseArguments(t *tool, words []string) (arguments, error) {
	a := arguments{values: map[string]string{}, defines: map[string]string{}}
	var previous flag
	for len(words) > 0 {
		word := words[0]
		words = words[1:]
		if word == "--" || strings.TrimSpace(word) == "" {
			continue
		}
		f, value, attached := t.match(word)
		switch {
		case f.name == "" && t.operand != "" && a.operand == "" && !strings.HasPrefix(word, "-") && pastedMark(word) == nil:
			a.operand = word
			continue
		case f.name == "":
			return a, unknownWord(t, word, previous)
		case f.treatment == refused:
			return a, fmt.Errorf("%s is not supported. %s", dashed(f.name), f.help)
		case f.value == "" && attached:
			return a, fmt.Errorf("%s takes no value", dashed(f.name))
		case f.value != "" && !attached:
			if len(words) == 0 || t.spellsFlag(words[0]) {
				return a, fmt.Errorf("%s needs a value: %[1]s %s", dashed(f.name), f.value)
			}
			value, words = words[0], words[1:]
		}
		if err := a.set(f, value); err != nil {
			return a, err
		}
		previous = f
	}
	if a.operand == "" && t.operand != "" && t.operand[0] != '[' && !a.has("help") {
		return a, fmt.Errorf("%s needs a %s, as in: ladle %[1]s %[3]s", t.name, t.operand, t.examples[0])
	}
	return a, nil
}

var attachedValue = regexp.MustCompile(`(?s)^-(m)(\d+)$|^-(D)(.+)$`)

// match finds the flag that word names, and any value attached to it.
func (t *tool) match(word string) (f flag, value string, attached bool) {
	if !strings.HasPrefix(word, "-") {
		return flag{}, "", false
	}
	name, value, attached := strings.Cut(strings.TrimLeft(word, "-"), "=")
	if m := attachedValue.FindStringSubmatch(word); m != nil {
		name, value, attached = m[1]+m[3], m[2]+m[4], true
	}
	f, _ = t.flag(name)
	return f, value, attached
}

func (t *tool) spellsFlag(word string) bool {
	f, _, attached := t.match(word)
	return f.name != "" && (!attached || strings.HasPrefix(word, "--"))
}

// mayBeEmpty lists the flags for which an empty value means something. For the
// rest it is most likely an unset shell variable, and a default would be a guess.
var mayBeEmpty = regexp.MustCompile(`^(password|username|where|(input-)?null-(non-)?string|hive-delims-replacement|exclude-tables|map-column-.*)$`)

func (a *arguments) set(f flag, value string) error {
	if inner, ok := unwrap(value, `"`); ok && !strings.Contains(inner, `"`) {
		value = inner
	}
	if f.value != "" && f.treatment == honoured {
		if value == "" && !mayBeEmpty.MatchString(f.name) {
			return fmt.Errorf("%s is empty; give it a %s", dashed(f.name), f.value)
		}
		if err := pastedMark(value); err != nil && f.name != "password" && utf8.RuneCountInString(value) > 1 {
			return fmt.Errorf("the value of %s %w", dashed(f.name), err)
		}
	}
	switch earlier, repeated := a.values[f.name]; {
	case f.name == "D":
		key, setting, found := strings.Cut(value, "=")
		if !found {
			return errors.New("-D takes KEY=VALUE")
		}
		a.defines[key] = setting
	case f.name == "conf":
		a.confFiles = append(a.confFiles, value)
	case !repeated:
		a.values[f.name] = value
	case earlier != value:
		slog.Warn(dashed(f.name) + " is given twice; as in Sqoop, the first value counts.")
	}
	return nil
}

func unwrap(text, quote string) (string, bool) {
	if len(text) >= 2 && strings.HasPrefix(text, quote) && strings.HasSuffix(text, quote) {
		return text[1 : len(text)-1], true
	}
	return text, false
}

// pastedMark objects to a word that begins with what a web page or word processor makes of -, ' or a space.
func pastedMark(word string) error {
	switch first, _ := utf8.DecodeRuneInString(strings.TrimLeft(word, "-")); {
	case first < utf8.RuneSelf:
	case unicode.Is(unicode.Pd, first) || first == '−':
		return fmt.Errorf("begins with %q, a dash pasted from a web page or document; type -- instead", first)
	case unicode.In(first, unicode.Pi, unicode.Pf) || first == '„':
		return fmt.Errorf("begins with %q, a curly quote pasted from a web page or document; type a plain quote instead", first)
	case unicode.IsSpace(first):
		return fmt.Errorf("begins with %+q, a special space pasted from a web page or document; type a plain space instead", first)
	}
	return nil
}

// unknownWord never repeats what may be part of a password or of a URL with one.
func unknownWord(t *tool, word string, previous flag) error {
	name, _, _ := strings.Cut(word, "=")
	name, _, _ = strings.Cut(name, ":")
	name, _, _ = strings.Cut(strings.TrimSpace(name), " ")
	bare := strings.TrimLeft(name, "-")
	if err := pastedMark(word); err != nil {
		return fmt.Errorf("%q %w", name, err)
	}
	var known []string
	for _, f := range t.flags() {
		known = append(known, dashed(f.name))
	}
	var hint string
	if strings.HasPrefix(word, "--") || strings.HasPrefix(word, "-") && previous.name != "password" {
		hint = suggest.Hint("--"+bare, known)
	}
	switch {
	case hint == "" && (previous.name == "password" || previous.name == "P"):
		return fmt.Errorf("unexpected word after %s; quote a password that holds spaces, and note that -P takes no value", dashed(previous.name))
	case strings.HasPrefix(strings.ToLower(name), "-p") && suggest.Hint(bare, []string{"password", "password-file"}) == "":
		return errors.New("there is no -p; -P asks for the password, and takes no value")
	case strings.HasPrefix(word, "-") && strings.Contains(word, " "):
		return fmt.Errorf("%s and its value came as one word; separate them (in an options file, put each on its own line)", name)
	case strings.HasPrefix(word, "-"):
		return fmt.Errorf("%s has no flag %s%s; see: ladle help %[1]s", t.name, name, hint)
	}
	return fmt.Errorf("unexpected word %q; a flag begins with dashes, and a value that holds spaces needs quotes", name)
}
