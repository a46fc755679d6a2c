package hcat

import (
	"cmp"
	"errors"
	"strconv"
	"strings"
	"unicode"

	"ladle/ddl"
	"ladle/internal/format"
	"ladle/metastore"
)

// EscapedText declares a text or SequenceFile table in which any string survives.
// Hive knows no quotes and has its own NULL, so only d's field and escape count.
func EscapedText(name format.Name, d format.Delimiters) (metastore.Storage, error) {
	field, escape := cmp.Or(d.Field, "\x01"), cmp.Or(strings.Trim(d.Escape, "\x00"), `\`)
	switch {
	case d.Line != "" && d.Line != "\n":
		return metastore.Storage{}, errors.New(`Hive ends rows only with \n; leave out --lines-terminated-by`) //nolint:staticcheck // a name
	case len(field) > 1 || len(escape) > 1:
		return metastore.Storage{}, errors.New("a Hive table takes only ASCII characters as --fields-terminated-by and --escaped-by")
	}
	storage := ddl.StoredAs(name)
	storage.SerDeParameters = map[string]string{
		"field.delim": separator(field), "serialization.format": separator(field), "line.delim": "\n",
		"escape.delim": separator(escape), "serialization.escape.crlf": "true",
	}
	return storage, nil
}

// separator spells a byte for the SerDe, which takes a digit as a byte's code.
func separator(c string) string {
	if c[0] == 0 || unicode.IsDigit(rune(c[0])) {
		return strconv.Itoa(int(c[0]))
	}
	return c
}
