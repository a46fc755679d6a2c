package metastore

import (
	"context"
	"fmt"
	"slices"

	hms "github.com/beltran/gohive/hive_metastore"

	"ladle/internal/parallel"
)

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

// storedPartitions fetches at most partitionsPerCall, in the order of their names here.
func (c client) storedPartitions(ctx context.Context, t *Table, names []string) ([]*hms.Partition, error) {
	var reply []*hms.Partition
	err := c.read(ctx, func(ctx context.Context, api *hms.ThriftHiveMetastoreClient) (err error) {
		reply, err = api.GetPartitionsByNames(ctx, t.Name.Database, t.Name.Table, names)
		return err
	})
	if err != nil {
		return nil, explain(err, "read the partitions of", "table "+t.Name.String())
	}
	found := map[string]*hms.Partition{}
	for _, p := range reply {
		if p.Sd != nil && len(p.Values) == len(t.PartitionKeys) {
			found[PartitionName(t.PartitionKeys, p.Values)] = p
		}
	}
	stored := make([]*hms.Partition, len(names))
	for i, name := range names {
		if stored[i] = found[name]; stored[i] == nil {
			return nil, fmt.Errorf("%s %w", partitionObject(t, name), ErrNotFound)
		}
	}
	return stored, nil
}

func partitionFromThrift(p *hms.Partition) Partition {
	return Partition{Values: p.Values, Storage: storageFromThrift(p.Sd), Parameters: cloneParameters(p.Parameters)}
}

func (c client) Partitions(ctx context.Context, t *Table, names []string) (partitions []Partition, err error) {
	for some := range slices.Chunk(names, partitionsPerCall) {
		stored, err := c.storedPartitions(ctx, t, some)
		if err != nil {
			return nil, err
		}
		partitions = append(partitions, convertAll(stored, partitionFromThrift)...)
	}
	return partitions, nil
}

func (c client) AddPartitions(ctx context.Context, t *Table, partitions []Partition) error {
	if _, err := c.storedTable(ctx, t.Name); err != nil {
		return err
	}
	batches := slices.Collect(slices.Chunk(partitions, partitionsPerCall))
	return parallel.Each(len(batches), maxConnections, func(i int) error {
		request := hms.NewAddPartitionsRequest()
		request.DbName, request.TblName, request.NeedResult_ = t.Name.Database, t.Name.Table, false
		request.Parts = convertAll(batches[i], func(from Partition) *hms.Partition {
			p := hms.NewPartition()
			p.DbName, p.TableName, p.Values, p.Sd = t.Name.Database, t.Name.Table, from.Values, storageToThrift(from.Storage)
			if p.Parameters = cloneParameters(from.Parameters); p.Parameters["numFiles"] != "" {
				p.Parameters["numFilesErasureCoded"] = "0" // or Hive 4 lists the files itself, and disowns the row count
			}
			return p
		})
		err := c.once(ctx, func(ctx context.Context, api *hms.ThriftHiveMetastoreClient) error {
			_, err := api.AddPartitionsReq(ctx, request)
			return err
		})
		return explain(err, "add", "a partition of table "+t.Name.String())
	})
}

func (c client) AlterPartitions(ctx context.Context, t *Table, names []string, change func(string, *Partition)) error {
	for some := range slices.Chunk(names, partitionsPerCall) {
		stored, err := c.storedPartitions(ctx, t, some)
		if err != nil {
			return err
		}
		for i, to := range stored {
			p := partitionFromThrift(to)
			change(some[i], &p)
			to.Parameters = p.Parameters
			alterStorage(to.Sd, p.Storage)
		}
		err = c.once(ctx, func(ctx context.Context, api *hms.ThriftHiveMetastoreClient) error {
			return api.AlterPartitionsWithEnvironmentContext(ctx, t.Name.Database, t.Name.Table, stored, keepingStatistics())
		})
		if err != nil {
			return explain(err, "alter the partitions of", "table "+t.Name.String())
		}
	}
	return nil
}

func (c client) DropPartitions(ctx context.Context, t *Table, names []string) error {
	// The bindings leave ifExists off the wire when it is true, and the server then takes it for false.
	all, err := c.PartitionNames(ctx, t.Name)
	if err != nil {
		return err
	}
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { _, found := slices.BinarySearch(all, name); return !found })
	for some := range slices.Chunk(names, partitionsPerCall) {
		request := hms.NewDropPartitionsRequest()
		request.DbName, request.TblName, request.Parts = t.Name.Database, t.Name.Table, &hms.RequestPartsSpec{Names: some}
		request.DeleteData, request.NeedResult_ = new(false), false
		err := c.once(ctx, func(ctx context.Context, api *hms.ThriftHiveMetastoreClient) error {
			_, err := api.DropPartitionsReq(ctx, request)
			return err
		})
		if err != nil {
			return explain(err, "drop the partitions of", "table "+t.Name.String())
		}
	}
	return nil
}
