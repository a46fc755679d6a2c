package metastore

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	hms "github.com/beltran/gohive/hive_metastore"
)

// DefaultPartition is the value that stands for NULL.
const DefaultPartition = "__HIVE_DEFAULT_PARTITION__"

// A Partition has a descriptor of its own, which may differ from its table's in every way.
type Partition struct {
	Values  []string `json:"values"` // one for each of the table's partition keys
	Storage Storage  `json:"storage"`
}

var (
	needsEscape = regexp.MustCompile(`[\x00-\x1f\x7f"#%'*/:=?\\{\[\]^]`)
	escaped     = regexp.MustCompile(`%[[:xdigit:]]{2}`)
)

// PartitionName spells values as Hive does, as in day=2020-01-31/path=a%2Fb.
func PartitionName(keys []Column, values []string) string {
	escape := func(c string) string { return fmt.Sprintf("%%%02X", c) }
	pairs := make([]string, len(values))
	for i, value := range values {
		pairs[i] = needsEscape.ReplaceAllStringFunc(keys[i].Name, escape) + "=" + needsEscape.ReplaceAllStringFunc(value, escape)
	}
	return strings.Join(pairs, "/")
}

// PartitionValues is the inverse of PartitionName.
func PartitionValues(name string) (values []string) {
	for pair := range strings.SplitSeq(name, "/") {
		_, value, _ := strings.Cut(pair, "=")
		values = append(values, escaped.ReplaceAllStringFunc(value, func(code string) string {
			c, _ := strconv.ParseUint(code[1:], 16, 8) // the pattern has checked it
			return string(rune(c))
		}))
	}
	return values
}

// partitionsPerCall is Hive's own default. Larger replies strain a server's memory.
const partitionsPerCall = 300

func (c client) PartitionNames(ctx context.Context, table TableName) (names []string, err error) {
	// Some servers list no partitions for a missing table, and do not fail.
	if _, err := c.storedTable(ctx, table); err != nil {
		return nil, err
	}
	err = c.read(ctx, func(ctx context.Context, api *hms.ThriftHiveMetastoreClient) (err error) {
		const unlimited = -1
		names, err = api.GetPartitionNames(ctx, table.Database, table.Table, unlimited)
		return err
	})
	slices.Sort(names)
	return names, explain(err, "list the partitions of", "table "+table.String())
}

func (c client) Partitions(ctx context.Context, t *Table, names []string) ([]Partition, error) {
	found := map[string]Partition{}
	for some := range slices.Chunk(names, partitionsPerCall) {
		var reply []*hms.Partition
		err := c.read(ctx, func(ctx context.Context, api *hms.ThriftHiveMetastoreClient) (err error) {
			reply, err = api.GetPartitionsByNames(ctx, t.Name.Database, t.Name.Table, some)
			return err
		})
		if err != nil {
			return nil, explain(err, "read the partitions of", "table "+t.Name.String())
		}
		for _, p := range reply {
			if p.Sd != nil && len(p.Values) == len(t.PartitionKeys) {
				found[PartitionName(t.PartitionKeys, p.Values)] = Partition{Values: p.Values, Storage: storageFromThrift(p.Sd)}
			}
		}
	}
	partitions := make([]Partition, len(names))
	for i, name := range names {
		if partitions[i] = found[name]; partitions[i].Values == nil {
			return nil, fmt.Errorf("%s %w", partitionObject(t, name), ErrNotFound)
		}
	}
	return partitions, nil
}

func partitionObject(t *Table, name string) string {
	return fmt.Sprintf("partition %s of table %s", name, t.Name)
}

func (c client) AddPartitions(ctx context.Context, t *Table, partitions []Partition) error {
	if _, err := c.storedTable(ctx, t.Name); err != nil {
		return err
	}
	request := hms.NewAddPartitionsRequest()
	request.DbName, request.TblName, request.NeedResult_ = t.Name.Database, t.Name.Table, false
	request.Parts = convertAll(partitions, func(from Partition) *hms.Partition {
		p := hms.NewPartition()
		p.DbName, p.TableName, p.Values, p.Sd = t.Name.Database, t.Name.Table, from.Values, storageToThrift(from.Storage)
		return p
	})
	return explain(c.once(ctx, func(ctx context.Context, api *hms.ThriftHiveMetastoreClient) error {
		_, err := api.AddPartitionsReq(ctx, request)
		return err
	}), "add", "a partition of table "+t.Name.String())
}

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

func (e *embedded) Partitions(ctx context.Context, t *Table, names []string) ([]Partition, error) {
	const query = "SELECT definition FROM partitions WHERE database = ? AND table_name = ? AND name = ?"
	partitions := make([]Partition, len(names))
	for i, name := range names {
		var definition []byte
		err := e.db.QueryRowContext(ctx, query, t.Name.Database, t.Name.Table, name).Scan(&definition)
		if err == nil {
			err = json.Unmarshal(definition, &partitions[i])
		}
		if err != nil {
			return nil, readError(partitionObject(t, name), err)
		}
	}
	return partitions, nil
}

func (e *embedded) AddPartitions(ctx context.Context, t *Table, partitions []Partition) error {
	const insert = "INSERT INTO partitions VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING"
	return e.transact(ctx, func(tx *sql.Tx) error {
		for _, p := range partitions {
			definition, _ := json.Marshal(p) // plain data
			name := PartitionName(t.PartitionKeys, p.Values)
			if err := changeRow(ctx, tx, partitionObject(t, name), ErrExists, insert, t.Name.Database, t.Name.Table, name, string(definition)); err != nil {
				return err
			}
		}
		return nil
	})
}
