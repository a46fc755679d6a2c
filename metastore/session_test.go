//go:build servers

package metastore

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	hms "github.com/beltran/gohive/hive_metastore"

	"ladle/internal/testenv"
)

func TestRelease(t *testing.T) {
	testenv.EachMetastore(t, func(t *testing.T, uri string) {
		_, major, _ := strings.Cut(t.Name(), "/hive")
		if got, version, err := dial(t, uri).Release(t.Context()); got != uri || !strings.HasPrefix(version, major+".") || err != nil {
			t.Errorf("%s has version %s: %v", got, version, err)
		}
	})
}

func TestATimeoutNamesTheServer(t *testing.T) {
	proxy := testenv.NewProxy(t, strings.TrimPrefix(testenv.Metastore(t), "thrift://"))
	c := dial(t, "thrift://"+proxy.Addr)
	c.wire.timeout = 50 * time.Millisecond
	proxy.StallAfter(0)
	err := c.once(t.Context(), func(ctx context.Context, api *hms.ThriftHiveMetastoreClient) error {
		_, err := api.GetAllDatabases(ctx)
		return err
	})
	wantError(t, err, os.ErrDeadlineExceeded, proxy.Addr, "50ms", "hive.metastore.client.socket.timeout")
}
