package avro

import (
	"strings"

	"ladle/internal/batch"
	"ladle/internal/format"
)

// Literal returns the schema that files of these columns get under layout.
func Literal(schema batch.Schema, layout format.Layout) (string, error) {
	literal := strings.TrimSpace(strings.TrimPrefix(layout.Properties[literalProperty], "\uFEFF"))
	if literal == "" || literal == "none" { // Hive's word for no literal
		return derive(schema, layout)
	}
	return literal, nil
}
