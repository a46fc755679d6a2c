// Package compare finds how two sets of rows differ, in memory that does not grow
// with them. A first reading sums each side by buckets of keys. If some buckets
// disagree, a second reading keeps the rows of a few of those, and compares them key by key.
package compare

import (
	"cmp"
	"slices"

	"ladle/internal/batch"
	"ladle/internal/checksum"
)

// The two sides.
const (
	Source = iota
	Table
)

// Rows is a batch, in the same types on both sides.
type Rows struct {
	*batch.Batch
	// Unfit spells the cells, by column and row, that those types cannot hold. They equal nothing.
	Unfit map[[2]int]string
}

// A Reader reads all of one side. It calls start once for each goroutine, and gives that one's rows to the result.
type Reader func(side int, start func() func(Rows)) error

// A Verdict is what a comparison found.
type Verdict struct {
	SourceRows int64    `json:"source_rows"`
	TableRows  int64    `json:"table_rows"`
	Equal      bool     `json:"equal"`
	Columns    []string `json:"columns,omitempty"` // whose values differ
	// Missing, Extra and Changed count keys: with fewer rows in the table, with more, and with other values.
	Missing int `json:"missing"`
	Extra   int `json:"extra"`
	Changed int `json:"changed"`
	// Partial says that there were too many differences to look at them all.
	Partial bool     `json:"partial,omitempty"`
	Samples []Sample `json:"samples,omitempty"`
}

const (
	bucketCount = 1 << 16
	// examinedCells bounds what the second reading keeps.
	examinedCells = 1 << 20
)

// A total is the first reading of one side, or one goroutine's share of that.
type total struct {
	rows    int64
	keys    uint64
	columns []uint64 // each cell along with its key, so that none can pass for another row's
	buckets [bucketCount]bucket
}

type bucket struct {
	rows int64
	sum  uint64
}

type comparison struct {
	schema batch.Schema
	key    []int // nil if only a whole row can stand for itself
	read   Reader
}

// Compare reads both sides once if they agree, and else twice.
func Compare(schema batch.Schema, key []int, read Reader) (*Verdict, error) {
	c := &comparison{schema, key, read}
	var totals [2]*total
	for side := range totals {
		var err error
		if totals[side], err = c.sum(side); err != nil {
			return nil, err
		}
	}
	source, table := totals[Source], totals[Table]
	v := &Verdict{SourceRows: source.rows, TableRows: table.rows}
	suspects := c.suspects(source, table, v)
	if v.Equal = len(suspects) == 0; v.Equal {
		return v, nil
	}
	// The columns' sums tell only if both sides have the same keys.
	differs := make([]bool, len(schema))
	for i := range differs {
		differs[i] = source.rows == table.rows && (key == nil || source.keys == table.keys) && source.columns[i] != table.columns[i]
	}
	err := c.examine(suspects, differs, v)
	for i, column := range schema {
		if differs[i] {
			v.Columns = append(v.Columns, column.Name)
		}
	}
	return v, err
}

func (c *comparison) newTotal() *total { return &total{columns: make([]uint64, len(c.schema))} }

func (c *comparison) sum(side int) (*total, error) {
	var shares []*total
	err := c.read(side, func() func(Rows) {
		t, h := c.newTotal(), c.newHashes()
		shares = append(shares, t)
		return func(r Rows) { t.add(h.of(r), c.key != nil) }
	})
	sum := c.newTotal()
	for _, t := range shares {
		sum.rows, sum.keys = sum.rows+t.rows, sum.keys+t.keys
		for i := range t.columns {
			sum.columns[i] += t.columns[i]
		}
		for i, b := range &t.buckets {
			sum.buckets[i] = bucket{sum.buckets[i].rows + b.rows, sum.buckets[i].sum + b.sum}
		}
	}
	return sum, err
}

func (t *total) add(h *hashes, keyed bool) {
	for i, key := range h.keys {
		b := &t.buckets[key%bucketCount]
		b.rows, b.sum, t.keys, t.rows = b.rows+1, b.sum+h.rows[i], t.keys+key, t.rows+1
	}
	for c, cells := range h.cells {
		for i, cell := range cells {
			if keyed {
				cell = checksum.Pair(h.keys[i], cell)
			}
			t.columns[c] += cell
		}
	}
}

// suspects picks buckets that differ, by turns from each kind: with changed, missing and extra rows.
func (c *comparison) suspects(source, table *total, v *Verdict) map[uint64]bool {
	var kinds [3][]uint64
	for i := range uint64(bucketCount) {
		if s, t := source.buckets[i], table.buckets[i]; s != t {
			kind := 1 + cmp.Compare(s.rows, t.rows)
			kinds[kind] = append(kinds[kind], i)
		}
	}
	picked, cells := map[uint64]bool{}, int64(0)
	for turn := range max(len(kinds[0]), len(kinds[1]), len(kinds[2])) {
		if v.Partial = cells > examinedCells; v.Partial {
			break
		}
		for _, kind := range kinds {
			if turn < len(kind) {
				i := kind[turn]
				picked[i], cells = true, cells+(source.buckets[i].rows+table.buckets[i].rows)*int64(len(c.schema)+4)
			}
		}
	}
	return picked
}

// hashes holds those of one batch.
type hashes struct {
	key        []int
	cells      [][]uint64
	keys, rows []uint64
}

func (c *comparison) newHashes() *hashes {
	return &hashes{key: c.key, cells: make([][]uint64, len(c.schema))}
}

func (h *hashes) of(r Rows) *hashes {
	for c, v := range r.Columns {
		h.cells[c] = checksum.Cells(h.cells[c], v)
	}
	for at := range r.Unfit {
		h.cells[at[0]][at[1]]++
	}
	h.rows, h.keys = zeros(h.rows, r.Rows), zeros(h.keys, r.Rows)
	for c, cells := range h.cells {
		if extend(h.rows, cells); h.key == nil || slices.Contains(h.key, c) {
			extend(h.keys, cells)
		}
	}
	return h
}

func zeros(dst []uint64, n int) []uint64 { return append(dst[:0], make([]uint64, n)...) }

func extend(rows, cells []uint64) {
	for i, cell := range cells {
		rows[i] = checksum.Pair(rows[i], cell)
	}
}
