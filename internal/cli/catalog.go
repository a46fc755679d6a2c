package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"

	"ladle/ddl"
	"ladle/metastore"
)

func (c *command) createDatabase(ctx context.Context) error {
	database := metastore.Database{Name: strings.ToLower(c.operand)}
	if err := ddl.CheckName("database", database.Name); err != nil {
		return err
	}
	w, err := c.openWarehouse(ctx)
	if err != nil {
		return err
	}
	if c.has("location") {
		location, err := c.resolveTarget(c.get("location"))
		if err != nil {
			return err
		}
		database.Location = location.String()
	}
	state := "Created database"
	if err := w.Catalog.CreateDatabase(ctx, database); errors.Is(err, metastore.ErrExists) {
		if state = "Kept the existing database"; !c.has("if-not-exists") {
			return fmt.Errorf("%w; add --if-not-exists to accept that", err)
		}
	} else if err != nil {
		return err
	}
	stored, err := w.Catalog.Database(ctx, database.Name)
	if err != nil {
		return err
	}
	c.console.result("database", stored, fmt.Sprintf("%s %s at %s.", state, stored.Name, stored.Location))
	c.noteEmbedded()
	return nil
}

func (c *command) describe(ctx context.Context) error {
	w, err := c.openWarehouse(ctx)
	if err != nil {
		return err
	}
	t, err := w.Table(ctx, parseTableName(c.operand, defaultDatabase))
	if err != nil {
		return err
	}
	// Tables of storage handlers carry their credentials.
	for _, parameters := range []map[string]string{t.Parameters, t.Storage.SerDeParameters} {
		maps.DeleteFunc(parameters, func(key, _ string) bool { return secretKey.MatchString(key) })
	}
	c.console.result("table", struct {
		Table *metastore.Table `json:"table"`
	}{t}, tableText(t))
	return nil
}

var secretKey = regexp.MustCompile(`(?i)password|secret|jdbc\.url`)

func tableText(t *metastore.Table) string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "Table:\t%s (%s)\n", t.Name, strings.ToLower(strings.TrimSuffix(t.Type, "_TABLE")))
	if name, err := ddl.FormatOf(t.Storage); err == nil {
		fmt.Fprintf(w, "Format:\t%s\n", name)
	}
	fmt.Fprintf(w, "Location:\t%s\n", t.Storage.Location)
	rest := maps.Clone(t.Parameters)
	for _, statistic := range [][2]string{{"numRows", "Rows"}, {"numFiles", "Files"}, {"totalSize", "Bytes"}} {
		if n, err := strconv.ParseInt(rest[statistic[0]], 10, 64); err == nil && n >= 0 {
			fmt.Fprintf(w, "%s:\t%s\n", statistic[1], humanize.Comma(n))
			delete(rest, statistic[0])
		}
	}
	printColumns(w, "Columns", t.Storage.Columns)
	printColumns(w, "Partitioned by", t.PartitionKeys)
	if len(rest) > 0 {
		fmt.Fprintln(w, "\nProperties:")
	}
	for _, key := range slices.Sorted(maps.Keys(rest)) {
		fmt.Fprintf(w, "  %s\t%s\n", key, cellEscaper.Replace(rest[key]))
	}
	_ = w.Flush() // into memory
	return strings.TrimSuffix(text.String(), "\n")
}

func printColumns(w *tabwriter.Writer, title string, columns []metastore.Column) {
	if len(columns) > 0 {
		fmt.Fprintf(w, "\n%s:\n", title)
	}
	for _, column := range columns {
		fmt.Fprintln(w, strings.TrimSuffix("  "+column.Name+"\t"+column.Type+"\t"+cellEscaper.Replace(column.Comment), "\t"))
	}
}
