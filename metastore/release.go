package metastore

import (
	"context"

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
		version, err = api.GetVersion(ctx)
		return err
	})
	return uri, version, explain(err, "ask for", "the metastore's version")
}
