// Package dataset treats the files under one location as rows: what a Hive table
// and a plain directory have in common.
package dataset

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"

	"ladle/internal/batch"
	"ladle/internal/format"
	"ladle/internal/store"
)

// Stores finds file systems.
type Stores interface {
	// Resolve qualifies a path as Hadoop would.
	Resolve(text string) (store.Location, error)
	FS(ctx context.Context, l store.Location) (store.FS, error)
}

// A Dataset is plain data that says where rows lie and how.
type Dataset struct {
	Location store.Location `json:"location"`
	// Layout has no Format if each file must tell its own.
	Layout format.Layout `json:"layout"`
	// Schema is nil if each file must tell its own.
	Schema batch.Schema `json:"schema"`
	// Zone is the one in which moments are shown as timestamps, if any are.
	Zone string `json:"zone,omitempty"`
}

// sharedPattern matches the usual places of homes, warehouses and Hive's databases.
var sharedPattern = regexp.MustCompile(`^/((user|home|Users)(/[^/]+)?|root|tmp|(user|apps)/hive/warehouse|warehouse(/tablespace(/(external|managed)(/hive)?)?)?|(.*/)?[^/=]*\.db)?$`)

// CheckReplaceable refuses a location that holds more than one table's rows: a
// root, a home, a warehouse or a database. The shared locations add to the usual ones.
func CheckReplaceable(l store.Location, shared []store.Location, more ...store.Location) error {
	refused := sharedPattern.MatchString(l.Path)
	for _, s := range slices.Concat(shared, more) {
		refused = refused || l.Contains(s)
	}
	if refused {
		return fmt.Errorf("refusing to replace all of %s, which is a root, a home, a warehouse or a database; name a directory beneath it, such as %s",
			l, path.Join(l.Path, "TABLE"))
	}
	return nil
}
