package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// checkRows compares a FROM item, as Spark reads it, with the source.
func (b *bench) checkRows(d dataset, l load, from string) error {
	want, err := b.sourceChecksums(d)
	if err != nil {
		return err
	}
	for i, sum := range want {
		n, err := strconv.ParseInt(sum, 10, 64)
		if err != nil {
			return err
		}
		want[i] = fmt.Sprint(n * int64(l.copies(b.rows)))
	}
	// Spark takes a timestamp in these formats for UTC, and elsewhere for its JVM's zone.
	zone := "LOCAL"
	if l.format == parquet || l.format == avro || l.format == rcFile {
		zone = "'UTC'"
	}
	got, err := b.sparkChecksums(d, from, zone)
	if err != nil {
		return err
	}
	return sameChecksums(got, want)
}

func sameChecksums(got, want []string) error {
	if slices.Equal(got, want) {
		return nil
	}
	return fmt.Errorf("these are not the source's rows: the count and the checksums are\n%q, not\n%q", got, want)
}

// sourceChecksums reads each table in one database only, since the generated rows are the same in all.
func (b *bench) sourceChecksums(d dataset) ([]string, error) {
	return b.remember("spark."+d.name, func() (sums []string, err error) {
		from := d.database
		if from != mariadb { // Spark has drivers for these two
			from = postgres
		}
		if d, err = b.dataset(from, d.table); err != nil {
			return nil, err
		}
		if err := b.execSpark(sourceView(d)...); err != nil {
			return nil, err
		}
		return b.sparkChecksums(d, "source", "LOCAL")
	})
}

// sparkChecksums returns the number of rows, and for each column the sum of its values' hashes.
func (b *bench) sparkChecksums(d dataset, from, zone string) ([]string, error) {
	if err := b.execSpark("SET TIME ZONE " + zone); err != nil {
		return nil, err
	}
	// The cast lets a tool store a value in another type, provided that it loses nothing.
	sums := d.list(func(c column) string {
		value := fmt.Sprintf("CAST(%s AS %s)", c.name, c.hiveType)
		if c.hiveType == "timestamp" {
			value = "CAST(" + value + " AS timestamp_ntz)"
		}
		return "sum(hash(" + value + "))"
	})
	rows, err := b.spark.Query(fmt.Sprintf("SELECT count(*), %s FROM %s", sums, from))
	if err != nil {
		return nil, err
	}
	return rows[0], nil
}

// checkAllTables counts the tables, and reads their files as one.
func (b *bench) checkAllTables(d dataset, l load, p place) error {
	tables, err := b.spark.Query("SHOW TABLES IN " + p.database + " LIKE 'small*'")
	if err != nil {
		return err
	}
	if len(tables) != smallTables(b.rows) {
		return fmt.Errorf("made %d tables of %d", len(tables), smallTables(b.rows))
	}
	return b.checkRows(d, l, filesIn(p.dir+"/small*", l.format))
}

// checkExport has the database compare exportTable with the table that its rows came from.
func (b *bench) checkExport(d dataset) error {
	checksums := func(table string) ([]string, error) {
		hash := fmt.Sprintf(d.hashRow, d.list(func(c column) string { return c.name }))
		sums, err := d.queryValue(b.ctx, fmt.Sprintf("SELECT concat(count(*), ' ', sum(%s)) FROM %s", hash, table))
		return strings.Fields(sums), err
	}
	want, err := b.remember(d.database.name+"."+d.name, func() ([]string, error) { return checksums(d.name) })
	if err != nil {
		return err
	}
	got, err := checksums(exportTable)
	if err != nil {
		return err
	}
	if err := sameChecksums(got, want); err != nil {
		return err
	}
	return d.exec(b.ctx, "DROP TABLE "+exportTable) // or the server's upkeep of it would slow the next case
}

// remember keeps checksums for as long as the tables.
func (b *bench) remember(name string, compute func() ([]string, error)) ([]string, error) {
	path := filepath.Join(b.kept, name+".checksums")
	if saved, err := os.ReadFile(path); err == nil {
		return strings.Fields(string(saved)), nil
	}
	sums, err := compute()
	if err != nil {
		return nil, err
	}
	return sums, os.WriteFile(path, []byte(strings.Join(sums, " ")), 0o644)
}
