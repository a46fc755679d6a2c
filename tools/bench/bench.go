package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"ladle/internal/testenv/engine"
)

const readers = 2

func setting(name string) string {
	value := os.Getenv("LADLE_TEST_" + name)
	if value == "" {
		log.Fatalf("LADLE_TEST_%s is not set: run `make bench`", name)
	}
	return value
}

// A bench is one run's scratch directory and Hive database, and the Spark that judges the results.
type bench struct {
	options
	dir, schema string
	metastore   string
	spark       *engine.Session
	checksums   map[string][]string // by source table
}

func newBench(o options) (b *bench, err error) {
	b = &bench{options: o, metastore: "thrift://" + setting("METASTORE2"), checksums: map[string][]string{}}
	if b.ladle, err = filepath.Abs(o.ladle); err != nil {
		return nil, err
	}
	if b.spark, err = engine.Dial(setting("SPARK")); err != nil {
		return nil, err
	}
	if b.dir, err = os.MkdirTemp("", "ladle_bench_"); err != nil {
		return nil, err
	}
	b.schema = filepath.Base(b.dir)
	return b, errors.Join(
		os.WriteFile(b.passwordFile(), []byte(setting("PASSWORD")), 0o600),
		b.execSpark(
			"SET spark.sql.codegen.wholeStage=true", "SET spark.sql.codegen.factoryMode=FALLBACK", "SET spark.sql.leafNodeDefaultParallelism=2",
			fmt.Sprintf("CREATE DATABASE %s LOCATION 'file://%s/warehouse'", b.schema, b.dir), "USE "+b.schema,
			// The first tool must not pay for loading the metastore's classes.
			"CREATE TABLE "+targetTable+" STORED AS ORC AS SELECT 1 AS id", "DROP TABLE "+targetTable))
}

func (b *bench) close() error {
	return errors.Join(b.execSpark("DROP DATABASE "+b.schema+" CASCADE"), b.spark.Close(), os.RemoveAll(b.dir))
}

// targetTable is where each tool loads, and is dropped after each run.
const targetTable = "target"

func (b *bench) targetDir() string    { return filepath.Join(b.dir, "warehouse", targetTable) }
func (b *bench) passwordFile() string { return filepath.Join(b.dir, "password") }

func (b *bench) execSpark(statements ...string) error {
	for _, sql := range statements {
		if _, err := b.spark.Query(sql); err != nil {
			return fmt.Errorf("spark: %.60s: %w", sql, err)
		}
	}
	return nil
}

func (b *bench) runDatabase(ctx context.Context, d database) error {
	return withSource(ctx, d, b.schema, func(s source) error {
		for _, t := range b.tables {
			data, err := s.generate(ctx, t, b.rows)
			if err != nil {
				return err
			}
			for _, f := range b.formats {
				results, err := b.compare(ctx, data, f)
				if err != nil {
					return fmt.Errorf("%s to %s: %w", t.name, f, err)
				}
				printComparison(data, f, results)
			}
			if b.memory && t.name == lineitem.name {
				if err := b.measureMemory(ctx, data); err != nil {
					return fmt.Errorf("memory: %w", err)
				}
			}
		}
		return nil
	})
}

// A result is what one process took and left.
type result struct {
	tool      string
	wall, cpu time.Duration
	rss, size int64 // bytes
}

// compare has the tools take turns, so that a slow spell of the machine falls on all of them.
func (b *bench) compare(ctx context.Context, d dataset, f format) ([]result, error) {
	able := slices.DeleteFunc(slices.Clone(b.tools), func(t tool) bool { return !slices.Contains(t.formats, f) })
	runs := make([][]result, len(able))
	for range b.runs {
		for i, t := range able {
			log.Printf("%s: %s %s to %s", t.name, d.name, d.table.name, f)
			r, err := b.runTool(ctx, t, d, f)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", t.name, err)
			}
			r.tool = t.name
			runs[i] = append(runs[i], r)
		}
	}
	medians := make([]result, len(able))
	for i := range runs {
		medians[i] = median(runs[i])
	}
	return medians, nil
}

func (b *bench) runTool(ctx context.Context, t tool, d dataset, f format) (result, error) {
	args, err := t.prepare(b, d, f)
	if err != nil {
		return result{}, err
	}
	r, err := b.measure(ctx, args)
	if err != nil || t.name == floorTool {
		return r, err
	}
	if err := b.verify(d, f); err != nil {
		return r, err
	}
	if r.size, err = dataSize(b.targetDir()); err != nil {
		return r, err
	}
	return r, b.dropTarget()
}

func (b *bench) dropTarget() error {
	return errors.Join(b.execSpark("DROP TABLE "+targetTable), os.RemoveAll(b.targetDir()))
}

// measure runs a whole process.
func (b *bench) measure(ctx context.Context, args []string) (result, error) {
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir = b.dir
	cmd.Env = append(os.Environ(), "TZ=UTC", "SPARK_LOCAL_IP=127.0.0.1")
	began := time.Now()
	output, err := cmd.CombinedOutput()
	wall := time.Since(began)
	if err != nil {
		return result{}, fmt.Errorf("%w\n%s", err, output[max(0, len(output)-6000):])
	}
	state := cmd.ProcessState
	return result{wall: wall, cpu: state.UserTime() + state.SystemTime(), rss: state.SysUsage().(*syscall.Rusage).Maxrss << 10}, nil
}

// dataSize adds up the files that Hive would read.
func dataSize(dir string) (size int64, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return 0, err
	}
	for _, entry := range entries {
		var info fs.FileInfo
		if info, err = entry.Info(); err != nil {
			return 0, err
		}
		if !strings.ContainsAny(entry.Name()[:1], "._") {
			size += info.Size()
		}
	}
	return size, nil
}

// measureMemory imports the table, and then a view that repeats each row ten times.
func (b *bench) measureMemory(ctx context.Context, d dataset) error {
	const times = 10
	err := d.exec(ctx, d.schema,
		"CREATE TABLE copies AS SELECT seq FROM "+fmt.Sprintf(d.series, times),
		"CREATE VIEW repeated AS SELECT t.* FROM "+d.table.name+" t CROSS JOIN copies")
	if err != nil {
		return err
	}
	once, err := b.measureFourReaders(ctx, d, d.rows, "--table", d.table.name)
	if err != nil {
		return err
	}
	repeated, err := b.measureFourReaders(ctx, d, times*d.rows, "--table", "repeated", "--split-by", "id")
	if err != nil {
		return err
	}
	printMemory(d, times, once, repeated)
	return nil
}

func (b *bench) measureFourReaders(ctx context.Context, d dataset, rows int, selection ...string) (result, error) {
	log.Printf("ladle: memory for %d rows from %s", rows, d.name)
	r, err := b.measure(ctx, b.ladleImport(d, orc, 4, selection...))
	if err != nil {
		return r, err
	}
	count, err := b.spark.Query("SELECT count(*) FROM " + targetTable)
	if err != nil {
		return r, err
	}
	if count[0][0] != fmt.Sprint(rows) {
		return r, fmt.Errorf("loaded %s rows of %d", count[0][0], rows)
	}
	return r, b.dropTarget()
}
