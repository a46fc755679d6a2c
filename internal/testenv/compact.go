package testenv

import (
	"context"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	hms "github.com/beltran/gohive/hive_metastore"
)

// Compact has the compactor of metastore 3.1 or 4 rewrite a table, or the named partition
// of it, and waits. The kind is minor or major. No cleaner runs, so the old files stay.
func Compact(t testing.TB, uri, database, table, partition, kind string) {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatalf("%s compaction of %s.%s: %v", kind, database, table, err)
		}
	}
	socket, err := net.Dial("tcp", strings.TrimPrefix(uri, "thrift://"))
	must(err)
	defer socket.Close()
	protocol := thrift.NewTBinaryProtocolConf(thrift.NewStreamTransportRW(socket), nil)
	api, ctx := hms.NewThriftHiveMetastoreClient(thrift.NewTStandardClient(protocol, protocol)), context.Background()
	request := &hms.CompactionRequest{Dbname: database, Tablename: table}
	request.Type, err = hms.CompactionTypeFromString(strings.ToUpper(kind))
	if must(err); partition != "" {
		request.Partitionname = &partition
	}
	queued, err := api.Compact2(ctx, request)
	must(err)
	for deadline := time.Now().Add(10 * time.Minute); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		all, err := api.ShowCompact(ctx, hms.NewShowCompactRequest())
		must(err)
		for _, c := range all.Compacts {
			switch {
			case c.GetID() != queued.ID || c.State == "initiated" || c.State == "working":
			case c.State == "ready for cleaning" || c.State == "succeeded":
				return
			default:
				t.Fatalf("%s compaction of %s.%s: %s %s", kind, database, table, c.State, c.GetErrorMessage())
			}
		}
	}
	t.Fatalf("no compactor took up %s.%s", database, table)
}
