package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"text/tabwriter"

	"ladle/internal/batch"
	"ladle/internal/dataset"
	"ladle/metastore"
)

func catTool() tool {
	return tool{
		name: "cat", summary: "Print the rows of a Hive table, directory or file", operand: "DB.TABLE|PATH", run: (*command).cat,
		groups:   []flagGroup{{"Rows", on("limit N", "Stop after this many rows")}, textFlags, inputFlags, hadoopFlags, outputFlags},
		examples: []string{"mart.orders --limit 10", "/user/etl/orders --json"},
	}
}

// errOutputClosed means that a reader such as head has seen enough.
var errOutputClosed = errors.New("the output was closed")

func (c *command) cat(ctx context.Context) error {
	limit, err := c.number("limit", math.MaxInt64)
	if err != nil {
		return err
	} else if limit < 0 {
		return errors.New("--limit cannot be negative")
	}
	d, err := c.findDataset(ctx, c.operand)
	if err != nil {
		return err
	}
	defer d.Close()
	p := newRowPrinter(c.console)
	p.header(d.Schema)
	err = d.Scan(ctx, c.stores, func(schema batch.Schema, b *batch.Batch) (bool, error) {
		p.header(schema)
		for row := 0; row < b.Rows && limit > 0; row, limit = row+1, limit-1 {
			p.row(schema, b, row)
		}
		return limit > 0, p.flush()
	})
	if err == nil {
		err = p.flush()
	}
	return err
}

var tableNamePattern = regexp.MustCompile(`^\w+(\.\w+)?$`)

// findDataset takes a word that could be either as a table if there is one, and else as a path.
func (c *command) findDataset(ctx context.Context, text string) (_ *dataset.Source, err error) {
	var d dataset.Dataset
	if err := c.openStores(); err != nil {
		return nil, err
	}
	if d.Layout.Delimiters, err = c.inputDelimiters(); err != nil {
		return nil, err
	}
	if d.Location, err = c.stores.Resolve(text); err != nil {
		return nil, err
	} else if !tableNamePattern.MatchString(text) {
		return dataset.ListPath(ctx, c.stores, d)
	}
	w, err := c.openWarehouse(ctx)
	if err == nil {
		t, tableErr := w.Table(ctx, parseTableName(text, defaultDatabase))
		if err = tableErr; err == nil {
			return c.tableSource(ctx, w, t, nil)
		}
	}
	if fs, fsErr := c.stores.FS(ctx, d.Location); fsErr == nil {
		if _, statErr := fs.Stat(ctx, d.Location.Path); statErr == nil && (c.catalog == nil || errors.Is(err, metastore.ErrNotFound)) {
			return dataset.ListPath(ctx, c.stores, d)
		}
	}
	return nil, err
}

// A rowPrinter writes a header and tab-separated rows, aligned on a terminal, or else JSON lines.
type rowPrinter struct {
	io.Writer
	flushTo func() error
	json    bool
	null    string
	names   []string
	line    []byte
}

func newRowPrinter(c *console) *rowPrinter {
	if width(c.out) > 0 && !c.json {
		w := tabwriter.NewWriter(c.out, 0, 0, 2, ' ', 0)
		return &rowPrinter{Writer: w, flushTo: w.Flush, null: "NULL"}
	}
	w := bufio.NewWriterSize(c.out, 1<<16)
	return &rowPrinter{Writer: w, flushTo: w.Flush, json: c.json, null: `\N`}
}

// cellEscaper keeps a value on its line and out of the terminal's controls.
var cellEscaper = strings.NewReplacer(`\`, `\\`, "\t", `\t`, "\n", `\n`, "\r", `\r`, "\v", `\v`, "\f", `\f`, "\x1b", `\e`)

// header names the columns, unless they are those of the rows before.
func (p *rowPrinter) header(schema batch.Schema) {
	if names := schema.Names(); !p.json && !slices.Equal(names, p.names) {
		p.names = slices.Clone(names)
		for i, name := range names {
			names[i] = cellEscaper.Replace(name)
		}
		fmt.Fprintln(p, strings.Join(names, "\t"))
	}
}

func (p *rowPrinter) row(schema batch.Schema, b *batch.Batch, row int) {
	if p.json {
		p.line = append(b.SpellJSON(p.line[:0], schema, row), '\n')
		_, _ = p.Write(p.line) // flush reports a failure
		return
	}
	p.line = p.line[:0]
	for c, v := range b.Columns {
		if c > 0 {
			p.line = append(p.line, '\t')
		}
		start := len(p.line)
		if v.IsNull(row) {
			p.line = append(p.line, p.null...)
		} else if p.line = v.Spell(p.line, row); v.Type.Kind.IsText() {
			p.line = append(p.line[:start], cellEscaper.Replace(string(p.line[start:]))...)
		}
	}
	_, _ = p.Write(append(p.line, '\n')) // flush reports a failure
}

func (p *rowPrinter) flush() error {
	err := p.flushTo()
	if errors.Is(err, syscall.EPIPE) {
		return errOutputClosed
	}
	return err
}
