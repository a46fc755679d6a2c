package dbtest

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"ladle/internal/batch"
	"ladle/internal/db"
	"ladle/internal/db/sources"
	"ladle/internal/testenv"
)

// impatient asks after a silent query within a second. On a loaded machine so short a login may fail, so it tries again.
func (d DB) impatient(t *testing.T, s db.Selection) Reading {
	t.Helper()
	d = d.With("connectTimeout=" + d.pick("1", "1000", ""))
	source, err := sources.Open(t.Context(), d.Config)
	for attempt := 0; err != nil && attempt < 20; attempt++ {
		source, err = sources.Open(t.Context(), d.Config)
	}
	relations := []*db.Relation{Must(Must(source, err)(t).Describe(t.Context(), s))(t)}
	r := Reading{Must(source.Snapshot(t.Context(), relations, db.SnapshotOptions{}))(t), relations}
	t.Cleanup(func() { r.Close() })
	return r
}

func testSilence(t *testing.T, d DB) {
	t.Run("working", func(t *testing.T) {
		t.Parallel()
		r := d.impatient(t, db.Selection{Query: "select " + d.pick("pg_sleep", "sleep", "") + "(5) as z"})
		Equal(t, "rows", len(Must(r.All(t.Context(), 0))(t).Rows), 1)
	})
	t.Run("frozen", func(t *testing.T) {
		t.Parallel()
		proxy := testenv.NewProxy(t, d.Addr)
		r := d.Via(proxy.Addr).impatient(t, db.Selection{Query: "select 1 as a"})
		proxy.StallAfter(0)
		_, err := r.All(t.Context(), 0)
		Fails(t, err, "the database at "+proxy.Addr+" has gone silent, and does not answer a new connection either")
	})
	t.Run("reply lost", func(t *testing.T) {
		t.Parallel()
		relay := newRelay(t, d.Addr)
		r := d.Via(relay.addr).impatient(t, db.Selection{Query: "select 1 as a"})
		relay.muteOpen()
		_, err := r.All(t.Context(), 0)
		Fails(t, err, "the database at "+relay.addr+" has gone silent")
	})
}

func testLockWait(t *testing.T, d DB) {
	d.Exec(t, "CREATE TABLE held (id int)")
	holder := Must(d.SQL.Conn(t.Context()))(t)
	defer holder.Close()
	Must(holder.ExecContext(t.Context(), d.pick("BEGIN; LOCK TABLE held", "LOCK TABLES held WRITE", "")))(t)
	source := d.With("lockTimeout=1").Open(t)
	relation, err := source.Describe(t.Context(), db.Selection{Table: "held"})
	if err == nil {
		_, err = source.Snapshot(t.Context(), []*db.Relation{relation}, db.SnapshotOptions{})
	}
	Fails(t, err, "waited 1s for "+d.pick("a lock held by process", "another session's table metadata lock", ""))
	Must(holder.ExecContext(t.Context(), d.pick("ROLLBACK", "UNLOCK TABLES", "")))(t)
}

// A test cannot wait out a server's usual minute, so it reads the limits and pauses only briefly.
func testSlowConsumer(t *testing.T, d DB) {
	limits := d.pick("select current_setting('statement_timeout') as a, current_setting('idle_in_transaction_session_timeout') as b",
		"select @@net_write_timeout as a, @@wait_timeout as b", "")
	Equal(t, "limits", d.Read(t, 1, db.Selection{Query: limits}).Rows, d.pick("[[0 0]]", "[[2147483 2147483]]", ""))

	r := d.impatient(t, db.Selection{Query: "select n, repeat('x', 2000) as pad from " + Numbers(10_000)})
	schema := Must(r.Schema(t.Context(), 0))(t)
	rows, first := Must(r.Read(t.Context(), r.Relations[0], db.Chunk{}, schema))(t), batch.New(schema)
	Equal(t, "first batch", rows.Read(first), nil)
	time.Sleep(1500 * time.Millisecond)
	rest, err := spell(rows, schema)
	Equal(t, "rows", []any{first.Rows + len(rest), errors.Join(err, rows.Close())}, "[10000 <nil>]")
}

func testReadOnly(t *testing.T, d DB) {
	d.Exec(t, "CREATE TABLE guarded (id int)")
	d.Exec(t, d.pick("CREATE FUNCTION vandal() RETURNS int LANGUAGE sql AS 'INSERT INTO guarded VALUES (1) RETURNING id'",
		"CREATE FUNCTION vandal() RETURNS int DETERMINISTIC BEGIN INSERT INTO guarded VALUES (1); RETURN 1; END", ""))
	source := d.Open(t)
	relation, err := source.Describe(t.Context(), db.Selection{Query: "select vandal() as v"})
	if r := (Reading{Relations: []*db.Relation{relation}}); err == nil {
		if r.Snapshot, err = source.Snapshot(t.Context(), r.Relations, db.SnapshotOptions{Readers: 2}); err == nil {
			defer r.Close()
			_, err = r.All(t.Context(), 0)
		}
	}
	Fails(t, err, d.pick("read-only", "READ ONLY", ""))
	d.Await(t, 0, "SELECT count(*) FROM guarded")
	_, err = d.Open(t).Eval(t.Context(), "SELECT 1; SELECT 2", new(table))
	Equal(t, "two statements in eval refused", err != nil, d.Kind != "postgres")
}

// Each round trip is 20 ms to a database in another city.
func testManyTables(t *testing.T, d DB) {
	const count = 20
	var selections []db.Selection
	var script strings.Builder
	for i := range count {
		selections = append(selections, db.Selection{Table: fmt.Sprint("small", i)})
		fmt.Fprintf(&script, "CREATE TABLE small%d (id int PRIMARY KEY, at timestamp NULL); INSERT INTO small%[1]d (id) VALUES (1), (2), (3);", i)
	}
	d.Exec(t, script.String())
	for tables, most := range map[int]int{1: 18, count: 30 + 4*count} {
		relay := newRelay(t, d.Addr)
		r := d.Via(relay.addr).Begin(t, 4, selections[:tables]...)
		for i := range tables {
			result := Must(r.All(t.Context(), i))(t)
			Equal(t, "rows, and whether cut", []any{len(result.Rows), len(result.Chunks) > 1}, []any{3, tables == 1 && d.Kind != "postgres"}) // which cannot cut one page
		}
		r.Close()
		// Proving a server quiet, for want of locks, takes as many tries as its other users cause.
		if got := relay.mostRequests(); got > most && (tables == 1 || d.Kind == "postgres") {
			t.Errorf("%d tables took %d round trips on one connection, want at most %d", tables, got, most)
		}
	}
}

func testWholeMillis(t *testing.T, d DB) {
	wall, moment := d.pick("timestamp", "datetime", ""), d.pick("timestamptz", "timestamp", "")
	d.Exec(t, fmt.Sprintf("CREATE TABLE fractions (a %[1]s(0), b %[1]s(3), c %[1]s(4), d %[1]s, e %[2]s(3) NULL, f %[2]s(6) NULL, g date)", wall, moment))
	later := d.pick("b + interval '1 microsecond'", "b + interval 1 microsecond", "")
	r := Must(d.Open(t).Describe(t.Context(), db.Selection{Query: "select fractions.*, " + later + " as h from fractions"}))(t)
	Equal(t, "whole milliseconds", db.Join(r.Columns, func(c db.Column) string { return fmt.Sprint(c.Type.WholeMillis) }),
		"true, true, false, "+d.pick("false", "true", "")+", true, false, false, false")
}
