package orc

type listWriter struct {
	runLength
	lengths  intStream
	children []*columnWriter
}

func (w *listWriter) write(rows span, _ *statistics) bool {
	w.lengths.write(w.lengths.ws.lengths(denseOffsets(w.lengths.ws, rows)))
	for i, c := range w.children {
		if !c.write(rows.Children[i], rows.Offsets[rows.from], rows.Offsets[rows.to]) {
			return false
		}
	}
	return true
}

func (w *listWriter) startGroup()                        { w.lengths.startGroup() }
func (w *listWriter) finish(streams []*stream) []*stream { return append(streams, w.lengths.finish()) }

// denseOffsets returns the offsets that bound the rows that are not NULL.
func denseOffsets(ws *workspace, rows span) []int {
	if len(rows.nulls) == 0 {
		return rows.Offsets[rows.from : rows.to+1]
	}
	ws.offsets = append(dense(rows, rows.Offsets, &ws.offsets), rows.Offsets[rows.to])
	return ws.offsets
}

// lengths returns the gaps between offsets, in scratch space.
func (ws *workspace) lengths(offsets []int) []int64 {
	lengths := sized(&ws.ints, len(offsets)-1)
	for i, end := range offsets[1:] {
		lengths[i] = int64(end - offsets[i])
	}
	return lengths
}

// A structWriter's members have rows only where it is not NULL.
type structWriter struct {
	plain
	children []*columnWriter
}

func (w *structWriter) write(rows span, _ *statistics) bool {
	for from, to := rows.from, 0; from < rows.to; from = to + 1 {
		for to = from; to < rows.to && !rows.IsNull(to); to++ {
			if to >= len(rows.Nulls) {
				to = rows.to - 1
			}
		}
		for i, c := range w.children {
			if !c.write(rows.Children[i], from, to) {
				return false
			}
		}
	}
	return true
}

func (*structWriter) startGroup()                        {}
func (*structWriter) finish(streams []*stream) []*stream { return streams }

// A unionWriter's alternatives have rows only where they are the one chosen.
type unionWriter struct {
	plain
	tags     byteStream
	children []*columnWriter
}

func (w *unionWriter) write(rows span, _ *statistics) bool {
	w.tags.write(dense(rows, rows.Ints, &w.tags.ws.ints))
	for i := rows.from; i < rows.to; i++ {
		if tag := rows.Ints[i]; !rows.IsNull(i) && !w.children[tag].write(rows.Children[tag], i, i+1) {
			return false
		}
	}
	return true
}

func (w *unionWriter) startGroup()                        { w.tags.startGroup() }
func (w *unionWriter) finish(streams []*stream) []*stream { return append(streams, w.tags.finish()) }
