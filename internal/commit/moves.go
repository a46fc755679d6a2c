package commit

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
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

// A move is one rename, between the target and the run's workspace or within the
// target. It holds bare names, so a record can neither reach anything else nor
// be misled when the table's directory is renamed.
type move struct {
	Kind moveKind `json:"kind"`
	From string   `json:"from"`
	To   string   `json:"to"`
}

type moveKind string

const (
	moveIn     moveKind = "in"
	moveOut    moveKind = "out"
	moveWithin moveKind = "within"
)

func (m move) paths(dir string, w workspace) (from, to string) {
	fromDir, toDir := dir, dir
	switch m.Kind {
	case moveIn:
		fromDir = w.staged()
	case moveOut:
		toDir = w.trash()
	case moveWithin:
	}
	return path.Join(fromDir, m.From), path.Join(toDir, m.To)
}

func (m move) valid() bool {
	bare := func(name string) bool {
		return name != "" && name != "." && name != ".." && !strings.Contains(name, "/")
	}
	return bare(m.From) && bare(m.To) && (m.Kind == moveIn || m.Kind == moveOut || m.Kind == moveWithin)
}

func partName(number int, extension string) string {
	return fmt.Sprintf("part-m-%05d%s", number, extension)
}

// partPattern also matches the checksum files of Hadoop's local file system, since
// a leftover one would condemn a new file of its name.
var partPattern = regexp.MustCompile(`^\.?part-[mr]-(\d{1,9})(.*)$`)

// appendMoves numbers the staged parts on from the highest present.
func appendMoves(staged, present []store.Entry) []move {
	next := 0
	for _, e := range present {
		if m := partPattern.FindStringSubmatch(e.Name); m != nil {
			number, _ := strconv.Atoi(m[1])
			next = max(next, number+1)
		}
	}
	var parts, markers []move
	for _, e := range staged {
		if m := partPattern.FindStringSubmatch(e.Name); m != nil {
			parts = append(parts, move{moveIn, e.Name, partName(next+len(parts), m[2])})
		} else if !holds(present, e.Name) {
			markers = append(markers, move{moveIn, e.Name, e.Name})
		}
	}
	return append(parts, markers...)
}

// overwriteMoves takes the old data out only once the new is in, so a new part
// whose name is taken comes in under another and gets its own at the end. Hidden
// files go first and come last, so that _SUCCESS never vouches for a mixture.
func overwriteMoves(staged, old []store.Entry, run string) []move {
	var hiddenOut, in, out, within, hiddenIn []move
	for _, e := range old {
		if store.Hidden(e.Name) {
			hiddenOut = append(hiddenOut, move{moveOut, e.Name, e.Name})
		} else {
			out = append(out, move{moveOut, e.Name, e.Name})
		}
	}
	for _, e := range staged {
		switch interim := run + "-" + e.Name; {
		case store.Hidden(e.Name):
			hiddenIn = append(hiddenIn, move{moveIn, e.Name, e.Name})
		case holds(old, e.Name):
			in, within = append(in, move{moveIn, e.Name, interim}), append(within, move{moveWithin, interim, e.Name})
		default:
			in = append(in, move{moveIn, e.Name, e.Name})
		}
	}
	return slices.Concat(hiddenOut, in, out, within, hiddenIn)
}

// tableData leaves out the hidden entries of a table's directory, which may be
// another engine's work in progress, except for checksums and staged markers.
func tableData(entries, staged []store.Entry) []store.Entry {
	return slices.DeleteFunc(slices.Clone(entries), func(e store.Entry) bool {
		return store.Hidden(e.Name) && !strings.HasSuffix(e.Name, ".crc") && !holds(staged, e.Name)
	})
}

func holds(sorted []store.Entry, name string) bool {
	_, found := slices.BinarySearchFunc(sorted, name, func(e store.Entry, name string) int { return strings.Compare(e.Name, name) })
	return found
}
