package metastore

import (
	"context"
	"database/sql"
	"encoding/json"
)

const embeddedPartitions = `
CREATE TABLE partitions (
	database   TEXT NOT NULL,
	table_name TEXT NOT NULL,
	name       TEXT NOT NULL,
	definition TEXT NOT NULL, -- a Partition as JSON
	PRIMARY KEY (database, table_name, name),
	FOREIGN KEY (database, table_name) REFERENCES tables ON DELETE CASCADE
) STRICT;`

func (e *embedded) PartitionNames(ctx context.Context, table TableName) ([]string, error) {
	t, err := e.Table(ctx, table)
	if err != nil {
		return nil, err
	}
	return e.names(ctx, "SELECT name FROM partitions WHERE database = ? AND table_name = ? ORDER BY name", t.Name.Database, t.Name.Table)
}

const onePartition = " WHERE database = ?1 AND table_name = ?2 AND name = ?3"

func selectPartition(ctx context.Context, query func(context.Context, string, ...any) *sql.Row, t *Table, name string) (Partition, error) {
	var definition []byte
	p := Partition{Parameters: map[string]string{}}
	err := query(ctx, "SELECT definition FROM partitions"+onePartition, t.Name.Database, t.Name.Table, name).Scan(&definition)
	if err == nil {
		err = json.Unmarshal(definition, &p)
	}
	if err != nil {
		return p, readError(partitionObject(t, name), err)
	}
	return p, nil
}

// storePartition runs a statement whose parameters are p's database, table, name and definition.
func storePartition(ctx context.Context, tx *sql.Tx, t *Table, p Partition, ifNone error, statement string) error {
	definition, _ := json.Marshal(p) // plain data
	name := PartitionName(t.PartitionKeys, p.Values)
	return changeRow(ctx, tx, partitionObject(t, name), ifNone, statement, t.Name.Database, t.Name.Table, name, string(definition))
}

// forEach does all in one transaction.
func forEach[T any](ctx context.Context, e *embedded, items []T, do func(*sql.Tx, T) error) error {
	return e.transact(ctx, func(tx *sql.Tx) (err error) {
		for i := 0; i < len(items) && err == nil; i++ {
			err = do(tx, items[i])
		}
		return err
	})
}

func (e *embedded) Partitions(ctx context.Context, t *Table, names []string) (_ []Partition, err error) {
	partitions := make([]Partition, len(names))
	for i, name := range names {
		if partitions[i], err = selectPartition(ctx, e.db.QueryRowContext, t, name); err != nil {
			return nil, err
		}
	}
	return partitions, nil
}

func (e *embedded) AddPartitions(ctx context.Context, t *Table, partitions []Partition) error {
	return forEach(ctx, e, partitions, func(tx *sql.Tx, p Partition) error {
		return storePartition(ctx, tx, t, p, ErrExists, "INSERT INTO partitions VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING")
	})
}

func (e *embedded) AlterPartitions(ctx context.Context, t *Table, names []string, change func(string, *Partition)) error {
	return forEach(ctx, e, names, func(tx *sql.Tx, name string) error {
		p, err := selectPartition(ctx, tx.QueryRowContext, t, name)
		if err != nil {
			return err
		}
		change(name, &p)
		return storePartition(ctx, tx, t, p, ErrNotFound, "UPDATE partitions SET definition = ?4"+onePartition)
	})
}

func (e *embedded) DropPartitions(ctx context.Context, t *Table, names []string) error {
	return forEach(ctx, e, names, func(tx *sql.Tx, name string) error {
		_, err := tx.ExecContext(ctx, "DELETE FROM partitions"+onePartition, t.Name.Database, t.Name.Table, name)
		return err
	})
}
