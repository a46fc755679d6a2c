package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxSettingsFile bounds an options, properties or password file.
const maxSettingsFile = 16 << 20

// expandOptionsFiles replaces each --options-file FILE with the file's words.
func expandOptionsFiles(words []string) ([]string, error) {
	var expanded []string
	for i := 0; i < len(words); i++ {
		name, file, attached := strings.Cut(words[i], "=")
		if !isOptionsFileFlag(name) {
			expanded = append(expanded, words[i])
			continue
		}
		if !attached {
			if i++; i == len(words) {
				return nil, errors.New("--options-file needs a value: --options-file FILE")
			}
			file = words[i]
		}
		text, err := readLocalText(file)
		if err != nil {
			return nil, fmt.Errorf("--options-file: %w", err)
		}
		fromFile, err := parseOptionsFile(text)
		if err != nil {
			return nil, fmt.Errorf("options file %s, %w", file, err)
		}
		expanded = append(expanded, fromFile...)
	}
	return expanded, nil
}

func isOptionsFileFlag(word string) bool { return word == "--options-file" || word == "-options-file" }

var lineEnd = regexp.MustCompile(`\r\n|\r|\n`)

// parseOptionsFile reads a word from each line. A final backslash joins a line to the next.
func parseOptionsFile(text string) ([]string, error) {
	var words []string
	var word strings.Builder
	continued := 0 // the number of the line that asked for more
	for i, line := range lineEnd.Split(text, -1) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		if isOptionsFileFlag(line) {
			return nil, fmt.Errorf("line %d: one options file cannot include another", i+1)
		}
		start, more := strings.CutSuffix(line, `\`)
		if word.WriteString(start); more {
			continued = i + 1
			continue
		}
		words = append(words, unquoteLine(word.String()))
		word.Reset()
		continued = 0
	}
	if continued > 0 {
		return nil, fmt.Errorf(`line %d: it ends in \, but no line follows; put a lone backslash in quotes`, continued)
	}
	return words, nil
}

func unquoteLine(line string) string {
	if inner, ok := unwrap(line, `"`); ok {
		return inner
	}
	inner, _ := unwrap(line, `'`)
	return inner
}

func readLocalText(name string) (string, error) {
	f, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer f.Close()
	content, err := io.ReadAll(io.LimitReader(f, maxSettingsFile+1))
	if err != nil {
		return "", err
	}
	if len(content) > maxSettingsFile {
		return "", fmt.Errorf("%s has more than %d bytes; is it the right file?", name, maxSettingsFile)
	}
	return decodeText(content)
}

// decodeText reads UTF-8, or whatever a byte order mark announces.
func decodeText(content []byte) (string, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	return string(text), err
}
