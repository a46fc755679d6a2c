package ingest

import (
	"cmp"
	"time"

	"ladle/internal/batch"
	"ladle/internal/dataset"
	"ladle/internal/db"
	"ladle/internal/increment"
	"ladle/internal/merge"
	"ladle/typemap"
)

// A Plan is one transfer as plain data, with no secrets. A dry run prints it, and a real run executes it.
type Plan struct {
	Relation *db.Relation `json:"relation"`
	// Read has the relation's columns, in the types that the database delivers.
	Read batch.Schema `json:"read"`
	// Sources gives, for each of the destination's Columns, its column in Read, or -1 for NULLs.
	Sources     []int               `json:"sources"`
	Conversion  Conversion          `json:"conversion"`
	Chunks      []db.Chunk          `json:"chunks"`
	Destination dataset.Destination `json:"destination"`
	// MaxFileSize is where a file ends and the next begins, unless it is 0.
	MaxFileSize   int64 `json:"max_file_size,omitempty"`
	MaxPartitions int   `json:"max_partitions"`
	// Late picks the rows to keep of some chunks, by their Where.
	Late  map[string]*increment.Late `json:"late,omitempty"`
	Merge *merge.Spec                `json:"merge,omitempty"`
	// Validate asks for the sums of the rows that are written.
	Validate bool `json:"validate,omitempty"`

	counted []*db.Relation // together, the rows of the other chunks
}

// Conversion is typemap.Rules as plain data.
type Conversion struct {
	Zone              string  `json:"zone,omitempty"`
	ZoneNamed         bool    `json:"zone_named,omitempty"`
	DelimsReplacement *string `json:"delims_replacement,omitempty"`
}

// Source names what the plan reads, for people.
func (p *Plan) Source() string { return sourceName(p.Relation) }

func sourceName(r *db.Relation) string { return cmp.Or(r.Selection.Table, "the query") }

// projection converts batches as read to batches as written.
func (p *Plan) projection() (*typemap.Projection, error) {
	rules, err := p.rules()
	if err != nil {
		return nil, err
	}
	for i, column := range p.Relation.Columns {
		if column.Type.IsClock() {
			rules.Clocks = append(rules.Clocks, i)
		}
	}
	return typemap.NewProjection(p.Read, p.Destination.Columns(), p.Sources, rules)
}

func (p *Plan) rules() (typemap.Rules, error) {
	c := p.Conversion
	zone, err := typemap.LoadZone(cmp.Or(c.Zone, "UTC"))
	// Sqoop counted milliseconds in the zone of the machine that it ran on.
	rules := typemap.Rules{Zone: zone, ZoneNamed: c.ZoneNamed, MillisZone: time.Local, DelimsReplacement: c.DelimsReplacement}
	if c.ZoneNamed {
		rules.MillisZone = zone
	}
	return rules, err
}

// filled lists those of the destination's Columns that come from the source.
func (p *Plan) filled() (columns []int) {
	for c, source := range p.Sources {
		if source >= 0 {
			columns = append(columns, c)
		}
	}
	return columns
}
