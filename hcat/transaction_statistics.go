package hcat

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"ladle/internal/commit"
	"ladle/metastore"
)

// countWrite adds the transaction's rows to the statistics, or clears them. It
// returns the places whose columns can be described too, by name.
func (e *ledger) countWrite(ctx context.Context) (map[string]filled, error) {
	l := e.load
	entries, counted := map[string]entry{}, map[string]filled{}
	for _, en := range e.entries {
		entries[en.Name] = en
	}
	return counted, l.txn.AlterStatistics(ctx, l.table(), e.names(), func(place string, parameters map[string]string, trust metastore.Trust) {
		en := entries[place]
		p, files := filled{columns: en.Columns}, commit.Totals{}
		keepsRows := en.before != nil && !l.planned.Acid.Base
		if keepsRows {
			files.Files, _ = strconv.ParseInt(parameters[filesKey], 10, 64)
			files.Bytes, _ = strconv.ParseInt(parameters[bytesKey], 10, 64)
			p.before, p.oldRows = maps.Clone(parameters), vouchedRows(parameters)
		}
		if trust == metastore.TrustNothing || keepsRows && trust != metastore.TrustStored || p.oldRows == unknownRows {
			clearStatistics(parameters)
			return
		}
		for _, part := range en.Parts {
			files.Files, files.Bytes = files.Files+1, files.Bytes+part.Size
		}
		if setStatistics(parameters, files, p.oldRows+en.Rows); !en.Thinned {
			counted[place] = p
		}
	})
}

// describeWrite stores column statistics. That vouches for the row count too, so it
// passes over the places where the server has unmarked it because of another write.
func (e *ledger) describeWrite(ctx context.Context, counted map[string]filled) error {
	if len(counted) == 0 || len(counted) > maxDescribed {
		return nil
	}
	catalog, names := e.load.warehouse.Catalog, slices.Sorted(maps.Keys(counted))
	t, err := catalog.Table(ctx, e.load.options.Table)
	if err != nil {
		return err
	}
	stored := []metastore.Partition{{Storage: t.Storage, Parameters: t.Parameters}}
	if len(t.PartitionKeys) > 0 {
		if stored, err = catalog.Partitions(ctx, t, names); err != nil {
			return err
		}
	}
	var places []filled
	for i, name := range names {
		p := counted[name]
		p.values, p.storage = stored[i].Values, stored[i].Storage
		if vouchedRows(stored[i].Parameters) != unknownRows && len(p.storage.Columns) == len(e.load.planned.Schema) {
			places = append(places, p)
		}
	}
	return storeStatistics(ctx, e.load.txn.Statistician(), t, places)
}
