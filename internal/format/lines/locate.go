package lines

import "ladle/internal/batch"

// Line implements format.Lined.
func (f *file) Line(part int, row int64) int {
	opened, err := f.Read(part, nil)
	if err != nil {
		return 0
	}
	r, counted := opened.(*reader), new(batch.Batch)
	for int64(counted.Rows) <= row {
		if text, err := r.next(); err != nil || r.decode(text, counted) != nil {
			return 0
		}
	}
	return r.linesBefore() + r.line
}
