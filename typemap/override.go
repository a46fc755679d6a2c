package typemap

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"ladle/internal/batch"
)

// An Override gives a column a type of the user's choice.
type Override struct {
	Column string
	Type   batch.Type // the zero Type keeps the column's own
}

// ParseHiveOverrides reads the value of --map-column-hive: a=string,b=DECIMAL(10,2).
func ParseHiveOverrides(text string) ([]Override, error) {
	return parseOverrides(text, batch.ParseType)
}

// ParseJavaOverrides reads the value of --map-column-java: a=String,b=Long.
func ParseJavaOverrides(text string) ([]Override, error) { return parseOverrides(text, javaType) }

// javaKinds maps the classes that Sqoop takes. BigDecimal and Time name no digits
// and no Hive type, and the column's own type already holds what they would.
var javaKinds = map[string]batch.Kind{
	"String": batch.String, "Integer": batch.Int, "Long": batch.BigInt, "Float": batch.Float, "Double": batch.Double,
	"Boolean": batch.Boolean, "java.sql.Date": batch.Date, "java.sql.Timestamp": batch.Timestamp,
	"java.math.BigDecimal": 0, "java.sql.Time": 0,
}

func javaType(class string) (batch.Type, error) {
	kind, ok := javaKinds[strings.TrimPrefix(class, "java.lang.")]
	if !ok {
		return batch.Type{}, fmt.Errorf("%q is none of %s", class, strings.Join(slices.Sorted(maps.Keys(javaKinds)), ", "))
	}
	return batch.Type{Kind: kind}, nil
}

func parseOverrides(text string, parseType func(string) (batch.Type, error)) ([]Override, error) {
	var overrides []Override
	for _, item := range splitOutsideBrackets(text) {
		column, typeName, found := strings.Cut(item, "=")
		if !found {
			return nil, fmt.Errorf("%q is not COLUMN=TYPE", item)
		}
		o := Override{Column: unescape(column)}
		if slices.ContainsFunc(overrides, func(earlier Override) bool { return earlier.Column == o.Column }) {
			return nil, fmt.Errorf("column %q is named twice", o.Column)
		}
		var err error
		if o.Type, err = parseType(unescape(typeName)); err != nil {
			return nil, fmt.Errorf("column %q: %w", o.Column, err)
		}
		overrides = append(overrides, o)
	}
	return overrides, nil
}

// unescape undoes the URL encoding that Sqoop's guide asks for, and leaves a bare % alone.
func unescape(text string) string {
	if decoded, err := url.QueryUnescape(text); err == nil {
		text = decoded
	}
	return strings.TrimSpace(text)
}

func splitOutsideBrackets(text string) []string {
	depth := 0
	return strings.FieldsFunc(text, func(r rune) bool {
		switch r {
		case '(', '<':
			depth++
		case ')', '>':
			depth--
		}
		return r == ',' && depth == 0
	})
}

// Apply returns the overriding type of each column, and the zero Type for the
// rest. Letter case counts only between columns that differ in nothing else.
func Apply(overrides []Override, columns []string) []batch.Type {
	types := make([]batch.Type, len(columns))
	for _, o := range overrides {
		i := slices.Index(columns, o.Column)
		if i < 0 {
			i = slices.IndexFunc(columns, func(name string) bool { return strings.EqualFold(name, o.Column) })
		}
		if i >= 0 && o.Type.Kind != 0 {
			types[i] = o.Type
		}
	}
	return types
}
