package commit

import (
	"slices"
	"strings"

	"ladle/internal/store"
)

// A Mode says what becomes of the files that a target already has.
type Mode string

// The modes.
const (
	Create    Mode = "create"    // there must be none
	Append    Mode = "append"    // they stay
	Overwrite Mode = "overwrite" // they go
)

// Changes is all that one commit does, by directory. Those lie on the target's
// file system, but need not lie beneath it or exist yet.
type Changes map[string]*Change

// A Change is what a commit does in one directory.
type Change struct {
	Mode    Mode // Append if empty
	Parts   []Part
	Markers []string // empty hidden files to add, such as _SUCCESS
	Remove  []string // files to take away; the commit fails if one is gone
}

// In returns the change for dir, adding it if need be.
func (c Changes) In(dir string) *Change {
	if c[dir] == nil {
		c[dir] = new(Change)
	}
	return c[dir]
}

// Add puts each part into the change for its directory.
func (c Changes) Add(parts ...Part) {
	for _, p := range parts {
		change := c.In(p.Dir)
		change.Parts = append(change.Parts, p)
	}
}

// A Survey has the totals of each directory of a commit.
type Survey map[string]Totals

// Totals sums up what a directory shows to a reader.
type Totals struct {
	Exists       bool // set only before a commit
	Files, Bytes int64
	Directories  int      // their contents are not counted
	Added        []string // the data files that the commit brought
}

// Empty reports whether a reader would find nothing.
func (t Totals) Empty() bool { return t.Files == 0 && t.Directories == 0 }

// Sum totals the entries that are not hidden.
func Sum(entries []store.Entry) (t Totals) {
	for _, e := range entries {
		switch {
		case store.Hidden(e.Name):
		case e.IsDir:
			t.Directories++
		default:
			t.Files++
			t.Bytes += e.Size
		}
	}
	return t
}

func holds(sorted []store.Entry, name string) bool {
	_, found := slices.BinarySearchFunc(sorted, name, func(e store.Entry, name string) int { return strings.Compare(e.Name, name) })
	return found
}
