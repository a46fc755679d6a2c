package ingest

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"ladle/internal/batch"
	"ladle/internal/commit"
	"ladle/internal/dataset"
	"ladle/typemap"
)

// leadingColumns is how many columns stand for the key of a row that has none.
const leadingColumns = 3

// explain adds the column, the row's key and the way out to an error about a value
// that is on its way to the destination. The row is one of b, as read or as converted.
func (p *Plan) explain(err error, schema batch.Schema, b *batch.Batch) error {
	bad, ok := errors.AsType[*batch.ValueError](err)
	if !ok || b == nil {
		return fmt.Errorf("writing to %s: %w", p.Destination.Name(), err)
	}
	column := p.Destination.Columns()[bad.Column].Name
	if source := p.Sources[bad.Column]; source >= 0 {
		column = p.Read[source].Name
	}
	var wayOut string
	if unfit, ok := errors.AsType[*typemap.UnfitError](err); ok {
		wayOut = "; " + p.wayOut(column, unfit)
	}
	return fmt.Errorf("%s, column %q, row %s: %w%s", p.Source(), column, p.rowKey(schema, b, bad.Row), bad, wayOut)
}

func (p *Plan) wayOut(column string, unfit *typemap.UnfitError) string {
	const mend = "correct the value, leave the row out with --where, or "
	switch d := p.Destination; {
	case unfit.Type.Kind == batch.String:
		return mend + "cast the column to a binary type in a --query, as it is not UTF-8"
	case d.Table == "" && d.Mode == commit.Append:
		return mend + "import into a new directory with --map-column-java " + column + "=String"
	case d.Table == "":
		return mend + "keep it as text with --map-column-java " + column + "=String"
	case d.DDL == "":
		return mend + "change the column's type in table " + d.Table
	}
	return mend + "keep it as text with --map-column-hive " + column + "=string"
}

// rowKey spells a row's key, or its first columns if the key was not read.
func (p *Plan) rowKey(schema batch.Schema, b *batch.Batch, row int) string {
	key := p.Relation.Key
	if len(key) == 0 || slices.ContainsFunc(key, func(name string) bool { return dataset.Find(schema, name) < 0 }) {
		key = schema.Names()[:min(leadingColumns, len(schema))]
	}
	parts := make([]string, len(key))
	for i, name := range key {
		v := b.Columns[dataset.Find(schema, name)]
		value, misfit := typemap.MisfitAt(v, row)
		if !misfit {
			value = string(v.SpellJSON(nil, row))
		}
		parts[i] = fmt.Sprintf("%s=%.100s", name, value)
	}
	return strings.Join(parts, " ")
}
