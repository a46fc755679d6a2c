package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"ladle/ingest"
	"ladle/internal/db/sources"
)

// shownChunks keeps the plan of a huge table to a screenful. JSON has them all.
const shownChunks = 12

func (c *command) printPlans(job *ingest.Job) {
	for _, plan := range job.Plans {
		shown := *plan
		shown.Destination.Layout.Properties = nil // a table's own may hold anything, secrets too
		shown.Late = nil
		c.console.result("plan", shown, planText(plan, sources.Redact(c.get("connect")), job.Workers))
	}
	c.printNotes(job)
	c.note("This was a dry run: nothing was changed.")
}

func planText(plan *ingest.Plan, url string, workers int) string {
	var text strings.Builder
	d := plan.Destination
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "Source:\t%s at %s\n", plan.Source(), url)
	if rows := plan.Relation.EstimatedRows; rows > 0 {
		fmt.Fprintf(w, "Size:\tabout %s\n", plural(rows, "row"))
	}
	fmt.Fprintf(w, "Target:\t%s (%s)\nLocation:\t%s\n", d.Name(), d.Mode, d.Location)
	fmt.Fprintf(w, "Format:\t%s\n", strings.TrimSpace(fmt.Sprint(d.Layout.Format, " ", d.Layout.Codec)))
	if d.Zone != "" {
		fmt.Fprintf(w, "Time zone:\t%s\n", d.Zone)
	}
	if d.Buckets != nil {
		fmt.Fprintf(w, "Buckets:\t%d\n", d.Buckets.Count)
	}
	fmt.Fprintln(w, "\nColumns:")
	for i, column := range d.Columns() {
		from := "NULL\t"
		if source := plan.Sources[i]; source >= 0 {
			from = plan.Relation.Columns[source].Name + "\t" + plan.Relation.Columns[source].Type.Name
		}
		var role string
		if key := i - len(d.Schema); key >= 0 {
			if role = "\tpartition"; d.Keys[key].Static != "" {
				from = strconv.Quote(d.Keys[key].Static) + "\t"
			}
		} else if slices.Contains(d.Added, column.Name) {
			role = "\tadded"
		}
		fmt.Fprintf(w, "  %s\t->\t%s\t%s%s\n", from, column.Name, column.Type, role)
	}
	_ = w.Flush() // into memory
	if n := len(plan.Chunks); n > 0 {
		fmt.Fprintf(&text, "\n%s for %s:\n", plural(int64(n), "chunk"), plural(int64(min(workers, n)), "reader"))
	}
	for i, chunk := range plan.Chunks {
		if i < shownChunks-1 || i == len(plan.Chunks)-1 {
			fmt.Fprintf(&text, "  %s\n", chunk)
		} else if i == shownChunks-1 {
			text.WriteString("  ...\n")
		}
	}
	if d.DDL != "" {
		fmt.Fprintf(&text, "\n%s\n", d.DDL)
	}
	return text.String()
}
