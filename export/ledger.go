package export

import (
	"cmp"

	"ladle/internal/dataset"
)

// A position is that of a row in the source. Its parts count from 0.
type position struct {
	file dataset.Place
	part int
	row  int64
}

func (p position) compare(q position) int {
	return cmp.Or(cmp.Compare(p.file.Folder, q.file.Folder), cmp.Compare(p.file.File, q.file.File), cmp.Compare(p.part, q.part), cmp.Compare(p.row, q.row))
}

// A ledger remembers where the rows that the database was handed came from, as runs of neighbours.
type ledger []run

type run struct {
	first position
	rows  int64
}

func (r run) at(row int64) position { return position{r.first.file, r.first.part, r.first.row + row} }

func (l *ledger) add(first position, rows int) {
	if n := len(*l); n > 0 && (*l)[n-1].at((*l)[n-1].rows) == first {
		(*l)[n-1].rows += int64(rows)
	} else {
		*l = append(*l, run{first, int64(rows)})
	}
}

// find places a row, counted from 0 through all that were added.
func (l ledger) find(row int64) (position, bool) {
	for _, r := range l {
		if row < r.rows {
			return r.at(row), true
		}
		row -= r.rows
	}
	return position{}, false
}
