// Package jsonvalue reads JSON into vectors.
package jsonvalue

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"strconv"
	"strings"
	"unicode/utf8"

	"ladle/internal/batch"
)

// A Leaf adds a primitive value to v. Its text is a string's content, or else the JSON as written.
type Leaf func(v *batch.Vector, text []byte, quoted bool) error

// A Parser holds the rules on which the readers of JSON differ.
type Parser struct {
	Leaf Leaf
	// Member returns the index of the struct member that a key names, or -1 to pass over the key.
	Member func(members batch.Schema, key []byte) (int, error)
}

// Check makes sure that text is one JSON value, and trims it. Nothing else in
// this package may be given text that has not passed.
func Check(text []byte) ([]byte, error) {
	if !utf8.Valid(text) {
		return nil, errors.New("the JSON is not UTF-8")
	}
	if !json.Valid(text) {
		return nil, fmt.Errorf("malformed JSON: %w", json.Unmarshal(text, new(json.RawMessage)))
	}
	return bytes.TrimSpace(text), nil
}

// Index finds the member that a key names without regard to case, or returns -1.
func Index(members batch.Schema, key []byte) int {
	for i := range members {
		if name := members[i].Name; len(name) == len(key) && (name == string(key) || strings.EqualFold(name, string(key))) {
			return i
		}
	}
	return -1
}

// Append adds a value to v. Empty text stands for a missing value, which is NULL.
func (p Parser) Append(v *batch.Vector, text []byte) error {
	switch kind := v.Type.Kind; {
	case len(text) == 0 || text[0] == 'n':
		v.AppendNull()
		return nil
	case !kind.IsNested():
		return p.Leaf(v, content(text), text[0] == '"')
	case kind == batch.Array && text[0] == '[':
		return p.appendArray(v, text)
	case kind == batch.Map && text[0] == '{':
		return p.appendMap(v, text)
	case kind == batch.Struct && text[0] == '{':
		return p.appendStruct(v, text)
	case kind == batch.Union && text[0] == '{':
		return p.appendUnion(v, text)
	}
	return Mismatch(v, text)
}

// Mismatch is the error for text that is no value of v's type.
func Mismatch(v *batch.Vector, text []byte) error {
	return fmt.Errorf("%.60q is not a value of type %s", text, v.Type)
}

// AppendBase64 adds the binary value that text spells, padded or not, and reports whether it does.
func AppendBase64(v *batch.Vector, text []byte) bool {
	decoding := base64.RawStdEncoding
	if bytes.HasSuffix(text, []byte{'='}) {
		decoding = base64.StdEncoding
	}
	data, err := decoding.AppendDecode(v.Data, text)
	if err == nil {
		v.Data = data
		v.EndBytes()
	}
	return err == nil
}

// Members sets values[i] to the JSON of member i in an object, or to nil. Of a repeated key the last counts.
func (p Parser) Members(values [][]byte, members batch.Schema, object []byte) error {
	clear(values)
	i := -1
	for key, value := range items(object) {
		// Keys mostly come in the members' order, which saves the search.
		if i++; i >= len(members) || members[i].Name != string(key) {
			var err error
			if i, err = p.Member(members, key); err != nil {
				return err
			}
		}
		if i >= 0 {
			values[i] = value
		}
	}
	return nil
}

func (p Parser) appendArray(v *batch.Vector, text []byte) error {
	for _, value := range items(text) {
		if err := p.Append(v.Children[0], value); err != nil {
			return err
		}
	}
	v.EndList()
	return nil
}

func (p Parser) appendMap(v *batch.Vector, text []byte) error {
	last := map[string][]byte{}
	for key, value := range items(text) {
		last[string(key)] = value
	}
	for key := range items(text) {
		value, pending := last[string(key)]
		if !pending {
			continue
		}
		delete(last, string(key))
		if err := p.Leaf(v.Children[0], key, true); err != nil {
			return err
		}
		if v.Children[0].HasNulls() {
			return Mismatch(v.Children[0], key)
		}
		if err := p.Append(v.Children[1], value); err != nil {
			return err
		}
	}
	v.EndList()
	return nil
}

func (p Parser) appendStruct(v *batch.Vector, text []byte) error {
	values := make([][]byte, len(v.Children))
	if err := p.Members(values, v.Type.Fields, text); err != nil {
		return err
	}
	return p.appendEach(v.Children, values)
}

func (p Parser) appendUnion(v *batch.Vector, text []byte) error {
	values, tag := make([][]byte, len(v.Children)), -1
	for key, value := range items(text) {
		n, err := strconv.Atoi(string(key))
		if err != nil || n < 0 || n >= len(values) || tag >= 0 {
			return Mismatch(v, text)
		}
		tag, values[n] = n, value
	}
	if tag < 0 {
		return Mismatch(v, text)
	}
	v.Ints = append(v.Ints, int64(tag))
	return p.appendEach(v.Children, values)
}

func (p Parser) appendEach(vectors []*batch.Vector, values [][]byte) error {
	for i, v := range vectors {
		if err := p.Append(v, values[i]); err != nil {
			return err
		}
	}
	return nil
}

// items yields the keys and values of an object, or the values of an array.
func items(text []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		for rest := skipPunctuation(text[1 : len(text)-1]); len(rest) > 0; {
			var key, value []byte
			if value, rest = cutValue(rest); text[0] == '{' {
				key = content(value)
				value, rest = cutValue(rest)
			}
			if !yield(key, value) {
				return
			}
		}
	}
}

func isPunctuation(c byte) bool { return c <= ' ' || c == ',' || c == ':' }

func skipPunctuation(text []byte) []byte {
	for len(text) > 0 && isPunctuation(text[0]) {
		text = text[1:]
	}
	return text
}

func cutValue(text []byte) (value, rest []byte) {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			for i++; text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case c == '[' || c == '{':
			depth++
		case c == ']' || c == '}':
			depth--
		case depth == 0 && isPunctuation(c):
			return text[:i], skipPunctuation(text[i:])
		}
	}
	return text, nil
}

func content(value []byte) []byte {
	switch {
	case value[0] != '"':
		return value
	case bytes.IndexByte(value, '\\') < 0:
		return value[1 : len(value)-1]
	}
	var s string
	_ = json.Unmarshal(value, &s) // Check has passed it
	return []byte(s)
}
