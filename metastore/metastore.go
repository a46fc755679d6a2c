// Package metastore holds Hive's databases, tables and partitions: a Thrift client for every
// server version, and an embedded catalog for a machine without Hadoop.
package metastore

import (
	"context"
	"errors"
)

// Errors that callers branch on.
var (
	ErrNotFound = errors.New("does not exist")
	ErrExists   = errors.New("already exists")
)

// A Catalog is a metastore. Names are matched without regard to case. It is safe
// for concurrent use. A write that fails may still have happened, if its reply was
// lost: the next call reconnects, so the caller can read back.
type Catalog interface {
	Databases(ctx context.Context) ([]string, error)
	Database(ctx context.Context, name string) (*Database, error)
	// CreateDatabase puts a database with no location under the warehouse root.
	CreateDatabase(ctx context.Context, d Database) error

	Tables(ctx context.Context, database string) ([]string, error)
	Table(ctx context.Context, name TableName) (*Table, error)
	// CreateTable registers t, whose location is set and may already hold its
	// files. The statistics among its parameters are stored as they are.
	CreateTable(ctx context.Context, t *Table) error
	// AlterTable lets change edit a table's parameters, its columns and its SerDe's
	// parameters, and stores them as they are then, statistics too. Nothing else changes.
	AlterTable(ctx context.Context, name TableName, change func(t *Table)) error
	// DropTable forgets a table and leaves its files.
	DropTable(ctx context.Context, name TableName) error

	// PartitionNames lists a table's partitions in order, as PartitionName spells them.
	PartitionNames(ctx context.Context, table TableName) ([]string, error)
	// Partitions fetches any number of t's partitions, in the order of their names here.
	Partitions(ctx context.Context, t *Table, names []string) ([]Partition, error)
	// AddPartitions registers partitions whose locations are set, and stores their
	// statistics as they are. This and the next two work in batches, so a failure may leave some done.
	AddPartitions(ctx context.Context, t *Table, partitions []Partition) error
	// AlterPartitions is AlterTable for partitions.
	AlterPartitions(ctx context.Context, t *Table, names []string, change func(name string, p *Partition)) error
	// DropPartitions forgets partitions and leaves their files.
	DropPartitions(ctx context.Context, t *Table, names []string) error

	// HiveVersion is the server's major version, and 0 for the embedded catalog.
	HiveVersion(ctx context.Context) (int, error)

	Close() error
}

// AlterParameters is AlterTable for a table's parameters alone.
func AlterParameters(ctx context.Context, c Catalog, name TableName, change func(parameters map[string]string)) error {
	return c.AlterTable(ctx, name, func(t *Table) { change(t.Parameters) })
}

// A Database is a group of tables.
type Database struct {
	Name     string `json:"name"`
	Comment  string `json:"comment,omitempty"`
	Location string `json:"location"` // where its tables go, unless they are transactional
}

// A TableName is a table and its database.
type TableName struct {
	Database string `json:"database"`
	Table    string `json:"table"`
}

func (n TableName) String() string { return n.Database + "." + n.Table }

// The types of table that hold their own files.
const (
	ManagedTable  = "MANAGED_TABLE"
	ExternalTable = "EXTERNAL_TABLE"
)

// A Table is a table or view. Its JSON form is part of commit records and of the embedded catalog.
type Table struct {
	Name          TableName         `json:"name"`
	Type          string            `json:"type"`
	Owner         string            `json:"owner,omitempty"`
	Storage       Storage           `json:"storage"`
	PartitionKeys []Column          `json:"partition_keys,omitempty"`
	Parameters    map[string]string `json:"parameters,omitempty"`
}

// Storage is Hive's storage descriptor.
type Storage struct {
	Columns         []Column          `json:"columns"`
	Location        string            `json:"location"`
	InputFormat     string            `json:"input_format"`
	OutputFormat    string            `json:"output_format"`
	SerDe           string            `json:"serde"`
	SerDeParameters map[string]string `json:"serde_parameters,omitempty"`
	Buckets         int               `json:"buckets,omitempty"` // 0 if the table has none
	BucketColumns   []string          `json:"bucket_columns,omitempty"`
	SortColumns     []SortColumn      `json:"sort_columns,omitempty"`
	Skewed          bool              `json:"skewed,omitempty"`
}

// A Column has its type as the metastore spells it.
type Column struct {
	Name    string `json:"name"`
	Type    string `json:"type"`
	Comment string `json:"comment,omitempty"`
}

// A SortColumn orders the rows within a bucket.
type SortColumn struct {
	Name       string `json:"name"`
	Descending bool   `json:"descending,omitempty"`
}
