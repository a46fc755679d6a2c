package hcat

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"unicode/utf8"

	"ladle/internal/commit"
	"ladle/internal/dataset"
	"ladle/metastore"
)

// findEntries matches the staged partitions with the catalog as it is now, under the lease.
func (e *ledger) findEntries(ctx context.Context) error {
	l := e.load
	var known map[string][]string
	var names []string
	if l.created == nil {
		var err error
		if known, err = l.spellings(ctx, l.found); err != nil {
			return err
		}
	}
	spellings := map[string][]string{}
	for usual, all := range known {
		spellings[usual], spellings[all[0]] = all, all
	}
	for _, staged := range e.intake.Sorted() {
		if e.entries = append(e.entries, entry{Staged: staged}); spellings[staged.Name] != nil {
			names = append(names, spellings[staged.Name][0])
		}
	}
	stored, err := l.warehouse.Catalog.Partitions(ctx, l.table(), names)
	if err != nil {
		return err
	}
	for i := range e.entries {
		en := &e.entries[i]
		now := l.planned.NewPartition(en.Name)
		if all := spellings[en.Name]; all != nil {
			en.before, stored = &stored[0], stored[1:]
			if now, err = l.place(ctx, *en.before, all); err != nil {
				return err
			}
		}
		if now.Name != en.Name || now.Location != en.Location || !reflect.DeepEqual(rowShape(now), rowShape(en.Partition)) {
			return fmt.Errorf("partition %s: %w", en.Name, errChanged)
		}
	}
	return nil
}

// checkUnclaimed refuses a new partition whose directory is another's, as it is after a rename in an external table.
func (e *ledger) checkUnclaimed(ctx context.Context, present commit.Survey) error {
	l := e.load
	found := slices.DeleteFunc(slices.Clone(e.entries), func(en entry) bool { return en.before != nil || !present[en.Location.Path].Exists })
	if len(found) == 0 || l.created != nil {
		return nil
	}
	all, err := l.warehouse.allPartitions(ctx, l.found)
	for name, p := range all {
		at, _ := l.warehouse.Stores.Resolve(p.Storage.Location) // one that does not resolve lies elsewhere
		if i := slices.IndexFunc(found, func(en entry) bool { return en.Location.Contains(at) }); i >= 0 {
			return fmt.Errorf("the new partition %s would lie at %s, where partition %s does; move that one, or add the new one with a LOCATION of its own",
				found[i].Name, found[i].Location, name)
		}
	}
	return err
}

// allPartitions fetches those of t, by name.
func (w Warehouse) allPartitions(ctx context.Context, t *metastore.Table) (map[string]metastore.Partition, error) {
	names, err := w.Catalog.PartitionNames(ctx, t.Name)
	if err != nil {
		return nil, err
	}
	partitions, err := w.Catalog.Partitions(ctx, t, names)
	all := make(map[string]metastore.Partition, len(names))
	for i, p := range partitions {
		all[names[i]] = p
	}
	return all, err
}

// rowShape is what decides the bytes of a partition's files, if that is not its table.
func rowShape(p dataset.Partition) []string {
	if p.Layout == nil {
		return nil
	}
	return []string{string(p.Layout.Format), p.Layout.SerDe, p.Layout.Properties["field.delim"], p.Layout.Properties["escape.delim"]}
}

// recordPartitions registers the new partitions, and counts the rows of the others. It may be repeated.
func (e *ledger) recordPartitions(ctx context.Context, run string, published commit.Survey) error {
	catalog, t := e.load.warehouse.Catalog, *e.load.table()
	t.Parameters = nil
	e.load.addColumns(&t)
	var added []metastore.Partition
	var addedNames []string
	altered := map[string]*entry{}
	for i := range e.entries {
		if en := &e.entries[i]; en.before != nil {
			altered[en.Name] = en
		} else if !e.registered[en.Name] {
			p := metastore.Partition{Values: metastore.PartitionValues(en.Name), Storage: t.Storage, Parameters: map[string]string{commitKey: run}}
			p.Storage.Location = en.Location.String()
			en.count(p.Parameters, published)
			added, addedNames = append(added, p), append(addedNames, en.Name)
		}
	}
	if len(added) > 0 {
		err := catalog.AddPartitions(ctx, &t, added)
		// A metastore whose database is not Unicode stores ? in place of what it cannot hold.
		if err != nil || slices.ContainsFunc(addedNames, func(name string) bool { return len(name) != utf8.RuneCountInString(name) }) {
			if err = e.readBack(ctx, &t, run, addedNames, err); err != nil {
				return err
			}
		}
		for _, name := range addedNames {
			e.registered[name] = true
		}
	}
	return catalog.AlterPartitions(ctx, &t, slices.Sorted(maps.Keys(altered)), func(name string, p *metastore.Partition) {
		// Hive reads a partition by its own columns, and would show NULL for any that it lacks.
		p.Storage.Columns = t.Storage.Columns
		steerClearOfFastReader(&p.Storage, e.load.planned.Schema[min(len(altered[name].before.Storage.Columns), len(t.Storage.Columns)):])
		altered[name].count(p.Parameters, published)
	})
}

// readBack notes which of the names this run has registered, and fails unless all are.
func (e *ledger) readBack(ctx context.Context, t *metastore.Table, run string, names []string, cause error) error {
	own, err := e.load.warehouse.ownPartitions(ctx, t, run, names)
	for name := range own {
		e.registered[name] = true
	}
	if i := slices.IndexFunc(names, func(name string) bool { return !e.registered[name] }); i >= 0 {
		return cmp.Or(cause, err, fmt.Errorf("the metastore did not keep the name of partition %s; its database must use UTF-8 for such values", names[i]))
	}
	return nil
}

// ownPartitions fetches those of the names that the run has added.
func (w Warehouse) ownPartitions(ctx context.Context, t *metastore.Table, run string, names []string) (map[string]metastore.Partition, error) {
	names, _, err := w.sortOut(ctx, t, names)
	if err != nil {
		return nil, err
	}
	partitions, err := w.Catalog.Partitions(ctx, t, names)
	own := map[string]metastore.Partition{}
	for i, p := range partitions {
		if p.Parameters[commitKey] == run {
			own[names[i]] = p
		}
	}
	return own, err
}

// sortOut divides names by whether t has such a partition.
func (w Warehouse) sortOut(ctx context.Context, t *metastore.Table, names []string) (present, absent []string, err error) {
	all, err := w.Catalog.PartitionNames(ctx, t.Name)
	for _, name := range names {
		if _, found := slices.BinarySearch(all, name); found {
			present = append(present, name)
		} else {
			absent = append(absent, name)
		}
	}
	return present, absent, err
}
