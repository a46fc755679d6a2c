package hcat

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"ladle/ddl"
	"ladle/internal/batch"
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

// steerClearOfFastReader keeps Hive 3 and 4 from reading a new escaped table with
// their vectorised reader, which garbles binary and nested values. The property
// has no other effect while the files have just the table's columns.
func steerClearOfFastReader(s *metastore.Storage, columns batch.Schema) {
	garbled := func(c batch.Field) bool { return c.Type.Kind == batch.Binary || c.Type.Kind.IsNested() }
	if s.SerDeParameters["escape.delim"] != "" && slices.ContainsFunc(columns, garbled) {
		s.SerDeParameters = maps.Clone(s.SerDeParameters)
		s.SerDeParameters["serialization.last.column.takes.rest"] = "true"
	}
}

// separator spells a byte for the SerDe, which takes a digit as a byte's code.
func separator(c string) string {
	if c[0] == 0 || unicode.IsDigit(rune(c[0])) {
		return strconv.Itoa(int(c[0]))
	}
	return c
}
