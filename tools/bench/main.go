// Bench times Ladle beside other tools on generated tables, checks what each
// produced, and prints Markdown. It runs under tools/servers: see docs/performance.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"strings"
	"syscall"
)

type options struct {
	rows, runs           int
	ladle, keep, chart   string
	peers, verbose, list bool
	cases                []benchCase
}

func main() {
	log.SetFlags(log.Ltime)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var err error
	if len(os.Args) == 5 && os.Args[1] == floorMode {
		err = readAndDiscard(ctx, os.Args[2], os.Args[3], os.Args[4])
	} else if o := parseFlags(); o.list {
		for _, c := range o.cases {
			fmt.Println(c.name)
		}
	} else {
		err = run(ctx, o)
	}
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func parseFlags() options {
	o := options{cases: allCases()}
	flag.IntVar(&o.rows, "rows", fullSize, "rows of lineitem, which the other tables scale with")
	flag.IntVar(&o.runs, "runs", 3, "runs to take the median of; what is slower than "+slow.String()+" runs once")
	flag.StringVar(&o.ladle, "ladle", "bin/ladle", "the `binary` to time")
	flag.StringVar(&o.keep, "keep", "", "keep the generated tables and their checksums under this `name`, and reuse them")
	flag.StringVar(&o.chart, "chart", "", "draw the headline cases in this SVG `file`")
	flag.BoolVar(&o.peers, "peers", true, "also time Spark and Sqoop")
	flag.BoolVar(&o.verbose, "verbose", false, "print each command line")
	flag.BoolVar(&o.list, "list", false, "name the cases, and run none")
	flag.Func("cases", "run only the cases whose names match this `regexp`", func(value string) error {
		pattern, err := regexp.Compile(value)
		if err != nil {
			return err
		}
		o.cases = slices.DeleteFunc(o.cases, func(c benchCase) bool { return !pattern.MatchString(c.name) })
		if len(o.cases) == 0 {
			return errors.New("no case matches; -list names them")
		}
		return nil
	})
	flag.Parse()
	if o.rows < 1000 || o.runs < 1 || flag.NArg() > 0 {
		log.Fatal("bench takes only flags, at least 1000 rows and at least 1 run")
	}
	if !regexp.MustCompile(`^[a-z0-9_]{0,20}$`).MatchString(o.keep) {
		log.Fatal("-keep takes up to 20 small letters, digits and underscores")
	}
	return o
}

func run(ctx context.Context, o options) (err error) {
	b, err := newBench(ctx, o)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.close()) }()
	fmt.Print(tableHeader)
	var outcomes []outcome
	var failed []string
	for _, c := range o.cases {
		out := b.runCase(c)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		fmt.Println(out.row())
		if outcomes = append(outcomes, out); len(out.failed) > 0 {
			failed = append(failed, c.name)
		}
	}
	fmt.Print("\n", b.describeMachine())
	if o.chart != "" {
		err = os.WriteFile(o.chart, []byte(chart(outcomes)), 0o644)
	}
	if len(failed) > 0 {
		err = errors.Join(err, fmt.Errorf("these cases failed: %s", strings.Join(failed, ", ")))
	}
	return err
}
