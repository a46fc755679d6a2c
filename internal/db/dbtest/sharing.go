package dbtest

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"ladle/internal/batch"
	"ladle/internal/db"
	"ladle/internal/testenv"
)

// Share cuts relation 0 and returns a token for it, as another process would get it.
func (r Reading) Share(t testing.TB) (token db.Token, chunks []db.Chunk) {
	t.Helper()
	chunks = Must(r.Cut(t.Context(), r.Relations[0]))(t)
	text := Must(json.Marshal(Must(r.Snapshot.Share(t.Context(), []db.Scan{{Relation: r.Relations[0], Chunks: chunks}}))(t)))(t)
	Equal(t, "token", json.Unmarshal(text, &token), nil)
	return token, chunks
}

// Join reads the moment of another Reading through a source of its own.
func (d DB) Join(t testing.TB, holder Reading, token db.Token) Reading {
	t.Helper()
	r := Reading{Must(d.Open(t).Join(t.Context(), holder.Relations, token, 2))(t), holder.Relations}
	t.Cleanup(func() { r.Close() })
	return r
}

func testShare(t *testing.T, d DB) {
	d.Exec(t, "CREATE TABLE common (id int PRIMARY KEY, a varchar(9), b varchar(9), f float(20)); INSERT INTO common SELECT n, 'x', NULL, 1.2345678 FROM "+Numbers(1000))
	elsewhere, selection := db.SnapshotOptions{Readers: 4, Elsewhere: true}, db.Selection{Table: "common", Where: "id <= 1000"}
	if d.Kind == "sqlite" {
		_, err := d.Open(t).Snapshot(t.Context(), nil, elsewhere)
		Fails(t, err, "--engine local")
		return
	}
	for _, change := range []string{"UPDATE common SET a = NULL, b = 'x' WHERE id = 9", "UPDATE common SET f = 1.2345679 WHERE id = 999", "DELETE FROM common WHERE id = 500"} {
		want := d.Read(t, 1, selection).Sorted()
		holder := d.BeginWith(t, elsewhere, selection)
		token, chunks := holder.Share(t)
		n, _ := holder.Readers()
		Equal(t, fmt.Sprint(token, chunks), []any{n, len(chunks) > 2, strings.Contains(fmt.Sprint(token), d.Password)}, "[4 true false]")
		d.Exec(t, "INSERT INTO common (id) SELECT max(id) + 1 FROM common")
		early := d.Join(t, holder, token)
		Equal(t, "after a change to other rows", Must(early.Some(t.Context(), 0, chunks...))(t).Sorted(), want)
		d.Exec(t, change)
		late := d.Join(t, holder, token)
		if result, err := late.Some(t.Context(), 0, chunks...); d.Kind == "postgres" {
			Equal(t, change, []any{err, result.Sorted()}, []any{nil, want})
		} else {
			Fails(t, err, "--relaxed-isolation")
		}
		Equal(t, "confirm and close", errors.Join(holder.Confirm(t.Context()), holder.Close(), early.Close(), late.Close()), nil)
	}
	elsewhere.Relaxed = true
	holder := d.BeginWith(t, elsewhere, selection)
	token, chunks := holder.Share(t)
	d.Exec(t, "DELETE FROM common WHERE id <= 9")
	Equal(t, "relaxed", len(Must(d.Join(t, holder, token).Some(t.Context(), 0, chunks...))(t).Rows), 990)
}

