package acid

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"ladle/internal/store"
)

// EmptyBase is always committed, and hides nothing but original files.
const EmptyBase = basePrefix + "0000000"

// NeedsEmptyBase reports whether a partition should get one before an overwrite's.
// Hive 3 refuses to read a partition whose only base has not committed.
func NeedsEmptyBase(ctx context.Context, files store.FS, dir string) (bool, error) {
	versions, originals, err := survey(ctx, files, dir)
	return len(originals) == 0 && !slices.ContainsFunc(versions, func(v version) bool { return v.prefix == basePrefix }), err
}

// FindWrite reports whether a partition has a delta of just that write, and whether it has any directory that covers it.
func FindWrite(ctx context.Context, files store.FS, dir string, write int64) (own, covered bool, err error) {
	versions, _, err := survey(ctx, files, dir)
	for _, v := range versions {
		own = own || v.prefix != basePrefix && v.low == write && v.high == write
		covered = covered || v.low <= write && write <= v.high
	}
	return own, covered, err
}

// survey takes a missing directory for an empty one.
func survey(ctx context.Context, files store.FS, dir string) (versions []version, originals []store.Entry, err error) {
	entries, err := files.List(ctx, dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	return classify(entries)
}
