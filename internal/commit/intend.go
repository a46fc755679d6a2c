package commit

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"ladle/internal/store"
)

// ErrOccupied means that a plain directory to be created is already there.
var ErrOccupied = errors.New("already exists")

// A draft works out one directory's share of a commit.
type draft struct {
	folder
	run    *Run
	number int // tells its names in the workspace from those of other folders
	change Change

	present, published Totals
}

// intend works out the commit, and changes nothing that a reader sees.
func (r *Run) intend(ctx context.Context, changes Changes) (_ *record, published Survey, err error) {
	t := r.target
	root := changes.In(t.Dir)
	dirs := slices.DeleteFunc(slices.Sorted(maps.Keys(changes)), func(dir string) bool { return dir == t.Dir })
	dirs = slices.Insert(dirs, 0, t.Dir)
	drafts := make([]draft, len(dirs))
	err = each(len(dirs), func(i int) error {
		drafts[i] = draft{folder: folder{Dir: t.relative(dirs[i])}, run: r, number: i, change: *changes[dirs[i]]}
		swept := i > 0 && root.Mode == Overwrite && !path.IsAbs(drafts[i].Dir)
		return drafts[i].workOut(ctx, swept)
	})
	if err != nil {
		return nil, nil, err
	}
	rec, present, published := &record{Version: recordVersion}, Survey{}, Survey{}
	for i, d := range drafts {
		rec.Folders, present[dirs[i]], published[dirs[i]] = append(rec.Folders, d.folder), d.present, d.published
	}
	if t.Ledger != nil {
		if rec.Memo, err = t.Ledger.Prepare(ctx, present); err != nil {
			return nil, nil, err
		}
	}
	if slices.ContainsFunc(rec.Folders, func(f folder) bool {
		return slices.ContainsFunc(f.Moves, func(m move) bool { return m.Kind == moveOut })
	}) {
		err = t.FS.MkdirAll(ctx, r.work().trash())
	}
	return rec, published, err
}

// workOut fills in the folder. A swept one goes whole with the target's own old entries.
func (d *draft) workOut(ctx context.Context, swept bool) (err error) {
	t := d.run.target
	var present []store.Entry
	exists := false
	if !swept {
		if present, exists, err = t.list(ctx, t.pathOf(d.folder)); err != nil {
			return err
		}
	}
	d.present = Sum(present)
	d.New, d.present.Exists = !exists, exists
	kept, old, err := d.divide(present)
	if err != nil {
		return err
	}
	parts := d.change.Parts
	if !t.uploads() {
		parts = nameParts(parts, kept)
	}
	d.published = Sum(kept)
	for _, p := range parts {
		if holds(kept, p.Name) || t.uploads() && holds(old, p.Name) {
			return fmt.Errorf("%s %w", path.Join(p.Dir, p.Name), ErrOccupied)
		} else if !store.Hidden(p.Name) {
			d.published.Files, d.published.Bytes = d.published.Files+1, d.published.Bytes+p.Size
			d.published.Added = append(d.published.Added, p.Name)
		}
	}
	markers, err := d.stageMarkers(ctx, kept)
	if err != nil {
		return err
	}
	if t.uploads() {
		return d.planUploads(ctx, append(slices.Clone(parts), markers...), old)
	}
	d.planRenames(append(parts, markers...), old)
	return nil
}

// divide sorts the entries that are there into those that stay and those that go.
func (d *draft) divide(present []store.Entry) (kept, old []store.Entry, err error) {
	t, c := d.run.target, d.change
	if c.Mode == Create && t.Ledger == nil && len(present) > 0 {
		return nil, nil, fmt.Errorf("%s %w", t.Dir, ErrOccupied)
	}
	removed := map[string]bool{}
	for _, name := range c.Remove {
		if !holds(present, name) {
			return nil, nil, fmt.Errorf("%s was removed or replaced during the run", path.Join(t.pathOf(d.folder), name))
		}
		removed[name], removed["."+name+".crc"] = true, true
	}
	for _, e := range present {
		// A table's hidden entries may be another engine's work in progress, unless they are checksums or partitions.
		own := !store.Hidden(e.Name) || strings.HasSuffix(e.Name, ".crc") || e.IsDir && strings.Contains(e.Name, "=")
		replaced := c.Mode == Overwrite && (t.Ledger == nil || own)
		if (replaced || removed[e.Name]) && (!t.uploads() || !slices.Contains(c.Markers, e.Name)) {
			old = append(old, e)
		} else {
			kept = append(kept, e)
		}
	}
	return kept, old, nil
}

func (d *draft) stageMarkers(ctx context.Context, kept []store.Entry) (markers []Part, err error) {
	for _, name := range slices.Compact(slices.Sorted(slices.Values(d.change.Markers))) {
		if !holds(kept, name) {
			marker := Part{Name: name, Staged: rand.Text()}
			if err := writeFile(ctx, d.run.target.FS, path.Join(d.run.Dir(), marker.Staged), nil); err != nil {
				return nil, err
			}
			markers = append(markers, marker)
		}
	}
	return markers, nil
}

// planRenames takes the old data out only once the new is in, so a new part
// whose name is taken comes in under another and gets its own at the end. Hidden
// files go first and come last, so that _SUCCESS never vouches for a mixture.
func (d *draft) planRenames(parts []Part, old []store.Entry) {
	var hiddenOut, in, out, within, hiddenIn []move
	for i, e := range old {
		m := move{Kind: moveOut, From: e.Name, To: fmt.Sprintf("%d-%d-%.100s", d.number, i, e.Name)}
		if store.Hidden(e.Name) {
			hiddenOut = append(hiddenOut, m)
		} else {
			out = append(out, m)
		}
	}
	for _, p := range parts {
		switch m := (move{Kind: moveIn, From: p.Staged, To: p.Name}); {
		case store.Hidden(p.Name):
			hiddenIn = append(hiddenIn, m)
		case holds(old, p.Name):
			m.To = uniqueName(p.Name)
			in, within = append(in, m), append(within, move{Kind: moveWithin, From: m.To, To: p.Name})
		default:
			in = append(in, m)
		}
	}
	d.Moves = slices.Concat(hiddenOut, in, out, within, hiddenIn)
}

func (d *draft) planUploads(ctx context.Context, parts []Part, old []store.Entry) error {
	for _, p := range parts {
		d.Moves = append(d.Moves, move{Kind: moveIn, From: p.Staged, To: p.Name, ticket: p.Ticket})
	}
	return d.planDeletes(ctx, "", old)
}

// planDeletes names each file, since new ones may come to lie among them.
func (d *draft) planDeletes(ctx context.Context, dir string, old []store.Entry) error {
	t := d.run.target
	for _, e := range old {
		name := path.Join(dir, e.Name)
		if !e.IsDir {
			d.Delete = append(d.Delete, name)
			continue
		}
		below, _, err := t.list(ctx, path.Join(t.pathOf(d.folder), name))
		if err == nil {
			err = d.planDeletes(ctx, name, below)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
