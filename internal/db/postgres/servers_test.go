//go:build servers

package postgres_test

import (
	"fmt"
	"strings"
	"testing"

	"ladle/internal/batch"
	"ladle/internal/batch/batchtest"
	"ladle/internal/db"
	"ladle/internal/db/dbtest"
	"ladle/internal/testenv"
)

func fresh(t *testing.T) dbtest.DB { return dbtest.New(testenv.Postgres(t)) }

// account makes a role with some grants, in which %[1]s is its name.
func account(t *testing.T, d dbtest.DB, grants string) dbtest.DB {
	d.Config.User, d.Config.Password = testenv.Name(t), `p'a\ss word`
	d.Exec(t, fmt.Sprintf(`CREATE ROLE %[1]s LOGIN PASSWORD 'p''a\ss word'; `+grants, d.Config.User))
	t.Cleanup(func() { d.Exec(t, fmt.Sprintf("DROP OWNED BY %[1]s; DROP ROLE %[1]s", d.Config.User)) })
	return d
}

func TestConformance(t *testing.T) { dbtest.Run(t, fresh(t)) }

func TestTypes(t *testing.T) {
	t.Setenv("TZ", "Asia/Tokyo")
	d := fresh(t)
	d.Exec(t, fmt.Sprintf(`ALTER DATABASE %[1]s SET DateStyle = 'SQL, DMY'; ALTER DATABASE %[1]s SET IntervalStyle = iso_8601;
		ALTER DATABASE %[1]s SET extra_float_digits = -3; ALTER DATABASE %[1]s SET bytea_output = escape`, d.Name))
	column := dbtest.Column
	nines := strings.Repeat("9", 38)
	d.CheckTypes(t, `CREATE DOMAIN price AS numeric(6,2); CREATE DOMAIN cost AS price; CREATE DOMAIN ids AS int[];
		CREATE TYPE mood AS ENUM ('sad', 'NULL'); CREATE TYPE pair AS (a int, b text);`, []dbtest.Type{
		column("bool", "boolean", "true", "true", "false", "false"),
		column("int2", "smallint", "-32768", "-32768"),
		column("int4", "int", "-2147483648", "-2147483648"),
		column("oid", "bigint", "4294967295", "4294967295"),
		column("float4", "float", "1.2345678", "1.2345678", "'NaN'", "NaN", "'-Infinity'", "-Infinity"),
		column("numeric", "decimal(38,25)", "0.7182818284590452353602874", "0.7182818284590452353602874", "6.5", "6.5000000000000000000000000"),
		column("numeric", "decimal(38,1)", "1.5"+strings.Repeat("0", 40), "1.5"),
		column("numeric", "string", "1.50", "1.50", "'NaN'", "NaN"),
		column("numeric", "string", "1e40", "1"+strings.Repeat("0", 40)),
		column("numeric(38,0)", "decimal(38,0)", "-"+nines, "-"+nines, "1e20", "1"+strings.Repeat("0", 20), "'NaN'", "misfit:NaN"),
		column("numeric(39,1)", "string", nines, nines+".0"),
		column("numeric(2,-3)", "decimal(5,0)", "12000", "12000"),
		column("numeric(2,9)", "decimal(9,9)", "0.000000012", "0.000000012"),
		column("cost", "decimal(6,2)", "1.5", "1.50"),
		column("date", "date", "'infinity'", "misfit:infinity", "'0044-03-15 BC'", "misfit:0044-03-15 BC", "'10000-01-01'", "misfit:10000-01-01"),
		column("timestamp", "timestamp", "'-infinity'", "misfit:-infinity", "'10000-01-01 01:02:03.5'", "misfit:10000-01-01 01:02:03.5"),
		column("timestamptz", "timestamp with local time zone", "'2021-11-07 01:30:00.5-04'", "2021-11-07 05:30:00.5", "'infinity'", "misfit:infinity"),
		column("char(4)", "string", "'a'", "a   "),
		column("uuid", "string", "'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
		column("interval", "string", "'1 year 2 days 03:04:05'", "1 year 2 days 03:04:05"),
		column("timetz", "string", "'01:02:03+04'", "01:02:03+04"),
		column("jsonb", "string", `'{"a":1}'`, `{"a": 1}`),
		column("inet", "string", "'10.0.0.1'", "10.0.0.1"),
		column("money", "string", "1234.5", "$1,234.50"),
		column("bit(3)", "string", "'101'", "101"),
		column("daterange", "string", "'[2020-01-02,2020-03-04)'", "[2020-01-02,2020-03-04)"),
		column("point", "string", "'(0.30000000000000004,1)'", "(0.30000000000000004,1)"),
		column("int2vector", "string", "'1 2'", "1 2"),
		column("mood", "string", "'sad'", "sad"),
		column("pair", "string", "(1, 'a b')", `(1,"a b")`),
		column("numeric[]", "array<decimal(38,3)>", "'{9.25,NULL,310.125}'", "[9.250,null,310.125]"),
		column("ids", "array<int>", "'{}'", "[]", "'{{1},{2}}'", "misfit:{{1},{2}}", "'[0:1]={1,2}'", "misfit:[0:1]={1,2}", "'{3}'", "[3]"),
		column("cost[]", "array<decimal(6,2)>", "'{1,NaN}'", "misfit:{1.00,NaN}", "'{2}'", "[2.00]"),
		column("text[]", "array<string>", `ARRAY['', 'NULL', NULL, 'a,"b\', '{é}']`, `["","NULL",null,"a,\"b\\","{é}"]`),
		column("mood[]", "array<string>", `'{sad,"NULL"}'`, `["sad","NULL"]`),
		column("box[]", "array<string>", "'{(1,1),(0,0);(2,2),(1,1)}'", `["(1,1),(0,0)","(2,2),(1,1)"]`),
		column("bytea[]", "array<binary>", `ARRAY['\x00ff'::bytea, '']`, `["AP8=",""]`),
		column("bool[]", "array<boolean>", "'{t,f}'", "[true,false]"),
		column("float8[]", "array<double>", "'{0.30000000000000004,-Infinity}'", `[0.30000000000000004,"-Infinity"]`),
		column("timestamptz[]", "array<timestamp with local time zone>", "'{2020-01-02 03:04:05.6Z,1800-01-01 00:00Z}'", `["2020-01-02 03:04:05.6","1800-01-01 00:00:00.0"]`),
	})
}

func TestOtherReadings(t *testing.T) {
	r := fresh(t).Begin(t, 1, db.Selection{Query: "select 1.25::numeric as a, 1.25::numeric(5,3) as b, '{{1}}'::int[] as c, 1e3::numeric as d"})
	schema := batchtest.Schema(t, "a:decimal(4,3),b:string,c:string,d:decimal(3,0)")
	rows := dbtest.Must(r.Read(t.Context(), r.Relations[0], db.Chunk{}, schema))(t)
	b := batch.New(schema)
	dbtest.Equal(t, "read", rows.Read(b), nil)
	dbtest.Equal(t, "cells", []any{batchtest.Cells(b), b.Columns[3].Misfits}, "[[[1.250 1.250 {{1}} <NULL>]] [{0 1000}]]")
}

func TestKeys(t *testing.T) {
	d := fresh(t)
	d.Exec(t, "CREATE TYPE size AS ENUM ('small', 'medium', 'large', 'huge'); CREATE DOMAIN fit AS size")
	d.CheckKey(t, "fit", "'small'", "'medium'", "'large'", "'huge'")
	d.CheckKey(t, "uuid", "gen_random_uuid()", "gen_random_uuid()", "gen_random_uuid()", "NULL")
	d.CheckKey(t, "bytea", `'\x00'`, `'\xff'`, `'\x5c'`, `''`)
	d.CheckKey(t, "float8", "'NaN'", "'Infinity'", "'-Infinity'", "0", "'-0'")
	d.CheckKey(t, "timestamptz", "'infinity'", "'2021-11-07 01:30-04'", "'2021-11-07 01:30-05'", "'0044-03-15 BC'")
	d.CheckKey(t, "interval", "'1 mon'", "'30 days'", "'-1 day 1 hour'", "'1 year'")
	d.CheckKey(t, "json", "'1'", "'2'")
}

func TestPartitions(t *testing.T) {
	d := fresh(t)
	d.Exec(t, `CREATE TABLE sales (id int, region int) PARTITION BY LIST (region);
		CREATE TABLE north (region int, id int); ALTER TABLE sales ATTACH PARTITION north FOR VALUES IN (0);
		CREATE TABLE south PARTITION OF sales FOR VALUES IN (1, 2) PARTITION BY HASH (id);
		CREATE TABLE south0 PARTITION OF south FOR VALUES WITH (MODULUS 1, REMAINDER 0);
		INSERT INTO sales SELECT n, n % 3 FROM generate_series(1, 3000) AS n;
		CREATE TABLE base (id int); CREATE TABLE heir (more text) INHERITS (base);
		INSERT INTO base SELECT generate_series(1, 1000); INSERT INTO heir SELECT generate_series(1001, 3000);
		CREATE MATERIALIZED VIEW kept AS SELECT * FROM base; CREATE TABLE late AS SELECT 0 AS id, 3 AS region`)
	check := func(d dbtest.DB, s db.Selection, rows int, byLeaf bool) {
		t.Helper()
		s.Columns = []string{"id"}
		result := d.Read(t, 4, s)
		dbtest.Equal(t, fmt.Sprint(s, result.Chunks), []any{len(result.Rows), len(result.Chunks) > 1, result.Chunks[0].From != ""}, []any{rows, true, byLeaf})
	}
	check(d, db.Selection{Table: "sales"}, 3000, true)
	check(d, db.Selection{Table: "base"}, 3000, true)
	check(d, db.Selection{Table: "kept"}, 3000, false)
	check(d, db.Selection{Table: "sales", Where: "public.sales.region = 1"}, 1000, false)
	check(account(t, d, "GRANT SELECT (id) ON sales TO %[1]s"), db.Selection{Table: "sales", SplitBy: "id"}, 3000, false)
	parentOnly := account(t, d, "GRANT SELECT ON sales TO %[1]s")
	check(parentOnly, db.Selection{Table: "sales"}, 3000, false)
	check(account(t, d, `GRANT SELECT ON base, heir TO %[1]s; ALTER TABLE base ENABLE ROW LEVEL SECURITY;
		CREATE POLICY even ON base USING (id %% 2 = 0)`), db.Selection{Table: "base"}, 1500, false)

	r := parentOnly.Begin(t, 4, db.Selection{Table: "sales"})
	d.Exec(t, "ALTER TABLE sales ATTACH PARTITION late FOR VALUES IN (3)")
	dbtest.Equal(t, "after an attach", len(dbtest.Must(r.All(t.Context(), 0))(t).Rows), 3000)
	r.Close()

	d.Exec(t, `CREATE EXTENSION file_fdw; CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
		CREATE FOREIGN TABLE remote () INHERITS (base) SERVER files OPTIONS (program 'seq 5')`)
	result := d.Read(t, 4, db.Selection{Table: "base", SplitBy: "id"})
	dbtest.Equal(t, "with a foreign leaf", result.Sizes, "[3005]")
}

func TestTruncateWhileStarting(t *testing.T) {
	d := fresh(t)
	d.Exec(t, "CREATE TABLE t AS SELECT 1 AS id")
	source := d.Open(t)
	relation := dbtest.Must(source.Describe(t.Context(), db.Selection{Query: "select * from t"}))(t)
	reload := dbtest.Must(d.SQL.Begin())(t)
	dbtest.Must(reload.Exec("TRUNCATE t; INSERT INTO t VALUES (2)"))(t)
	r := dbtest.Reading{Relations: []*db.Relation{relation}}
	done := make(chan error, 1)
	go func() {
		var err error
		r.Snapshot, err = source.Snapshot(t.Context(), r.Relations, db.SnapshotOptions{Readers: 2})
		done <- err
	}()
	d.Await(t, 1, "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = current_database()")
	dbtest.Equal(t, "commit", reload.Commit(), nil)
	dbtest.Must(0, <-done)(t)
	defer r.Close()
	dbtest.Equal(t, "rows", dbtest.Must(r.All(t.Context(), 0))(t).Rows, "[[2]]")
}

func TestSession(t *testing.T) {
	t.Setenv("TZ", "Asia/Tokyo")
	d := fresh(t)
	d.Exec(t, `CREATE SCHEMA "East"; CREATE TABLE "East".t AS SELECT '2020-01-01 00:00Z'::timestamptz AS at; CREATE SEQUENCE counter`)
	zone := dbtest.Must(d.Open(t).Zone(t.Context()))(t)
	dbtest.Equal(t, "zone", zone, "{Asia/Tokyo false}")
	local := db.Selection{Table: "t", Where: "at = '2020-01-01 09:00'"}
	inSchema := d
	inSchema.Config.Schema = "East"
	for _, d := range []dbtest.DB{inSchema, d.With(`currentSchema="East",public`), d.With("options=-c%20search_path%3D%22East%22"), d.With(`currentSchema="East"&targetServerType=preferSecondary`)} {
		dbtest.Equal(t, d.Config.URL, d.Read(t, 2, local).Rows, "[[2020-01-01 00:00:00.0]]")
	}
	_, err := d.With("currentSchema=East").Open(t).Describe(t.Context(), local)
	dbtest.Fails(t, err, "there is no schema")
	_, err = d.Begin(t, 1, db.Selection{Query: "select nextval('counter')"}).All(t.Context(), 0)
	dbtest.Fails(t, err, "read-only")

	impatient := account(t, d, "ALTER ROLE %[1]s SET statement_timeout = 300")
	dbtest.Equal(t, "a slow query", len(impatient.Read(t, 1, db.Selection{Query: "select pg_sleep(0.4)"}).Rows), 1)

	limited := account(t, d, "ALTER ROLE %[1]s CONNECTION LIMIT 1")
	n, why := limited.Begin(t, 4, db.Selection{Query: "select 1"}).Readers()
	dbtest.Equal(t, why, []any{n, strings.Contains(why, "too many connections")}, "[1 true]")
	limited = account(t, d, "ALTER ROLE %[1]s CONNECTION LIMIT 1")
	dbtest.Equal(t, "fix", dbtest.Must(limited.Open(t).Check(t.Context()))(t).Fix, "allow the account a connection for each reader")
}

func TestEncodings(t *testing.T) {
	d := fresh(t)
	for encoding, want := range map[string]string{"LATIN1": "[[é]]", "SQL_ASCII": "[[misfit:\xe9]]"} {
		other := d
		other.Config.URL += "_"
		d.Exec(t, fmt.Sprintf("CREATE DATABASE %s_ TEMPLATE template0 LOCALE_PROVIDER libc LOCALE 'C' ENCODING %s", d.Name, encoding))
		dbtest.Equal(t, encoding, other.Read(t, 1, db.Selection{Query: `select E'\xe9' as a`}).Rows, want)
		d.Exec(t, "DROP DATABASE "+d.Name+"_ WITH (FORCE)")
	}
}
