package batch

// Set makes v a copy of src, in v's own buffers. The two keep their values in the same slices.
func (v *Vector) Set(src *Vector) {
	v.Nulls, v.Misfits = append(v.Nulls[:0], src.Nulls...), append(v.Misfits[:0], src.Misfits...)
	v.Ints, v.Floats = append(v.Ints[:0], src.Ints...), append(v.Floats[:0], src.Floats...)
	v.Decimals, v.Times = append(v.Decimals[:0], src.Decimals...), append(v.Times[:0], src.Times...)
	v.Offsets, v.Data = append(v.Offsets[:0], src.Offsets...), append(v.Data[:0], src.Data...)
	for i, child := range v.Children {
		child.Set(src.Children[i])
	}
}

// Swap exchanges the rows and the buffers of two batches of one schema.
func (b *Batch) Swap(other *Batch) {
	b.Rows, other.Rows = other.Rows, b.Rows
	for i, v := range b.Columns {
		*v, *other.Columns[i] = *other.Columns[i], *v
	}
}
