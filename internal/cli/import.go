package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"ladle/ingest"
	"ladle/internal/db"
	"ladle/internal/format/codec"
	"ladle/internal/suggest"
	"ladle/typemap"
)

// maxWorkers is far above what any database server would let one client open.
const maxWorkers = 1024

func (c *command) checkSelection() error {
	if !c.has("table") && !c.has("query") {
		return errors.New("name what to import with --table or --query")
	}
	return c.exclusive("table", "query")
}

func (c *command) importOne(ctx context.Context) error {
	if err := c.checkSelection(); err != nil {
		return err
	}
	return c.runImport(ctx, c.chooseTargets, c.oneSelection)
}

func (c *command) importAll(ctx context.Context) error {
	if flag := c.given("hive-table", "hcatalog-table"); flag != "" {
		return fmt.Errorf("%s names one table; import-all-tables keeps each table's name", flag)
	}
	return c.runImport(ctx, c.chooseAllTargets, c.everyTable)
}

func (c *command) createTable(ctx context.Context) error {
	if !c.has("table") {
		return errors.New("name the source table with --table")
	}
	c.schemaOnly = true
	return c.runImport(ctx, c.hiveTargets, c.oneSelection)
}

func (c *command) oneSelection(context.Context) ([]db.Selection, error) {
	return []db.Selection{c.selection()}, nil
}

func (c *command) selection() db.Selection {
	return db.Selection{
		Table: c.get("table"), Query: c.get("query"), Columns: c.list("columns"), Where: c.get("where"),
		SplitBy: c.get("split-by"), BoundaryQuery: c.get("boundary-query"),
	}
}

func (c *command) everyTable(ctx context.Context) (selections []db.Selection, err error) {
	tables, err := c.source.Tables(ctx)
	if err != nil {
		return nil, err
	}
	excluded := c.list("exclude-tables")
	for _, name := range excluded {
		// A table that is gone is no matter, but a slip would copy one that was meant to stay out.
		if i := slices.IndexFunc(tables, func(t string) bool { return strings.EqualFold(t, name) }); i >= 0 && !slices.Contains(tables, name) {
			return nil, fmt.Errorf("--exclude-tables names %q, but the table is spelled %q", name, tables[i])
		} else if i < 0 {
			slog.Warn(fmt.Sprintf("--exclude-tables names %q, which is not there%s.", name, suggest.Hint(name, tables)))
		}
	}
	for _, table := range tables {
		if slices.Contains(excluded, table) {
			c.console.result("skipped", map[string]string{"table": table}, "Skipping table: "+table)
		} else {
			selections = append(selections, db.Selection{Table: table})
		}
	}
	if len(tables) == 0 {
		return nil, errors.New("the database has no tables; check its name in --connect, or name another schema with --schema")
	}
	return selections, nil
}

// A targetFinder gives the target for a source table, whose name is empty for a query.
type targetFinder func(ctx context.Context, table string) (ingest.Target, error)

// runImport checks every flag before it asks for a password or connects to anything.
func (c *command) runImport(ctx context.Context, targets func() (targetFinder, error), selections func(context.Context) ([]db.Selection, error)) error {
	options, optionsErr := c.importOptions()
	find, targetsErr := targets()
	if err := errors.Join(optionsErr, targetsErr); err != nil {
		return err
	}
	if err := c.connectAndImport(ctx, options, find, selections); err != nil {
		return importFailed{err}
	}
	return nil
}

// importFailed carries the words that scripts look for.
type importFailed struct{ error }

func (e importFailed) Unwrap() error { return e.error }

func (c *command) connectAndImport(ctx context.Context, options ingest.Options, find targetFinder, selections func(context.Context) ([]db.Selection, error)) error {
	if err := c.connect(ctx); err != nil {
		return err
	}
	start := time.Now()
	selected, err := selections(ctx)
	if err != nil || len(selected) == 0 {
		return err
	}
	transfers := make([]ingest.Transfer, len(selected))
	for i, s := range selected {
		transfers[i].Selection = s
		if transfers[i].Target, err = find(ctx, s.Table); err != nil {
			return err
		}
	}
	options.Stores = c.stores
	job, err := ingest.Prepare(ctx, c.source, transfers, options)
	if err != nil {
		return err
	}
	defer job.Close()
	if job.Increment != nil {
		c.printBounds(job.Increment)
	}
	if options.DryRun {
		c.printPlans(job)
		return nil
	}
	stopProgress := c.showProgress(job)
	committed, err := job.Run(ctx)
	stopProgress()
	for i := 0; i < len(committed) && !job.Idle; i++ {
		c.saveAvroSchema(job.Plans[committed[i]].Destination)
	}
	c.printSummary(job, committed, time.Since(start))
	return err
}

