package acid

import (
	"cmp"
	"fmt"
	"slices"

	"ladle/metastore"
)

// A choice is a directory to read. The writes up to after are read from others.
type choice struct {
	version
	after int64
}

// chooseBase returns the newest base that s can use, or nil. compacted tells a
// compactor's base, which has many writes, from an overwrite's, which has one.
func chooseBase(versions []version, s metastore.Snapshot, compacted func(version) (bool, error)) (*version, error) {
	bases := visible(versions, basePrefix, s)
	slices.SortFunc(bases, func(a, b version) int {
		return cmp.Or(cmp.Compare(b.high, a.high), cmp.Compare(b.compactor, a.compactor))
	})
	var tooNew error
	for _, base := range bases {
		committed, settled := s.Writes.Has(base.high), s.SettledThrough(base.high)
		if committed && settled {
			return &base, nil
		}
		switch merged, err := compacted(base); {
		case err != nil:
			return nil, err
		case merged && settled, !merged && committed:
			return &base, nil
		case merged:
			tooNew = fmt.Errorf("%s has writes that the metastore does not know as finished, and the files before it may be gone; "+
				"run again, or if the files were copied from another table, move the rows with Hive's EXPORT and IMPORT", base.name)
		}
	}
	return nil, tooNew
}

// visible leaves out what a compactor has not committed.
func visible(versions []version, prefix string, s metastore.Snapshot) []version {
	return slices.DeleteFunc(slices.Clone(versions), func(v version) bool {
		return v.prefix != prefix || v.compactor != 0 && !s.Transactions.Has(v.compactor)
	})
}

// chooseDeltas covers the committed writes after a base once each, passing over what
// compaction has left behind. Inserts and deletes are chosen apart, since Hive 3's
// compactor brings its two directories into view one after the other.
func chooseDeltas(versions []version, prefix string, covered int64, s metastore.Snapshot) (chosen []choice) {
	deltas := visible(versions, prefix, s)
	slices.SortFunc(deltas, func(a, b version) int {
		return cmp.Or(cmp.Compare(a.low, b.low), cmp.Compare(b.high, a.high), cmp.Compare(a.statement, b.statement), cmp.Compare(b.compactor, a.compactor))
	})
	var last choice
	for _, d := range deltas {
		switch {
		case d.high > covered && s.Writes.Count(max(d.low, covered+1), d.high) > 0:
			last, covered = choice{d, covered}, d.high
		case len(chosen) > 0 && d.low == last.low && d.high == last.high && last.statement != noStatement && d.statement != last.statement:
			last.version = d
		default:
			continue
		}
		chosen = append(chosen, last)
	}
	return chosen
}
