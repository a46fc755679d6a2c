package main

import (
	"fmt"
	"slices"
)

// verify compares the target table, as Spark reads it, with the source.
func (b *bench) verify(d dataset, f format) error {
	// The generated rows are the same in every database, so one reading serves all.
	want := b.checksums[d.table.name]
	if want == nil {
		err := b.execSpark(jdbcViews(d)...)
		if err != nil {
			return err
		}
		if want, err = b.checksum(d, "source", "LOCAL"); err != nil {
			return err
		}
		b.checksums[d.table.name] = want
	}
	// Spark takes a timestamp in these formats for UTC, and elsewhere for its JVM's zone.
	zone := "LOCAL"
	if f == parquet || f == avro || f == rcFile {
		zone = "'UTC'"
	}
	got, err := b.checksum(d, targetTable, zone)
	if err != nil || slices.Equal(got, want) {
		return err
	}
	return fmt.Errorf("loaded other rows than the source's; the count and the checksums of %s are\n%q, not\n%q",
		d.list(func(c column) string { return c.name }), got, want)
}

// checksum returns the number of rows, and for each column the sum of its values' hashes.
func (b *bench) checksum(d dataset, from, zone string) ([]string, error) {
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
