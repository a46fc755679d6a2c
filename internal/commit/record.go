package commit

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
)

// recordVersion covers a record and the workspace around it.
const recordVersion = 1

// A record is what a commit intends, written before it changes anything.
type record struct {
	Version int `json:"version"`
	// Folders begins with the target itself. That is changed first, and then the rest side by side.
	Folders []folder        `json:"folders"`
	Memo    json.RawMessage `json:"memo,omitempty"`
}

// A folder is a record's share for one directory.
type folder struct {
	// Dir is relative if it lies in the target, so that it follows a table that is renamed.
	Dir   string `json:"dir"`
	New   bool   `json:"new,omitempty"`   // the commit makes it
	Moves []move `json:"moves,omitempty"` // made in this order, one at a time
	// Delete lists files that a store.Uploader cannot move aside, and that go after the point of no return.
	Delete []string `json:"delete,omitempty"`
}

func (t Target) pathOf(f folder) string {
	if path.IsAbs(f.Dir) {
		return f.Dir
	}
	return path.Join(t.Dir, f.Dir)
}

func (t Target) relative(dir string) string {
	if dir == t.Dir {
		return "."
	}
	return strings.TrimPrefix(dir, t.Dir+"/")
}

// A move is one step, between a folder and the run's workspace or within the folder. Its names are bare.
type move struct {
	Kind   moveKind `json:"kind"`
	From   string   `json:"from"`
	To     string   `json:"to"`
	ticket string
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

// valid reports whether f keeps within its directory, and that within the target unless it is a table's.
func (f folder) valid(table bool) bool {
	beneath := func(name string) bool { return name == path.Clean("/" + name)[1:] && name != "" }
	bare := func(name string) bool { return beneath(name) && !strings.Contains(name, "/") }
	return (f.Dir == "." || beneath(f.Dir) || table && path.IsAbs(f.Dir)) &&
		!slices.ContainsFunc(f.Delete, func(name string) bool { return !beneath(name) }) &&
		!slices.ContainsFunc(f.Moves, func(m move) bool {
			return !bare(m.From) || !bare(m.To) || m.Kind != moveIn && m.Kind != moveOut && m.Kind != moveWithin
		})
}

// writeRecord makes the record appear whole or not at all.
func (t Target) writeRecord(ctx context.Context, w workspace, rec *record) error {
	content, err := json.Marshal(rec)
	if err != nil {
		return err
	}
	draft := w.intent() + ".draft"
	if err := writeFile(ctx, t.FS, draft, content); err != nil {
		return err
	}
	return t.FS.Rename(ctx, draft, w.intent())
}

func (t Target) readRecord(ctx context.Context, name string) (*record, error) {
	content, err := t.readFile(ctx, name)
	if err != nil {
		return nil, err
	}
	var rec record
	err = json.Unmarshal(content, &rec)
	switch {
	case rec.Version > recordVersion:
		return nil, fmt.Errorf("the commit record %s has version %d; run the newer Ladle that wrote it", name, rec.Version)
	case err != nil:
		return nil, fmt.Errorf("the commit record %s is damaged: %w", name, err)
	case len(rec.Folders) == 0 || slices.ContainsFunc(rec.Folders, func(f folder) bool { return !f.valid(rec.Memo != nil) }):
		return nil, fmt.Errorf("the commit record %s is damaged: it names files outside its target", name)
	}
	return &rec, nil
}
