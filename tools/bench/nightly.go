package main

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// unchanged is the last id that a merge leaves alone.
func unchanged(d dataset) int { return d.count - d.count/100 }

// firstChange is the check value of the next row.
func firstChange(d dataset) string {
	return time.Date(2020, 1, 1, 0, 0, unchanged(d)+1, 0, time.UTC).Format(time.DateTime)
}

// importBeforeChanges loads an earlier version of the newest rows, and then gives the source its own back.
func (b *bench) importBeforeChanges(d dataset, l load, p place) error {
	set := func(values string) error {
		return d.exec(b.ctx, fmt.Sprintf("UPDATE %s SET %s WHERE id > %d", d.name, values, unchanged(d)), "VACUUM "+d.name)
	}
	return errors.Join(
		set("revision = 0, updated = '2019-12-01'"),
		b.importNow(d, l, p),
		set("revision = 1, updated = "+fmt.Sprintf(d.addSeconds, "id")))
}

var lastModified = []string{"--incremental", "lastmodified", "--check-column", "updated", "--merge-key", "id"}

func ladleMerge(l load) entrant {
	return entrant{name: ladleName, load: l.as(merged), stage: func(b *bench, d dataset, p place) (job, error) {
		return job{
			command: slices.Concat([]string{b.ladle, "import"}, metastoreFlags("2"), b.importFlags(d, l), tableFlags(p),
				lastModified, []string{"--last-value", firstChange(d)}),
			check: func() error { return b.checkRows(d, l, p.table()) },
		}, b.importBeforeChanges(d, l, p)
	}}
}

// sparkMerge writes a second table, and is spared putting that in the first one's place.
func sparkMerge(l load) entrant {
	return entrant{name: warmSparkName, role: peerRole, jvm: true, load: l.as(merged), stage: func(b *bench, d dataset, p place) (job, error) {
		next := p.database + ".merged"
		changes := fmt.Sprintf("(SELECT * FROM %s WHERE updated >= \\'%s\\') AS changes", d.name, firstChange(d))
		return job{
			action: func() error {
				return b.execSpark(jdbcView("changes", d, changes), fmt.Sprintf(
					"CREATE TABLE %s %s AS SELECT /*+ BROADCAST(changes) */ * FROM %s LEFT ANTI JOIN changes USING (id) UNION ALL TABLE changes",
					next, sparkStorage(l), p.table()))
			},
			check: func() error { return b.checkRows(d, l, next) },
		}, b.importBeforeChanges(d, l, p)
	}}
}

// ladleIdle is the second run of a saved job.
func ladleIdle(l load) entrant {
	return entrant{name: ladleName, load: l.as(idle), stage: func(b *bench, d dataset, p place) (job, error) {
		create := slices.Concat([]string{b.ladle, "job", "--create", p.database, "--", "import"},
			metastoreFlags("2"), b.importFlags(d, l), createFlags(l, p), lastModified)
		run := []string{b.ladle, "job", "--exec", p.database}
		return job{command: run, check: func() error { return b.checkRows(d, l, p.table()) }},
			errors.Join(b.createDatabase(p), b.execute(create, run))
	}}
}
