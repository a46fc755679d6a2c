package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"ladle/ingest"
	"ladle/internal/compare"
)

var validateFlags = flagGroup{"Validation", slices.Concat(
	on("validate", "Read the new rows back, and commit only if their count and checksums agree with the source's"),
	declare(honoured, "Only Sqoop's own classes, and any difference stops the run",
		"validator CLASS", "validation-threshold CLASS", "validation-failurehandler CLASS"),
)}

// validation reports whether to validate. As in Sqoop, naming a class does not ask for that.
func (c *command) validation() (bool, error) {
	errs := []error{c.exclusive("validate", "call")}
	for _, flag := range []string{"validator", "validation-threshold", "validation-failurehandler"} {
		switch class := c.get(flag); strings.TrimPrefix(class, "org.apache.sqoop.validation.") {
		case "", "RowCountValidator", "AbsoluteValidationThreshold", "AbortOnFailureHandler":
		case "LogOnFailureHandler":
			slog.Warn("Rows that fail validation are never committed, whatever --validation-failurehandler says.")
		default:
			errs = append(errs, fmt.Errorf("%s %s is a Java class, which Ladle cannot run; leave it out", dashed(flag), class))
		}
	}
	return c.has("validate"), errors.Join(errs...)
}

// printValidated names the columns, if any, of which only the NULLs could be compared.
func (c *command) printValidated(unaudited []string) {
	if !c.has("validate") {
		return
	}
	c.console.sqoopLog("validation.RowCountValidator", "Data successfully validated")
	text := "  Validated: row counts and checksums agree."
	if len(unaudited) > 0 {
		text += " Of " + strings.Join(unaudited, ", ") + ", which the database spells in its own way, only the NULLs were compared."
	}
	c.console.result("validated", map[string][]string{"only_nulls": unaudited}, text)
}

func verifyTool() tool {
	return tool{
		name: "verify", summary: "Show how a Hive table differs from its source", run: (*command).verify,
		groups: []flagGroup{connectionFlags, selectionFlags, {"Comparing", slices.Concat(
			on("hcatalog-table|hive-table NAME", "The Hive table, or DB.NAME (default: the source table's name)"),
			on("key A,B", "Columns that pair the rows (default: the primary key, else --split-by)"),
			on("hcatalog-partition-keys|hive-partition-key A,B", "Compare only the partitions in which these columns..."),
			on("hcatalog-partition-values|hive-partition-value X,Y", "...have these values"),
			borrow("hcatalog-database", "num-mappers", "time-zone", "hive-drop-import-delims", "hive-delims-replacement"),
		)}, hadoopFlags, outputFlags},
		examples: []string{exampleConnection + " \\\n--table orders --hive-table mart.orders"},
	}
}

// borrow picks some of import's flags.
func borrow(names ...string) []flag {
	return slices.DeleteFunc(slices.Concat(hiveFlags.flags, readingFlags.flags, typeFlags.flags), func(f flag) bool { return !slices.Contains(names, f.name) })
}

func (c *command) verify(ctx context.Context) error {
	options, optionsErr := c.importOptions()
	filter, filterErr := c.partitionFilter()
	name, nameErr := c.hiveName(c.get("table"))
	if c.has("query") && !c.has("hcatalog-table") {
		nameErr = errors.New("name the Hive table that the --query filled, with --hive-table")
	}
	if err := errors.Join(c.checkSelection(), optionsErr, filterErr, nameErr); err != nil {
		return err
	}
	if err := c.connect(ctx); err != nil {
		return err
	}
	w, err := c.openWarehouse(ctx)
	if err != nil {
		return err
	}
	t, err := w.Table(ctx, name)
	if err != nil {
		return err
	}
	table, err := w.Source(ctx, t, filter)
	if err != nil {
		return err
	}
	defer table.Close()
	options.Stores = c.stores
	v, err := ingest.Verify(ctx, c.source, c.selection(), table, c.list("key"), options)
	if err != nil {
		return err
	}
	c.console.result("verdict", v, verdictText(v))
	if c.noteEmbedded(); !v.Equal {
		return fmt.Errorf("table %s differs from %s", v.Table, v.Source)
	}
	return nil
}

func verdictText(v *ingest.Verdict) string {
	if v.Equal {
		return fmt.Sprintf("Table %s equals %s: %s, %s.", v.Table, v.Source, plural(v.TableRows, "row"), plural(int64(len(v.Compared)), "column"))
	}
	lines := []string{fmt.Sprintf("Table %s has %s, and %s has %s.", v.Table, plural(v.TableRows, "row"), v.Source, plural(v.SourceRows, "row"))}
	if v.Absent != nil {
		lines = append(lines, "Columns that the table lacks: "+strings.Join(v.Absent, ", "))
	}
	if v.Columns != nil {
		lines = append(lines, "Columns that differ: "+strings.Join(v.Columns, ", "))
	}
	if len(v.Samples) > 0 {
		lines = append(lines, fmt.Sprintf("Keys that differ: %s%d changed, %d missing from the table, %d extra in it",
			map[bool]string{true: "at least "}[v.Partial], v.Changed, v.Missing, v.Extra))
	}
	for _, s := range v.Samples {
		lines = append(lines, "  "+s.Key+": "+sampleText(s))
	}
	if v.Key == nil && len(v.Samples) > 0 {
		lines = append(lines, "With no key, a changed row counts as one missing and one extra; name a key with --key.")
	}
	return strings.Join(lines, "\n")
}

func sampleText(s compare.Sample) string {
	var values []string
	for _, v := range s.Values {
		values = append(values, fmt.Sprintf("%s is %s in the source, and %s in the table", v.Column, v.Source, v.Table))
	}
	return cmp.Or(strings.Join(values, "; "), fmt.Sprintf("%s in the source, and %d in the table", plural(int64(s.SourceRows), "row"), s.TableRows))
}
