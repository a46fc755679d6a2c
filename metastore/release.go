package metastore

import (
	"context"
	"errors"

	"github.com/apache/thrift/lib/go/thrift"
	hms "github.com/beltran/gohive/hive_metastore"
)

// A Server is a Catalog that is a Hive Metastore.
type Server interface {
	// Release names the server in use, and its version of Hive.
	Release(ctx context.Context) (uri, version string, err error)
}

func (s *session) Release(ctx context.Context) (uri, version string, err error) {
	err = s.read(ctx, func(ctx context.Context, api *hms.ThriftHiveMetastoreClient) (err error) {
		uri = "thrift://" + s.addresses[s.current]
		if version, err = api.GetVersion(ctx); err != nil || version != "3.0" {
			return err
		}
		// Every server before Hive 4 says 3.0. Those before Hive 3 lack this call.
		version = "3.x"
		_, err = api.GetMetastoreDbUUID(ctx)
		if e, ok := errors.AsType[thrift.TApplicationException](err); ok && e.TypeId() == thrift.UNKNOWN_METHOD {
			version, err = "2.x or older", nil
		}
		return err
	})
	return uri, version, explain(err, "ask for", "the metastore's version")
}
