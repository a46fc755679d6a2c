package metastore

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/apache/thrift/lib/go/thrift"
	hms "github.com/beltran/gohive/hive_metastore"
)

// A Transactor is a Catalog that keeps transactional tables.
type Transactor interface {
	Catalog
	// ManagedRoot is where a database's transactional tables go.
	ManagedRoot(ctx context.Context, database string) (string, error)
	// Begin opens a transaction on one table, which need not exist yet, and waits for its locks.
	Begin(ctx context.Context, o TxnOptions) (*Txn, error)
	// Settle aborts a transaction unless it has committed, and says which it is.
	Settle(ctx context.Context, txn int64) (committed bool, err error)
}

// Transactions returns c as a Transactor, or says why it is none.
func Transactions(ctx context.Context, c Catalog) (Transactor, error) {
	server, ok := c.(client)
	if !ok {
		return nil, errors.New("it is transactional, and the embedded catalog has no transactions; use a plain table, or a Hive Metastore of version 3.1 or later")
	}
	known, err := tryNewer(ctx, server.read, func(ctx context.Context, api *hms.ThriftHiveMetastoreClient) error {
		_, err := api.GetValidWriteIds(ctx, &hms.GetValidWriteIdsRequest{ValidTxnList: new(spellValid(0, nil, nil))})
		return err
	})
	if err != nil {
		return nil, explain(err, "look for", "transactions")
	}
	if !known {
		return nil, errors.New("it is transactional, which takes a Hive Metastore of version 3.1 or later, and this one is older; " +
			"use a plain table, and copy the rows in Hive")
	}
	return server, nil
}

// tryNewer makes a call that older servers lack, and reports whether this one has it.
func tryNewer(ctx context.Context, how func(context.Context, call) error, f call) (known bool, err error) {
	err = how(ctx, func(ctx context.Context, api *hms.ThriftHiveMetastoreClient) error {
		err := f(ctx, api)
		refusal, ok := errors.AsType[thrift.TApplicationException](err)
		if known = !ok || refusal.TypeId() != thrift.UNKNOWN_METHOD; !known {
			return nil // the server has read the whole request, so the connection is sound
		}
		return err
	})
	return known, err
}

// writerCapabilities is what Hive 4 wants to hear before it makes or places a transactional table.
var writerCapabilities = []string{"HIVEFULLACIDWRITE", "HIVEMANAGEDINSERTWRITE"}

func (c client) ManagedRoot(ctx context.Context, database string) (root string, err error) {
	known, err := tryNewer(ctx, c.read, func(ctx context.Context, api *hms.ThriftHiveMetastoreClient) error {
		d, err := api.GetDatabaseReq(ctx, &hms.GetDatabaseRequest{Name: &database, CatalogName: new("hive"), ProcessorCapabilities: writerCapabilities})
		if err != nil {
			return err
		}
		if root = d.GetManagedLocationUri(); root == "" {
			root, err = api.GetConfigValue(ctx, "metastore.warehouse.dir", "")
			if root = strings.TrimSuffix(root, "/"); d.Name != "default" {
				root += "/" + d.Name + ".db"
			}
		}
		return err
	})
	if known || err != nil {
		return root, explain(err, "read", "database "+database)
	}
	d, err := c.Database(ctx, database)
	return cmp.Or(d, &Database{}).Location, err
}

// create sends a new table, with the capabilities that a transactional one needs on Hive 4.
func (c client) create(ctx context.Context, t *hms.Table) error {
	if strings.EqualFold(t.Parameters["transactional"], "true") {
		known, err := tryNewer(ctx, c.once, func(ctx context.Context, api *hms.ThriftHiveMetastoreClient) error {
			return api.CreateTableReq(ctx, &hms.CreateTableRequest{Table: t, ProcessorCapabilities: writerCapabilities, ProcessorIdentifier: new(agentName)})
		})
		if known || err != nil {
			return err
		}
	}
	return c.once(ctx, func(ctx context.Context, api *hms.ThriftHiveMetastoreClient) error { return api.CreateTable(ctx, t) })
}
