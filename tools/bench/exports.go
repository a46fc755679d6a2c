package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

const (
	exportTable  = "exported"
	bulkLoadName = "bulk load"
)

// stageExport readies the table that an export fills, and returns a directory with the dataset's rows.
func (b *bench) stageExport(d dataset, l load) (dir string, err error) {
	files := load{format: l.format, mappers: cmp.Or(l.mappers, 1), defaultCodec: l.format == text}
	dir = filepath.Join(b.dir, fmt.Sprint(d.name, files.mappers, l.format))
	if _, err := os.Stat(dir); err != nil {
		if err := b.execute(b.importToDirectory(d, files, dir)); err != nil {
			return "", err
		}
	}
	statements := []string{"DROP TABLE IF EXISTS " + exportTable}
	if l.variant != created {
		statements = append(statements, d.createTable(exportTable, true))
	}
	if oldRows := map[variant]int{upserted: d.count / 2, updated: d.count, truncated: d.count}[l.variant]; oldRows > 0 {
		values := d.list(func(c column) string {
			if c.name == "l_tax" {
				return "l_tax + 1"
			}
			return c.name
		})
		statements = append(statements, fmt.Sprintf("INSERT INTO %s SELECT %s FROM %s WHERE id <= %d", exportTable, values, d.name, oldRows))
		statements = append(statements, d.settle(exportTable)...)
	}
	return dir, d.exec(b.ctx, statements...)
}

// exporter is an entrant that fills exportTable from the files in dir.
func exporter(name string, r role, l load, timed func(b *bench, d dataset, dir string) (job, error)) entrant {
	return entrant{name: name, role: r, load: l, stage: func(b *bench, d dataset, _ place) (job, error) {
		dir, err := b.stageExport(d, l)
		if err != nil {
			return job{}, err
		}
		j, err := timed(b, d, dir)
		j.check = func() error { return b.checkExport(d) }
		return j, err
	}}
}

func ladleExport(l load) entrant {
	return exporter(ladleName, ours, l, func(b *bench, d dataset, dir string) (job, error) {
		flags := map[variant][]string{
			upserted: {"--update-key", "id", "--update-mode", "allowinsert"}, updated: {"--update-key", "id"},
			truncated: {"--truncate"}, created: {"--create-table"},
		}[l.variant]
		if l.format == text {
			flags = append(flags, "--input-fields-terminated-by", `\t`, "--input-null-string", `\\N`)
		}
		return job{command: slices.Concat([]string{b.ladle, "export"}, b.connectFlags(d), flags,
			[]string{"-m", fmt.Sprint(l.readers()), "--table", exportTable, "--export-dir", "file://" + dir})}, nil
	})
}

// bulkLoad has the server read text files from its own disk, on one connection.
func bulkLoad(l load) entrant {
	return exporter(bulkLoadName, floorRole, l.in(text), func(b *bench, d dataset, dir string) (job, error) {
		statements := map[variant][]string{truncated: {"TRUNCATE " + exportTable}, created: {d.createTable(exportTable, false)}}[l.variant]
		files, err := filepath.Glob(filepath.Join(dir, "part-*"))
		for _, file := range files {
			statements = append(statements, fmt.Sprintf(d.bulkLoad, exportTable, file))
			err = errors.Join(err, os.Chmod(file, 0o644))
		}
		return job{action: func() error { return d.exec(b.ctx, statements...) }}, errors.Join(err, os.Chmod(dir, 0o755))
	})
}

// sparkExport inserts rewritten batches over two connections, each in a transaction of its own.
func sparkExport(l load) entrant {
	l.mappers = 2 // a file for each
	e := exporter(warmSparkName, peerRole, l, func(b *bench, d dataset, dir string) (job, error) {
		return job{action: func() error {
			return b.execSpark(jdbcView("sink", d, exportTable), "INSERT INTO sink SELECT * FROM "+filesIn(dir, l.format))
		}}, nil
	})
	e.jvm = true
	return e
}
