package metastore

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	_ "modernc.org/sqlite" // the driver named below

	"ladle/internal/store"
)

// embeddedVersion is the format of catalog.db, kept in SQLite's user_version.
const embeddedVersion = 1

const embeddedSchema = `
CREATE TABLE databases (name TEXT PRIMARY KEY, comment TEXT NOT NULL, location TEXT NOT NULL) STRICT;
CREATE TABLE tables (
	database   TEXT NOT NULL REFERENCES databases,
	name       TEXT NOT NULL,
	definition TEXT NOT NULL, -- a Table as JSON
	PRIMARY KEY (database, name)
) STRICT;`

// A transaction takes the write lock at its start, waiting for other processes, so two cannot deadlock.
const embeddedOptions = "_txlock=immediate&_pragma=busy_timeout(60000)&_pragma=foreign_keys(1)"

// An embedded catalog is a SQLite file beside a warehouse directory.
type embedded struct {
	db        *sql.DB
	warehouse store.Location
}

// OpenEmbedded opens the catalog in dir, making it if need be. Several processes may use it at once.
func OpenEmbedded(ctx context.Context, dir string) (Catalog, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	e := &embedded{warehouse: store.Location{Scheme: "file", Path: filepath.Join(dir, "warehouse")}}
	if err := makeDirectory(e.warehouse.String()); err != nil {
		return nil, fmt.Errorf("open the embedded catalog: %w", err)
	}
	file := url.URL{Scheme: "file", Path: filepath.Join(dir, "catalog.db"), RawQuery: embeddedOptions}
	if e.db, err = sql.Open("sqlite", file.String()); err != nil {
		return nil, err
	}
	if err := e.transact(ctx, func(tx *sql.Tx) error { return e.prepare(ctx, tx) }); err != nil {
		e.db.Close()
		return nil, fmt.Errorf("open the embedded catalog %s: %w", file.Path, err)
	}
	return e, nil
}

func (e *embedded) prepare(ctx context.Context, tx *sql.Tx) error {
	var version int
	if err := tx.QueryRowContext(ctx, "PRAGMA user_version").Scan(&version); err != nil || version == embeddedVersion {
		return err
	}
	if version != 0 {
		return fmt.Errorf("it has format %d, and this version of Ladle knows only format %d: upgrade Ladle", version, embeddedVersion)
	}
	if _, err := tx.ExecContext(ctx, fmt.Sprintf("%s %s PRAGMA user_version = %d", embeddedSchema, embeddedPartitions, embeddedVersion)); err != nil {
		return err
	}
	return insertDatabase(ctx, tx, Database{Name: "default", Location: e.warehouse.String()})
}

func (e *embedded) transact(ctx context.Context, work func(*sql.Tx) error) error {
	tx, err := e.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := work(tx); err != nil {
		_ = tx.Rollback() // err says more
		return err
	}
	return tx.Commit()
}

// makeDirectory makes a local location's directory, as a server would.
func makeDirectory(location string) error {
	if l := store.ParseLocation(location); l.Scheme == "file" {
		return os.MkdirAll(l.Path, 0o777)
	}
	return nil
}

func (e *embedded) names(ctx context.Context, query string, args ...any) ([]string, error) {
	rows, err := e.db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var names []string
	for rows.Next() {
		var name string
		if err := rows.Scan(&name); err != nil {
			return nil, err
		}
		names = append(names, name)
	}
	return names, rows.Err()
}

// changeRow runs a statement on an object, and fails with ifNone if no row changes.
func changeRow(ctx context.Context, tx *sql.Tx, object string, ifNone error, statement string, args ...any) error {
	result, err := tx.ExecContext(ctx, statement, args...)
	if err != nil {
		return fmt.Errorf("store %s: %w", object, err)
	}
	if n, err := result.RowsAffected(); err != nil || n > 0 {
		return err
	}
	return fmt.Errorf("%s %w", object, ifNone)
}

func readError(object string, err error) error {
	if errors.Is(err, sql.ErrNoRows) {
		return fmt.Errorf("%s %w", object, ErrNotFound)
	}
	return fmt.Errorf("read %s: %w", object, err)
}

