package main

import (
	"context"
	"database/sql"
	"fmt"
	"path/filepath"
	"strings"

	_ "github.com/go-sql-driver/mysql" // registers "mysql"
	_ "github.com/jackc/pgx/v5/stdlib" // registers "pgx"
	_ "modernc.org/sqlite"             // registers "sqlite"
)

// A database is a kind of server and its SQL.
type database struct {
	name        string
	scheme      string // in JDBC URLs, and ClickHouse's table function
	driver, dsn string // for database/sql; dsn takes the user, password, address and database
	home        string // a database that always exists
	version     string // a query
	bulkLoad    string // fills table %[1]s from the file %[2]s
	hashRow     string // of the columns %s
	// settle returns statements that finish the server's background work on a table.
	settle func(table string) []string
	generator
}

const recursiveSeries = "(WITH RECURSIVE s (seq) AS (SELECT CAST(1 AS SIGNED) UNION ALL SELECT seq + 1 FROM s WHERE seq < %d) SELECT seq FROM s) AS s"

var (
	postgres = &database{
		name: "postgres", scheme: "postgresql", driver: "pgx", home: "postgres",
		// Compiling the long expressions costs more than it saves, and a copy must keep its order.
		dsn:     "postgres://%s:%s@%s/%s?sslmode=disable&jit=off&synchronize_seqscans=off",
		version: "SELECT split_part(version(), ' ', 2)", bulkLoad: "COPY %s FROM '%s'", hashRow: "hash_record_extended(ROW(%s), 0)",
		settle: func(table string) []string { return []string{"VACUUM (FREEZE, ANALYZE) " + table, "CHECKPOINT"} },
		generator: generator{
			series:         "generate_series(1::bigint, %d) AS seq",
			divideOperator: "/",
			pick:           "(ARRAY[%[2]s])[%[1]s]",
			prefix:         "left(%s, %s::int)",
			addDays:        "DATE '1992-01-01' + (%s)::int",
			addSeconds:     "TIMESTAMP '2020-01-01' + (%s) * INTERVAL '1 second'",
			uuid:           "md5(seq::text)::uuid",
			uuidType:       "uuid", timestampType: "timestamp",
		},
	}
	mariadb = mysqlFamily("mariadb", "seq_1_to_%d", "")
	mysql   = mysqlFamily("mysql", recursiveSeries, "&cte_max_recursion_depth=4000000000")
	sqlite  = &database{
		name: "sqlite", scheme: "sqlite", driver: "sqlite", dsn: "file:%[3]s?_pragma=synchronous(off)", version: "SELECT sqlite_version()",
		settle: func(table string) []string { return []string{"ANALYZE " + table} },
		generator: generator{
			series: recursiveSeries, divideOperator: "/", pick: "(json_array(%[2]s) ->> (%[1]s - 1))", prefix: "substr(%s, 1, %s)",
			addDays: "date(2448622.5 + %s)", // the Julian day of 1992-01-01
		},
	}
)

func mysqlFamily(name, series, parameters string) *database {
	return &database{
		name: name, scheme: "mysql", driver: "mysql", dsn: "%s:%s@tcp(%s)/%s?multiStatements=true" + parameters,
		version: "SELECT substring_index(version(), '-', 1)", bulkLoad: "LOAD DATA INFILE '%[2]s' INTO TABLE %[1]s", hashRow: "crc32(concat_ws('|', %s))",
		settle: func(table string) []string {
			return []string{"ANALYZE TABLE " + table, "FLUSH TABLES " + table + " FOR EXPORT; UNLOCK TABLES"}
		},
		generator: generator{
			series:         series,
			divideOperator: "DIV",
			pick:           "elt(%[1]s, %[2]s)",
			prefix:         "left(%s, %s)",
			addDays:        "DATE '1992-01-01' + INTERVAL (%s) DAY",
			addSeconds:     "TIMESTAMP '2020-01-01 00:00:00' + INTERVAL (%s) SECOND",
			uuid:           "insert(insert(insert(insert(md5(seq), 21, 0, '-'), 17, 0, '-'), 13, 0, '-'), 9, 0, '-')",
			uuidType:       "char(36) CHARACTER SET ascii", timestampType: "datetime",
		},
	}
}

// A source is the database of generated tables on a running server.
type source struct {
	*database
	addr, schema string // for SQLite, addr is the file
	tls          bool
}

// source creates the database, unless it was kept.
func (b *bench) source(d *database) (source, error) {
	s, known := b.sources[d]
	if known {
		return s, nil
	}
	s = source{database: d, addr: filepath.Join(b.kept, "sqlite.db"), schema: b.schema}
	if d != sqlite {
		s.addr = setting(strings.ToUpper(d.name))
	}
	if s.exec(b.ctx, "SELECT 1") != nil {
		if err := s.atHome().exec(b.ctx, "CREATE DATABASE "+s.schema); err != nil {
			return s, err
		}
	}
	b.sources[d] = s
	return s, nil
}

func (s source) atHome() source {
	s.schema = s.home
	return s
}

func (s source) drop(ctx context.Context) error {
	if s.database == sqlite { // its file goes with the directory
		return nil
	}
	return s.atHome().exec(ctx, "DROP DATABASE "+s.schema)
}

func (s source) open() (*sql.DB, error) {
	return sql.Open(s.driver, fmt.Sprintf(s.dsn, setting("USER"), setting("PASSWORD"), s.addr, s.schema))
}

func (s source) exec(ctx context.Context, statements ...string) error {
	pool, err := s.open()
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

func (s source) queryValue(ctx context.Context, query string) (value string, err error) {
	pool, err := s.open()
	if err != nil {
		return "", err
	}
	defer pool.Close()
	err = pool.QueryRowContext(ctx, query).Scan(&value)
	return value, err
}

// url settles TLS, which the drivers would otherwise choose differently.
func (s source) url() string {
	switch s.database {
	case sqlite:
		return "jdbc:sqlite:" + s.addr
	case postgres:
		return fmt.Sprintf("jdbc:postgresql://%s/%s?sslmode=%s", s.addr, s.schema, s.sslMode())
	}
	return fmt.Sprintf("jdbc:mysql://%s/%s?useSSL=%t&allowPublicKeyRetrieval=true", s.addr, s.schema, s.tls)
}

func (s source) sslMode() string {
	if s.tls {
		return "require"
	}
	return "disable"
}
