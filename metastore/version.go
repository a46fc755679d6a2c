package metastore

import (
	"context"
	"errors"

	"github.com/apache/thrift/lib/go/thrift"
	hms "github.com/beltran/gohive/hive_metastore"
)

// HiveVersion goes by the calls that a server knows, since the one that names its version has always said 3.0.
func (c client) HiveVersion(ctx context.Context) (version int, err error) {
	unknown := func(_ any, err error) (bool, error) {
		if missing, ok := errors.AsType[thrift.TApplicationException](err); ok && missing.TypeId() == thrift.UNKNOWN_METHOD {
			return true, nil
		} else if err != nil && isReply(err) {
			return false, nil
		}
		return false, err
	}
	err = c.read(ctx, func(ctx context.Context, api *hms.ThriftHiveMetastoreClient) error {
		version = 2
		if older, err := unknown(api.GetCatalogs(ctx)); older || err != nil {
			return err
		}
		request := hms.NewGetDatabaseRequest()
		request.Name, request.CatalogName = new("default"), new("hive")
		older, err := unknown(api.GetDatabaseReq(ctx, request))
		version = map[bool]int{true: 3, false: 4}[older]
		return err
	})
	return version, explain(err, "ask for", "the metastore's version")
}
