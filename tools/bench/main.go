// Bench times Ladle and other tools as they import the same generated tables,
// checks that each loaded the source's rows, and prints Markdown. It runs under
// tools/servers: see docs/testing.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
)

type options struct {
	rows, runs int
	ladle      string // the binary
	memory     bool
	databases  []database
	tables     []table
	formats    []format
	tools      []tool
}

func main() {
	log.SetFlags(log.Ltime)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var err error
	if len(os.Args) == 4 && os.Args[1] == floorMode {
		err = readAndDiscard(ctx, os.Args[2], os.Args[3])
	} else {
		err = run(ctx, parseFlags())
	}
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func parseFlags() options {
	o := options{databases: databases, tables: tables, formats: formats, tools: tools}
	flag.IntVar(&o.rows, "rows", 3_000_000, "rows of lineitem; documents has a third as many")
	flag.IntVar(&o.runs, "runs", 1, "runs of each tool, of which the median is reported")
	flag.StringVar(&o.ladle, "ladle", "bin/ladle", "the binary to time")
	flag.BoolVar(&o.memory, "memory", true, "also measure Ladle's memory at -m 4, at 1x and 10x the rows of lineitem")
	subsetFlag("databases", &o.databases, func(d database) string { return d.name })
	subsetFlag("tables", &o.tables, func(t table) string { return t.name })
	subsetFlag("formats", &o.formats, func(f format) string { return string(f) })
	subsetFlag("tools", &o.tools, func(t tool) string { return t.name })
	flag.Parse()
	if o.rows < 10 || o.runs < 1 || flag.NArg() > 0 {
		log.Fatal("bench takes only flags, at least 10 rows and at least 1 run")
	}
	return o
}

// subsetFlag defines a flag that narrows a list to the items it names.
func subsetFlag[T any](name string, list *[]T, nameOf func(T) string) {
	all := *list
	var names []string
	for _, item := range all {
		names = append(names, nameOf(item))
	}
	choices := strings.Join(names, ",")
	flag.Func(name, "some of `"+choices+"` (default all)", func(value string) error {
		*list = nil
		for wanted := range strings.SplitSeq(value, ",") {
			i := slices.Index(names, wanted)
			if i < 0 {
				return fmt.Errorf("%q is not one of %s", wanted, choices)
			}
			*list = append(*list, all[i])
		}
		return nil
	})
}

func run(ctx context.Context, o options) (err error) {
	b, err := newBench(o)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.close()) }()
	for _, d := range o.databases {
		if err := b.runDatabase(ctx, d); err != nil {
			return fmt.Errorf("%s: %w", d.name, err)
		}
	}
	return nil
}
