package textrow

// tileRows is few enough that their text stays in the processor's nearest cache.
const tileRows = 96

// join works out where each row ends, and then fills the rows in a column at a
// time, which gives the processor short loops that it can predict.
func (e *Encoder) join(fields []Cells, punctuation int) {
	bounds := e.rows.Offsets
	for row := range bounds {
		bounds[row] = row * punctuation
	}
	for _, f := range fields {
		for row, offset := range f.Offsets[:len(bounds)] {
			bounds[row] += offset
		}
	}
	var filled [tileRows]int
	for first := 0; first < len(bounds)-1; first += tileRows {
		rows := copy(filled[:], bounds[first:len(bounds)-1])
		for c, f := range fields {
			after := e.separator
			if c == len(fields)-1 {
				after = e.end
			}
			tile := Cells{f.Data, f.Offsets[first : first+rows+1]}
			done := 0
			if len(after) == 1 {
				done = fillShort(e.rows.Data, filled[:rows], bounds[first+1:], tile, after[0])
			}
			fill(e.rows.Data, filled[done:rows], Cells{f.Data, tile.Offsets[done:]}, after)
		}
	}
}

// fill adds a field, and what comes after it, to rows that are filled so far.
func fill(out []byte, filled []int, f Cells, after []byte) {
	for row, at := range filled {
		at += copy(out[at:], f.Data[f.Offsets[row]:f.Offsets[row+1]])
		for _, c := range after {
			out[at] = c
			at++
		}
		filled[row] = at
	}
}

// Most fields are short. Moving a fixed shortCopy bytes, and letting the next
// field overwrite the surplus, is several times as fast as a call to copy.
const shortCopy = 16

// fillShort is fill for the first rows in which that is safe, and returns their number.
func fillShort(out []byte, filled, ends []int, f Cells, after byte) int {
	data, from, offsets, ends := f.Data, f.Offsets[0], f.Offsets[1:][:len(filled)], ends[:len(filled)]
	for row, at := range filled {
		to := offsets[row]
		if uint(to-from) >= shortCopy || from+shortCopy > len(data) || at+shortCopy > ends[row] {
			return row
		}
		short, target := [shortCopy]byte(data[from:from+shortCopy]), (*[shortCopy]byte)(out[at:at+shortCopy])
		*target = short
		target[to-from] = after
		filled[row], from = at+to-from+1, to
	}
	return len(filled)
}
