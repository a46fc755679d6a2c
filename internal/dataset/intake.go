package dataset

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"

	"ladle/internal/commit"
	"ladle/internal/format/text"
	"ladle/internal/stats"
	"ladle/internal/store"
	"ladle/metastore"
)

// An Intake is what a run has staged, by the name of the partition. It is plain data.
type Intake map[string]*Staged

// Staged is one partition's share of an intake.
type Staged struct {
	Partition
	Parts   []commit.Part `json:"parts,omitempty"`
	Markers []string      `json:"markers,omitempty"`
	Rows    int64         `json:"rows"`
	Columns stats.Columns `json:"columns,omitempty"`

	// Thinned says that a merge took rows away. Rows then counts what the partition gains, and Columns is of no use.
	Thinned    bool             `json:"thinned,omitempty"`
	Superseded []store.Location `json:"superseded,omitempty"`
}

// Add counts s in.
func (in Intake) Add(s Staged) {
	sum := in[s.Name]
	if sum == nil {
		sum = &Staged{Partition: s.Partition}
		in[s.Name] = sum
	}
	sum.Parts, sum.Superseded = append(sum.Parts, s.Parts...), append(sum.Superseded, s.Superseded...)
	sum.Rows, sum.Columns = sum.Rows+s.Rows, sum.Columns.Merge(s.Columns)
	sum.Thinned = sum.Thinned || s.Thinned
	for _, marker := range s.Markers {
		if !slices.Contains(sum.Markers, marker) {
			sum.Markers = append(sum.Markers, marker)
		}
	}
}

// Sorted lists the partitions by name.
func (in Intake) Sorted() []*Staged {
	all := make([]*Staged, 0, len(in))
	for _, name := range slices.Sorted(maps.Keys(in)) {
		all = append(all, in[name])
	}
	return all
}

// Changes publishes the intake beside the files that are there.
func (in Intake) Changes() commit.Changes {
	changes := commit.Changes{}
	for _, s := range in {
		change := changes.In(s.Location.Path)
		change.Markers = append(change.Markers, s.Markers...)
		changes.Add(s.Parts...)
		for _, old := range s.Superseded {
			dir, name := path.Split(old.Path)
			change := changes.In(path.Clean(dir))
			change.Remove = append(change.Remove, name)
		}
	}
	return changes
}

// Staged reads an intake back, from a stage that is Readable. The source has a folder for each of in.Sorted.
func (d *Destination) Staged(ctx context.Context, stores Stores, stage commit.Stage, in Intake) (*Source, error) {
	at := d.Location
	at.Path = stage.Dir()
	fs, err := stores.FS(ctx, at)
	if err != nil {
		return nil, err
	}
	listed, err := fs.List(ctx, at.Path)
	if err != nil {
		return nil, err
	}
	entries := map[string]store.Entry{}
	for _, e := range listed {
		entries[e.Name] = e
	}
	source := &Source{Name: "the staged files", Schema: d.Columns(), Zone: d.Zone}
	if d.Table == "" {
		source.Schema = nil // a format may have its own spelling of the names
	}
	for _, s := range in.Sorted() {
		folder := Folder{Dataset: Dataset{Location: at, Layout: text.Obey(d.LayoutOf(s.Partition), s.Markers), Schema: d.Schema}}
		if d.Acid != nil {
			folder.Acid = d.Acid.View()
		}
		if s.Name != "" {
			folder.Partition = PartitionValues(s.Name)
		}
		for _, p := range s.Parts {
			if e, ok := entries[p.Staged]; !ok || e.Size != p.Size {
				return nil, fmt.Errorf("the staged file %s is gone or cut short", at.Join(p.Staged))
			} else if e.Size > 0 {
				folder.Files = append(folder.Files, e)
			}
		}
		source.Folders = append(source.Folders, folder)
	}
	return source, nil
}

// PartitionValues takes a partition's name apart, with nil for NULL.
func PartitionValues(name string) (values []*string) {
	for _, value := range metastore.PartitionValues(name) {
		if values = append(values, nil); value != metastore.DefaultPartition {
			values[len(values)-1] = &value
		}
	}
	return values
}
