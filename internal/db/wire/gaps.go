package wire

import "ladle/internal/batch"

// Gaps counts, for each column, the NULLs that a decoder has met and not yet added. In a
// wide and sparse table that keeps it from touching hundreds of vectors for each row.
type Gaps []int32

// Settle adds a column's NULLs. It must come before the column's next value.
func (g Gaps) Settle(column int, v *batch.Vector) {
	v.AppendNulls(int(g[column]))
	g[column] = 0
}

// SettleAll completes a batch.
func (g Gaps) SettleAll(b *batch.Batch) {
	for i, n := range g {
		if n != 0 {
			g.Settle(i, b.Columns[i])
		}
	}
}