func (e *embedded) Databases(ctx context.Context) ([]string, error) {
	return e.names(ctx, "SELECT name FROM databases ORDER BY name")
}

func (e *embedded) Database(ctx context.Context, name string) (*Database, error) {
	d := Database{Name: strings.ToLower(name)}
	row := e.db.QueryRowContext(ctx, "SELECT comment, location FROM databases WHERE name = ?", d.Name)
	if err := row.Scan(&d.Comment, &d.Location); err != nil {
		return nil, readError("database "+name, err)
	}
	return &d, nil
}

func (e *embedded) CreateDatabase(ctx context.Context, d Database) error {
	if d.Location == "" {
		d.Location = e.warehouse.Join(strings.ToLower(d.Name) + ".db").String()
	}
	return e.transact(ctx, func(tx *sql.Tx) error { return insertDatabase(ctx, tx, d) })
}

func insertDatabase(ctx context.Context, tx *sql.Tx, d Database) error {
	const insert = "INSERT INTO databases VALUES (?, ?, ?) ON CONFLICT DO NOTHING"
	if err := changeRow(ctx, tx, "database "+d.Name, ErrExists, insert, strings.ToLower(d.Name), d.Comment, d.Location); err != nil {
		return err
	}
	return makeDirectory(d.Location)
}

func (e *embedded) Tables(ctx context.Context, database string) ([]string, error) {
	d, err := e.Database(ctx, database)
	if err != nil {
		return nil, err
	}
	return e.names(ctx, "SELECT name FROM tables WHERE database = ? ORDER BY name", d.Name)
}

func (e *embedded) Table(ctx context.Context, name TableName) (*Table, error) {
	return selectTable(ctx, e.db.QueryRowContext, name)
}

func selectTable(ctx context.Context, query func(context.Context, string, ...any) *sql.Row, name TableName) (*Table, error) {
	key := name.lower()
	var definition []byte
	err := query(ctx, "SELECT definition FROM tables WHERE database = ? AND name = ?", key.Database, key.Table).Scan(&definition)
	t := Table{Parameters: map[string]string{}}
	if err == nil {
		err = json.Unmarshal(definition, &t)
	}
	if err != nil {
		return nil, readError("table "+name.String(), err)
	}
	t.Type = t.effectiveType()
	return &t, nil
}

// storeTable runs a statement whose parameters are t's database, name and definition.
func storeTable(ctx context.Context, tx *sql.Tx, t *Table, ifNone error, statement string) error {
	definition, err := json.Marshal(t)
	if err != nil {
		return err
	}
	return changeRow(ctx, tx, "table "+t.Name.String(), ifNone, statement, t.Name.Database, t.Name.Table, string(definition))
}

func (e *embedded) CreateTable(ctx context.Context, t *Table) error {
	t, err := t.forCreation()
	if err != nil {
		return err
	}
	if _, err := e.Database(ctx, t.Name.Database); err != nil {
		return err
	}
	return e.transact(ctx, func(tx *sql.Tx) error {
		if err := storeTable(ctx, tx, t, ErrExists, "INSERT INTO tables VALUES (?, ?, ?) ON CONFLICT DO NOTHING"); err != nil {
			return err
		}
		return makeDirectory(t.Storage.Location)
	})
}

func (e *embedded) AlterTable(ctx context.Context, name TableName, change func(*Table)) error {
	return e.transact(ctx, func(tx *sql.Tx) error {
		t, err := selectTable(ctx, tx.QueryRowContext, name)
		if err != nil {
			return err
		}
		change(t)
		return storeTable(ctx, tx, t, ErrNotFound, "UPDATE tables SET definition = ?3 WHERE database = ?1 AND name = ?2")
	})
}

func (e *embedded) DropTable(ctx context.Context, name TableName) error {
	key := name.lower()
	return e.transact(ctx, func(tx *sql.Tx) error {
		return changeRow(ctx, tx, "table "+name.String(), ErrNotFound, "DELETE FROM tables WHERE database = ? AND name = ?", key.Database, key.Table)
	})
}

func (*embedded) HiveVersion(context.Context) (int, error) { return 0, nil }

func (e *embedded) Close() error { return e.db.Close() }
