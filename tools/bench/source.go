package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"
	"strings"

	_ "github.com/go-sql-driver/mysql" // registers "mysql"
	_ "github.com/jackc/pgx/v5/stdlib" // registers "pgx"
)

// A database is a kind of server and its SQL.
type database struct {
	name        string
	scheme      string // in JDBC URLs, and ClickHouse's table function
	driver, dsn string // for database/sql; dsn takes the user, password, address and database
	home        string // a database that always exists
	settle      []string
	generator
}

var databases = []database{{
	name: "postgres", scheme: "postgresql", driver: "pgx", dsn: "postgres://%s:%s@%s/%s?sslmode=disable", home: "postgres",
	settle: []string{"VACUUM (FREEZE, ANALYZE) TABLE_NAME", "CHECKPOINT"},
	generator: generator{
		series:         "generate_series(1::bigint, %d) AS seq",
		divideOperator: "/",
		pick:           "(ARRAY[%[2]s])[%[1]s]",
		addDays:        "DATE '1992-01-01' + (%s)::int",
		addSeconds:     "TIMESTAMP '2020-01-01' + (%s) * INTERVAL '1 second'",
		uuid:           "md5(seq::text)::uuid",
		uuidType:       "uuid", timestampType: "timestamp",
	},
}, {
	name: "mariadb", scheme: "mysql", driver: "mysql", dsn: "%s:%s@tcp(%s)/%s?multiStatements=true",
	settle: []string{"ANALYZE TABLE TABLE_NAME", "FLUSH TABLES TABLE_NAME FOR EXPORT; UNLOCK TABLES"},
	generator: generator{
		series:         "seq_1_to_%d",
		divideOperator: "DIV",
		pick:           "elt(%[1]s, %[2]s)",
		addDays:        "DATE '1992-01-01' + INTERVAL (%s) DAY",
		addSeconds:     "TIMESTAMP '2020-01-01 00:00:00' + INTERVAL (%s) SECOND",
		uuid:           "insert(insert(insert(insert(md5(seq), 21, 0, '-'), 17, 0, '-'), 13, 0, '-'), 9, 0, '-')",
		uuidType:       "char(36) CHARACTER SET ascii", timestampType: "datetime",
	},
}}

// A source is a scratch database on a running server.
type source struct {
	database
	addr, schema string
}

func (s source) exec(ctx context.Context, schema string, statements ...string) error {
	pool, err := sql.Open(s.driver, fmt.Sprintf(s.dsn, setting("USER"), setting("PASSWORD"), s.addr, schema))
	if err != nil {
		return err
	}
	defer pool.Close()
	for _, statement := range statements {
		if _, err := pool.ExecContext(ctx, statement); err != nil {
			return fmt.Errorf("%.60s: %w", statement, err)
		}
	}
	return nil
}

// withSource runs use on a scratch database, which it then drops.
func withSource(ctx context.Context, d database, schema string, use func(source) error) error {
	s := source{d, setting(strings.ToUpper(d.name)), schema}
	if err := s.exec(ctx, d.home, "CREATE DATABASE "+schema); err != nil {
		return err
	}
	return errors.Join(use(s), s.exec(context.WithoutCancel(ctx), d.home, "DROP DATABASE "+schema))
}

// url turns TLS off, which the drivers would otherwise choose differently.
func (s source) url() string {
	plain := map[string]string{"postgresql": "sslmode=disable", "mysql": "useSSL=false"}
	return fmt.Sprintf("jdbc:%s://%s/%s?%s", s.scheme, s.addr, s.schema, plain[s.scheme])
}

// A dataset is a table as generated in one source.
type dataset struct {
	source
	table   table
	columns []column
	rows    int
}

// generate fills a table, and lets the server finish its background work on it.
func (s source) generate(ctx context.Context, t table, rows int) (dataset, error) {
	d := dataset{s, t, t.columns(&s.generator), rows / t.share}
	log.Printf("generating %d rows of %s in %s", d.rows, t.name, s.name)
	statements := []string{
		fmt.Sprintf("CREATE TABLE %s (%s, PRIMARY KEY (id))", t.name, d.list(func(c column) string { return c.name + " " + c.sqlType })),
		fmt.Sprintf("INSERT INTO %s SELECT %s FROM %s", t.name, d.list(func(c column) string { return c.value }), fmt.Sprintf(s.series, d.rows)),
	}
	for i, side := range [readers]string{"<", ">="} {
		statements = append(statements, fmt.Sprintf("CREATE VIEW %s AS SELECT * FROM %s WHERE id %s %s", d.halves()[i], t.name, side, t.middle(d.rows)))
	}
	for _, statement := range s.settle {
		statements = append(statements, strings.ReplaceAll(statement, "TABLE_NAME", t.name))
	}
	return d, s.exec(ctx, s.schema, statements...)
}

// list spells each column, with commas between.
func (d dataset) list(spell func(column) string) string {
	items := make([]string, len(d.columns))
	for i, c := range d.columns {
		items[i] = spell(c)
	}
	return strings.Join(items, ", ")
}

// halves names two views that share the rows by key. Peers read these, since
// ClickHouse would not pass a range of UUIDs on to the database.
func (d dataset) halves() [readers]string {
	return [readers]string{d.table.name + "_low", d.table.name + "_high"}
}
