package ingest

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ladle/internal/batch"
	"ladle/internal/dataset"
	"ladle/internal/db"
	"ladle/internal/format"
	"ladle/internal/suggest"
	"ladle/typemap"
)

// matchColumns finds each source column among those that the target has.
func (p *planner) matchColumns() error {
	var missing []string
	for _, c := range p.relation.Columns {
		place := p.held.Schema.Index(c.Name)
		if place < 0 {
			place = p.held.Schema.Index(format.SqoopName(c.Name))
		}
		if twin := slices.Index(p.places, place); p.fixed && place >= 0 && twin >= 0 {
			return fmt.Errorf("columns %q and %q both match the Hive column %q; leave one out with --columns",
				p.relation.Columns[twin].Name, c.Name, p.held.Schema[place].Name)
		}
		if place < 0 && p.fixed && !p.options.Evolve {
			missing = append(missing, fmt.Sprintf("%q%s", c.Name, suggest.Hint(c.Name, p.held.Schema.Names())))
		}
		p.places = append(p.places, place)
	}
	if missing == nil {
		return nil
	}
	var unfilled []string
	for place, c := range p.held.Schema {
		if !slices.Contains(p.places, place) {
			unfilled = append(unfilled, strconv.Quote(c.Name))
		}
	}
	var difference string
	if unfilled != nil {
		difference = ", and the source has none for its " + strings.Join(unfilled, ", ")
	}
	return fmt.Errorf("the Hive table has no column for %s of %s%s; add what it lacks with --evolve-schema, or leave that out with --columns",
		strings.Join(missing, ", "), sourceName(p.relation), difference)
}

// chooseTypes prefers a table's own type, then the user's, then that of a directory's files.
func (p *planner) chooseTypes() {
	p.types = typemap.Apply(p.options.Overrides, columnNames(p.relation))
	for i, c := range p.relation.Columns {
		switch overridden := p.types[i].Kind != 0; {
		case p.places[i] >= 0 && (p.fixed || !overridden):
			p.types[i] = p.held.Schema[p.places[i]].Type
		case !overridden && c.Type.Class == typemap.Decimal && c.Type.Unbounded() && p.rereadsText():
			p.types[i] = c.Type.Exact() // a scale that suits tonight's values may not read last night's
		case !overridden && !c.Type.Unbounded():
			p.types[i] = c.Type.Stored(p.millisOnly())
		}
	}
}

// rereadsText reports whether later runs will read files that carry no types.
func (p *planner) rereadsText() bool {
	layout := p.held.Layout
	return (p.options.Increment != nil || len(p.options.MergeKey) > 0) &&
		layout.SerDe == "" && (layout.Format == format.Text || layout.Format == format.SequenceFile)
}

// millisOnly reports whether the target is a Hive Avro table, whose timestamps stop at milliseconds.
func (p *planner) millisOnly() bool {
	return p.held.Layout.Format == format.Avro && p.held.Layout.SerDe != ""
}

// typeByValues types a decimal that declares no precision.
func (p *planner) typeByValues(ctx context.Context, snapshot db.Snapshot, column int) (batch.Type, error) {
	whole, fraction, finite, err := snapshot.Digits(ctx, p.relation, column)
	sqlType := p.relation.Columns[column].Type
	if finite {
		sqlType = sqlType.Bounded(whole, fraction)
	}
	return sqlType.Stored(false), err
}

// shape lists the columns for the target, and for each its place in the source or -1.
func (p *planner) shape() (s dataset.Shape, sources []int) {
	add := func(column batch.Field, source int) {
		s.Columns, s.Comments, sources = append(s.Columns, column), append(s.Comments, ""), append(sources, source)
		if source >= 0 {
			s.Comments[len(s.Comments)-1] = p.relation.Columns[source].Comment
		}
	}
	for place := 0; p.fixed && place < len(p.held.Schema); place++ {
		add(p.held.Schema[place], slices.Index(p.places, place))
	}
	for i, c := range p.relation.Columns {
		if !p.fixed || p.places[i] < 0 {
			add(batch.Field{Name: c.Name, Type: p.types[i]}, i)
		}
	}
	if p.relation.Table != nil {
		s.Comment = p.relation.Table.Comment
	}
	if p.needsZone() {
		s.Zone = p.zone.Location.String()
	}
	return s, sources
}

// arrange puts the sources of the offered columns in the order of d, which has its partition columns last.
func arrange(sources []int, offered batch.Schema, d *dataset.Destination) ([]int, error) {
	if d.Keys == nil {
		return sources, nil
	}
	var arranged []int
	for c, column := range d.Columns() {
		source := -1
		if i := offered.Index(column.Name); i >= 0 {
			source = sources[i]
		}
		if key := c - len(d.Schema); key >= 0 && source < 0 && d.Keys[key].Static == "" {
			return nil, fmt.Errorf("table %s is partitioned by %q, which the source has no column for; "+
				"select one, or give its value with --hcatalog-partition-keys %[2]s --hcatalog-partition-values VALUE", d.Table, column.Name)
		}
		arranged = append(arranged, source)
	}
	return arranged, nil
}

// nonStrings names the columns whose NULLs Sqoop spelled by --null-non-string, although they may be text here.
func (p *planner) nonStrings() (names []string) {
	overrides := typemap.Apply(p.options.Overrides, columnNames(p.relation))
	for i, c := range p.relation.Columns {
		if p.types[i].Kind.IsText() && overrides[i].Kind == 0 && (c.Type.IsClock() || c.Type.Class == typemap.Decimal) {
			names = append(names, c.Name)
		}
	}
	return names
}

// checkOverrides refuses an override of a column that no relation has.
func checkOverrides(overrides []typemap.Override, relations []*db.Relation) error {
	var names []string
	for _, r := range relations {
		names = append(names, columnNames(r)...)
	}
	for _, o := range overrides {
		if !slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, o.Column) }) {
			return fmt.Errorf("a type is mapped for column %q, which is not being imported%s", o.Column, suggest.Hint(o.Column, names))
		}
	}
	return nil
}

func columnNames(r *db.Relation) []string {
	names := make([]string, len(r.Columns))
	for i, c := range r.Columns {
		names[i] = c.Name
	}
	return names
}
