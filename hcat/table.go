// Package hcat treats a Hive table as a place to put and get rows.
package hcat

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"ladle/ddl"
	"ladle/internal/batch"
	"ladle/internal/dataset"
	"ladle/internal/format"
	"ladle/internal/format/avro"
	"ladle/internal/suggest"
	"ladle/metastore"
)

// A Warehouse is a catalog and the file systems that its tables lie on.
type Warehouse struct {
	Catalog metastore.Catalog
	Stores  dataset.Stores
}

// Table fetches a table. If there is none, the error offers a near name.
func (w Warehouse) Table(ctx context.Context, name metastore.TableName) (*metastore.Table, error) {
	t, err := w.Catalog.Table(ctx, name)
	if errors.Is(err, metastore.ErrNotFound) {
		return nil, w.noSuchTable(ctx, name)
	}
	return t, err
}

// lookUp returns nil for a table that does not exist.
func (w Warehouse) lookUp(ctx context.Context, name metastore.TableName) (*metastore.Table, error) {
	t, err := w.Catalog.Table(ctx, name)
	if errors.Is(err, metastore.ErrNotFound) {
		return nil, nil
	}
	return t, err
}

func (w Warehouse) noSuchTable(ctx context.Context, name metastore.TableName) error {
	if _, err := w.database(ctx, name.Database); err != nil {
		return err
	}
	tables, _ := w.Catalog.Tables(ctx, name.Database) // only for the hint
	return fmt.Errorf("table %s %w in Hive%s", name, metastore.ErrNotFound, suggest.Hint(name.Table, tables))
}

func (w Warehouse) database(ctx context.Context, name string) (*metastore.Database, error) {
	d, err := w.Catalog.Database(ctx, name)
	if errors.Is(err, metastore.ErrNotFound) {
		databases, _ := w.Catalog.Databases(ctx) // only for the hint
		return nil, fmt.Errorf("database %s %w in Hive%s; make it with: ladle create-hive-database %[1]s",
			name, metastore.ErrNotFound, suggest.Hint(name, databases))
	}
	return d, err
}

// Dataset says where and how t's rows are stored, or refuses a table whose files
// Ladle could not read or write correctly.
func (w Warehouse) Dataset(ctx context.Context, t *metastore.Table) (d dataset.Dataset, err error) {
	if err = checkReadable(t); err == nil {
		d, err = w.describe(ctx, t)
	}
	if err != nil {
		return d, fmt.Errorf("table %s: %w", t.Name, err)
	}
	return d, nil
}

func (w Warehouse) describe(ctx context.Context, t *metastore.Table) (d dataset.Dataset, err error) {
	d.Zone = t.Parameters[zoneKey]
	d.Layout = format.Layout{SerDe: t.Storage.SerDe, Properties: map[string]string{}, Source: t.Name.Table}
	maps.Copy(d.Layout.Properties, t.Storage.SerDeParameters)
	maps.Copy(d.Layout.Properties, t.Parameters)
	if d.Layout.Format, err = ddl.FormatOf(t.Storage); err != nil {
		return d, err
	}
	if d.Location, err = w.Stores.Resolve(t.Storage.Location); err != nil {
		return d, err
	}
	if d.Layout.Format == format.Avro {
		if d.Schema, err = w.avroSchema(ctx, d.Layout.Properties); d.Schema != nil || err != nil {
			return d, err
		}
	}
	d.Schema, err = parseColumns(t.Storage.Columns)
	return d, err
}

const (
	avroLiteralKey = "avro.schema.literal"
	avroURLKey     = "avro.schema.url"
	maxAvroSchema  = 16 << 20
)

// avroSchema returns the columns that an Avro table's properties put in the place
// of the stored ones, if they do. It leaves the schema's text in the properties.
func (w Warehouse) avroSchema(ctx context.Context, properties map[string]string) (batch.Schema, error) {
	given := func(key string) bool { return properties[key] != "" && properties[key] != "none" }
	if !given(avroLiteralKey) {
		delete(properties, avroLiteralKey)
		if !given(avroURLKey) {
			return nil, nil
		}
		literal, err := dataset.ReadFile(ctx, w.Stores, properties[avroURLKey], maxAvroSchema)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", avroURLKey, err)
		}
		properties[avroLiteralKey] = string(literal)
	}
	return avro.SchemaOf(properties[avroLiteralKey])
}
