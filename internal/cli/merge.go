package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"ladle/ingest"
	"ladle/internal/commit"
	"ladle/internal/dataset"
	"ladle/internal/format"
)

func mergeTool() tool {
	return tool{
		name: "merge", summary: "Lay one directory's rows over another's, by key", run: (*command).merge,
		groups: []flagGroup{{"Merge", slices.Concat(
			on("new-data DIR", "The newer rows"),
			on("onto DIR", "The older rows"),
			on("target-dir DIR", "Directory to create, in the same format"),
			on("merge-key A,B", "Columns that identify a row, by name or counted from 1"),
			on("columns A,B", "Names for the first columns of text"),
			declare(accepted, "Ladle reads the files without a generated class", "class-name NAME", "jar-file FILE"),
		)}, inputFlags, textFlags, hadoopFlags, outputFlags},
		examples: []string{"--new-data orders_new --onto orders \\\n--target-dir orders_merged --merge-key id"},
	}
}

func (c *command) merge(ctx context.Context) error {
	var errs []error
	for _, flag := range []string{"new-data", "onto", "target-dir", "merge-key"} {
		if len(c.list(flag)) == 0 {
			errs = append(errs, fmt.Errorf("merge needs %s", dashed(flag)))
		}
	}
	delimiters, err := c.inputDelimiters()
	if err := errors.Join(append(errs, err, c.openStores())...); err != nil {
		return err
	}
	layout := format.Layout{Delimiters: delimiters}
	o := ingest.Overlay{
		Newer: dataset.Dataset{Layout: layout}, Older: dataset.Dataset{Layout: layout}, Key: c.list("merge-key"), Columns: c.list("columns"),
		Target: &ingest.Directory{Stores: c.stores, Layout: layout, Mode: commit.Create},
	}
	errs = make([]error, 3)
	o.Newer.Location, errs[0] = c.stores.Resolve(c.get("new-data"))
	o.Older.Location, errs[1] = c.stores.Resolve(c.get("onto"))
	o.Target.Location, errs[2] = c.resolveTarget(c.get("target-dir"))
	if err := errors.Join(errs...); err != nil {
		return err
	}
	counts, err := o.Run(ctx)
	if errors.Is(err, commit.ErrOccupied) {
		return fmt.Errorf("output directory %s already exists; name a new one with --target-dir", o.Target.Location)
	} else if err != nil {
		return err
	}
	c.console.result("summary", counts, fmt.Sprintf("Merged into %s: %s in %s.",
		o.Target.Location, plural(counts.Rows, "row"), plural(counts.Files, string(o.Target.Layout.Format)+" file")))
	return nil
}
