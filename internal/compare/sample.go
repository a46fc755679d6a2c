package compare

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// A Sample is one key whose rows differ.
type Sample struct {
	Key        string  `json:"key"`
	SourceRows int     `json:"source_rows"`
	TableRows  int     `json:"table_rows"`
	Values     []Value `json:"values,omitempty"` // that differ, if each side has one row
}

// A Value is one cell as both sides have it, in JSON's spelling and cut short.
type Value struct {
	Column string `json:"column"`
	Source string `json:"source"`
	Table  string `json:"table"`
}

const (
	samplesOfAKind = 5
	// leadingColumns stand for the key of a row that has none.
	leadingColumns = 3
)

// A holding is what one side has under a key.
type holding struct {
	rows  int
	sum   uint64
	cells []cell // of its first row
}

type cell struct {
	hash uint64
	text string
}

// examine reads the rows of some buckets again, and marks the columns in which they differ.
func (c *comparison) examine(buckets map[uint64]bool, differs []bool, v *Verdict) error {
	var mu sync.Mutex
	keys := map[uint64]*[2]holding{}
	for side := range 2 {
		err := c.read(side, func() func(Rows) {
			h := c.newHashes()
			return func(r Rows) {
				for row, key := range h.of(r).keys {
					if buckets[key%bucketCount] {
						mu.Lock()
						if keys[key] == nil {
							keys[key] = new([2]holding)
						}
						keys[key][side].add(r, h, row)
						mu.Unlock()
					}
				}
			}
		})
		if err != nil {
			return err
		}
	}
	var samples []Sample
	for sides := range maps.Values(keys) {
		if sides[Source].sum != sides[Table].sum || sides[Source].rows != sides[Table].rows {
			samples = append(samples, c.sample(sides[Source], sides[Table], differs))
		}
	}
	slices.SortFunc(samples, func(a, b Sample) int { return cmp.Or(len(a.Key)-len(b.Key), strings.Compare(a.Key, b.Key)) })
	for _, s := range samples {
		count := []*int{&v.Extra, &v.Changed, &v.Missing}[1+cmp.Compare(s.SourceRows, s.TableRows)]
		if *count++; *count <= samplesOfAKind {
			v.Samples = append(v.Samples, s)
		}
	}
	return nil
}

func (held *holding) add(r Rows, h *hashes, row int) {
	if held.rows, held.sum = held.rows+1, held.sum+h.rows[row]; held.rows > 1 {
		return
	}
	for c, v := range r.Columns {
		text, unfit := r.Unfit[[2]int{c, row}]
		if !unfit {
			text = string(v.SpellJSON(nil, row))
		}
		held.cells = append(held.cells, cell{h.cells[c][row], fmt.Sprintf("%.80s", text)})
	}
}

func (c *comparison) sample(source, table holding, differs []bool) Sample {
	s := Sample{SourceRows: source.rows, TableRows: table.rows}
	cells := source.cells
	if cells == nil {
		cells = table.cells
	}
	var parts []string
	for i, column := range c.schema {
		if slices.Contains(c.key, i) || c.key == nil && i < leadingColumns {
			parts = append(parts, column.Name+"="+cells[i].text)
		}
		if source.rows == 1 && table.rows == 1 && source.cells[i].hash != table.cells[i].hash {
			s.Values, differs[i] = append(s.Values, Value{column.Name, source.cells[i].text, table.cells[i].text}), true
		}
	}
	s.Key = strings.Join(parts, " ")
	return s
}