func (c *command) importOptions() (ingest.Options, error) {
	o := ingest.Options{Relaxed: c.has("relaxed-isolation"), DryRun: c.has("dry-run"), NoRows: c.schemaOnly, Evolve: c.has("evolve-schema")}
	var errs [10]error
	errs[8] = c.incrementalOptions(&o)
	o.Validate, errs[9] = c.validation()
	errs[6] = c.limits(&o)
	o.Engine, errs[7] = c.engine()
	o.Workers, errs[0] = c.workers()
	o.Overrides, errs[1] = c.overrides()
	o.DelimsReplacement, errs[2] = c.delimsReplacement()
	if c.has("time-zone") {
		o.Zone, errs[3] = typemap.LoadZone(c.get("time-zone"))
	}
	o.Compress = c.has("compress") || c.define("mapreduce.output.fileoutputformat.compress", "mapred.output.compress") == "true"
	name := c.get("compression-codec")
	if o.Compress {
		name = cmp.Or(name, c.define("mapreduce.output.fileoutputformat.compress.codec", "mapred.output.compression.codec"))
	}
	if name != "" {
		o.Codec, errs[4] = codec.Parse(name)
	}
	if base := c.define("mapreduce.output.basename"); base != "" && base != "part" {
		errs[5] = errors.New("-D mapreduce.output.basename is not supported; files are named part-m-00000 and upward")
	}
	return o, errors.Join(errs[:]...)
}

func (c *command) limits(o *ingest.Options) error {
	rate, rateErr := c.number("max-rows-per-second", 0)
	partitions, partitionsErr := c.number("max-partitions", ingest.DefaultMaxPartitions)
	size, sizeErr := humanize.ParseBytes(cmp.Or(c.get("max-file-size"), "0"))
	o.RowsPerSecond, o.MaxPartitions, o.MaxFileSize = rate, int(partitions), int64(size)
	if sizeErr != nil {
		sizeErr = fmt.Errorf("--max-file-size takes a size such as 256MiB, not %q", c.get("max-file-size"))
	} else if c.has("max-file-size") && o.MaxFileSize < 1<<10 {
		sizeErr = fmt.Errorf("--max-file-size %s is under 1KiB; give a unit, as in 256MiB", c.get("max-file-size"))
	}
	if rateErr == nil && c.has("max-rows-per-second") && rate < 1 {
		rateErr = errors.New("--max-rows-per-second must be at least 1")
	}
	if partitionsErr == nil && partitions < 1 {
		partitionsErr = errors.New("--max-partitions must be at least 1")
	}
	return errors.Join(rateErr, partitionsErr, sizeErr)
}

// define returns the -D setting of the first of the keys that has one.
func (c *command) define(keys ...string) (value string) {
	for _, key := range keys {
		value = cmp.Or(value, c.defines[key])
	}
	return value
}

func (c *command) workers() (int, error) {
	n, err := c.number("num-mappers", ingest.DefaultWorkers)
	switch {
	case err != nil:
		return 0, err
	case c.schemaOnly:
		return 1, nil
	case n < 1:
		slog.Warn(fmt.Sprintf("-m %d is below 1; as in Sqoop, %d readers are used.", n, ingest.DefaultWorkers))
		return ingest.DefaultWorkers, nil
	case n > maxWorkers:
		return 0, fmt.Errorf("-m %d is above the limit of %d readers", n, maxWorkers)
	}
	return int(n), nil
}

// overrides lets Java classes shape only a directory. As in Sqoop, they leave a Hive column's type alone.
func (c *command) overrides() ([]typemap.Override, error) {
	java, err := typemap.ParseJavaOverrides(c.get("map-column-java"))
	if err != nil {
		return nil, fmt.Errorf("--map-column-java: %w", err)
	}
	for i := range java {
		if c.intoHive() {
			java[i] = typemap.Override{Column: java[i].Column}
		}
	}
	hive, err := typemap.ParseHiveOverrides(c.get("map-column-hive"))
	if err != nil {
		return nil, fmt.Errorf("--map-column-hive: %w", err)
	}
	return append(java, hive...), nil
}

func (c *command) delimsReplacement() (*string, error) {
	if c.has("hive-drop-import-delims") {
		return new(""), c.exclusive("hive-drop-import-delims", "hive-delims-replacement")
	}
	return c.javaString("hive-delims-replacement"), nil
}
