package stats

// A window remembers which numbers of a narrow range a column has held, so that
// dates, codes and prices are bounded and hashed once each.
type window struct {
	first int64
	seen  [windowSize / 64]uint64
}

const (
	windowSize = 1 << 15
	// windowAfter is the count of values below which a window costs more than it saves.
	windowAfter = 2048
)

// around returns the window for a column's next values: w, a new one or none.
func (w *window) around(c *Column) *window {
	low, lowFits := c.Min.Int64()
	high, highFits := c.Max.Int64()
	switch span := uint64(high - low); {
	case !lowFits || !highFits || span >= windowSize:
		return nil
	case w == nil && c.Values >= windowAfter:
		return &window{first: low - int64(windowSize-span)/2}
	}
	return w
}

// sift returns the values that w has not seen, in scratch, which may be values itself.
func (w *window) sift(values, scratch []int64) []int64 {
	n, first := 0, w.first
	for _, value := range values {
		if at := uint64(value - first); at < windowSize {
			if w.seen[at/64]&(1<<(at%64)) != 0 {
				continue
			}
			w.seen[at/64] |= 1 << (at % 64)
		}
		scratch[n] = value
		n++
	}
	return scratch[:n]
}
