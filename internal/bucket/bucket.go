// Package bucket puts each row in the bucket where Hive looks for it.
package bucket

import (
	"fmt"
	"math"
	"slices"

	"ladle/internal/batch"
)

// A Hasher assigns rows to the buckets of one table. It is not safe for concurrent use.
type Hasher struct {
	columns []int
	hashes  []hash
	count   int32
}

// A hash is Hive's hash code of a value that is not NULL.
type hash func(v *batch.Vector, row int) int32

// New returns a Hasher for a table that is clustered by the given columns of
// schema into count buckets. Version is the table's bucketing_version.
func New(schema batch.Schema, columns []int, version, count int) (*Hasher, error) {
	if version != 1 && version != 2 {
		return nil, fmt.Errorf("bucketing_version %d is unknown: Ladle writes versions 1 and 2", version)
	}
	if count < 1 || count > math.MaxInt32 {
		return nil, fmt.Errorf("a table cannot have %d buckets", count)
	}
	h := &Hasher{columns: columns, count: int32(count)}
	for _, c := range columns {
		pick := version1
		if version == 2 {
			pick = version2
		}
		hash, why := pick(schema[c].Type.Kind)
		if hash == nil {
			return nil, fmt.Errorf("bucket column %q has type %s, and under bucketing_version %d %s: cluster the table by another column",
				schema[c].Name, schema[c].Type, version, why)
		}
		h.hashes = append(h.hashes, hash)
	}
	return h, nil
}

// Assign returns the bucket of each row of b. It reuses into.
func (h *Hasher) Assign(b *batch.Batch, into []int32) []int32 {
	into = slices.Grow(into[:0], b.Rows)[:b.Rows]
	clear(into)
	for i, c := range h.columns {
		v, hash := b.Columns[c], h.hashes[i]
		for row := range into {
			into[row] *= 31
			if !v.IsNull(row) {
				into[row] += hash(v, row)
			}
		}
	}
	for row, code := range into {
		into[row] = code & math.MaxInt32 % h.count
	}
	return into
}
