package orc

import "ladle/internal/format/dictionary"

// A textDictionary numbers distinct values in the order in which they first appear.
// Readers need no sorted one, and this way the numbers can be encoded at once.
type textDictionary struct {
	dictionary.Dictionary
	ws     *workspace
	groups []int32 // for each entry, the last row group that held it
}

// number returns the numbers of the values that offsets bound, in scratch space.
// It shows stats each value that is new to the row group.
func (d *textDictionary) number(data []byte, offsets []int, group int32, stats *statistics) []int32 {
	ids, before := sized(&d.ws.ids, len(offsets)-1), d.Held()
	d.NumberBytes(ids, offsets, data)
	d.ws.kept += d.Held() - before
	for len(d.groups) < d.Len() {
		keep(d.ws, &d.groups, -1)
	}
	for _, id := range ids {
		if d.groups[id] != group {
			d.groups[id] = group
			stats.addBounds(d.Bytes(id), d.Bytes(id))
		}
	}
	return ids
}

func (d *textDictionary) size() int {
	_, _, data := d.Entries()
	return len(data)
}

func (d *textDictionary) reset() {
	d.Reset()
	d.groups = d.groups[:0]
}

func (d *textDictionary) free() {
	d.ws.kept -= d.Held()
	d.Dictionary = dictionary.Dictionary{}
	drop(d.ws, &d.groups)
}