func testLostReader(t *testing.T, d DB) {
	d.Exec(t, "CREATE TABLE durable (id int PRIMARY KEY, pad varchar(100)); INSERT INTO durable SELECT n, repeat('x', 100) FROM "+Numbers(3000))
	proxy := testenv.NewProxy(t, d.Addr)
	r := d.Via(proxy.Addr).Begin(t, 2, db.Selection{Table: "durable"})
	relaxed := d.Via(proxy.Addr).BeginWith(t, db.SnapshotOptions{Relaxed: true}, db.Selection{Table: "durable"})
	d.Exec(t, "DELETE FROM durable WHERE id > 2000")
	lose := func(r Reading, after int) error {
		proxy.CutAfter(after)
		_, err := r.Some(t.Context(), 0, db.Chunk{})
		Fails(t, err, "lost the connection to the database at "+proxy.Addr)
		return err
	}
	Equal(t, "relaxed", errors.Is(lose(relaxed, 5000), db.ErrReaderLost), true)
	Equal(t, "rows", len(Must(relaxed.All(t.Context(), 0))(t).Rows), 2000)
	if d.Kind != "postgres" {
		Equal(t, "replaced", errors.Is(lose(r, 5000), db.ErrReaderLost), false)
		return
	}
	// Readers take turns, so this loses the first, then the second, and then their replacements.
	for _, after := range []int{0, 100_000, 40, 5000} {
		Equal(t, "replaced", errors.Is(lose(r, after), db.ErrReaderLost), true)
	}
	Equal(t, "rows", len(Must(r.All(t.Context(), 0))(t).Rows), 3000)
	Equal(t, "confirm", r.Confirm(t.Context()), nil)

	const terminate = "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE application_name = 'ladle' AND datname = current_database()"
	d.Exec(t, terminate)
	_, err := r.Some(t.Context(), 0, db.Chunk{})
	Fails(t, err, "cannot be joined again")
	Equal(t, "with every reader gone", errors.Is(err, db.ErrReaderLost), false)
}

func testCloseEarly(t *testing.T, d DB) {
	d.Exec(t, "CREATE TABLE factor (n int PRIMARY KEY); INSERT INTO factor SELECT n FROM "+Numbers(2000))
	endless := db.Selection{Query: "select a.n from factor a, factor b, factor c"}
	r := d.Begin(t, 1, endless, db.Selection{Table: "factor"})
	d.Exec(t, "DELETE FROM factor WHERE n > 1000")
	for _, i := range []int{0, 1, 0} {
		schema := Must(r.Schema(t.Context(), i))(t)
		rows := Must(r.Read(t.Context(), r.Relations[i], db.Chunk{}, schema))(t)
		Equal(t, "read and close", errors.Join(rows.Read(batch.New(schema)), rows.Close()), nil)
		Equal(t, "rows", len(Must(r.All(t.Context(), 1))(t).Rows), 2000)
	}
}

func testCheckup(t *testing.T, d DB) {
	source := d.Open(t)
	c := Must(source.Check(t.Context()))(t)
	product, number, _ := strings.Cut(strings.ToLower(c.Version), " ")
	Equal(t, c.Version, []any{strings.HasPrefix(product, d.Kind), strings.Trim(number, "0123456789."), c.Replica, c.Problem + c.Fix}, "[true  false ]")
	Equal(t, "login", fmt.Sprint(source.Login()), d.User+d.Password)
}

func testComments(t *testing.T, d DB) {
	d.Exec(t, d.pick(`CREATE TABLE noted (id int PRIMARY KEY, plain int, name text); COMMENT ON TABLE noted IS 'it''s é';
		COMMENT ON COLUMN noted.id IS 'the key'; COMMENT ON COLUMN noted.name IS 'a name'`,
		"CREATE TABLE noted (id int PRIMARY KEY COMMENT 'the key', plain int, name text COMMENT 'a name') COMMENT 'it''s é'", "")+
		"; CREATE VIEW unnoted AS SELECT plain FROM noted")
	for table, want := range map[string]string{"noted": "it's é: the key, , a name", "unnoted": ": "} {
		r := Must(d.Open(t).Describe(t.Context(), db.Selection{Table: table}))(t)
		Equal(t, table, r.Table.Comment+": "+db.Join(r.Columns, func(c db.Column) string { return c.Comment }), want)
	}
}
