//go:build servers

package metastore

import (
	"context"
	"strings"
	"testing"
	"time"

	hms "github.com/beltran/gohive/hive_metastore"

	"ladle/internal/testenv"
)

func TestServers(t *testing.T) {
	testenv.EachMetastore(t, func(t *testing.T, uri string) { runSuite(t, dial(t, uri)) })
}

// What a Table leaves out survives too, and what was null stays null.
func TestAlterKeepsTheWholeTable(t *testing.T) {
	testenv.EachMetastore(t, func(t *testing.T, uri string) {
		c := dial(t, uri)
		f := newFixture(t, c)
		table := f.newTable("t", nil)
		request := tableToThrift(table)
		request.Retention, request.Sd.Compressed, request.Sd.SerdeInfo.Name = 5, true, "named"
		request.Sd.Parameters = map[string]string{"k": "v"}
		request.Sd.SkewedInfo = &hms.SkewedInfo{SkewedColNames: []string{"id"}, SkewedColValues: [][]string{{"1"}}}
		f.must(c.once(t.Context(), func(ctx context.Context, api *hms.ThriftHiveMetastoreClient) error {
			return api.CreateTable(ctx, request)
		}))

		want, err := c.storedTable(t.Context(), table.Name)
		f.must(err)
		f.must(AlterParameters(t.Context(), c, table.Name, func(p map[string]string) { p["new"] = "1" }))
		want.Parameters["new"] = "1"
		got, err := c.storedTable(t.Context(), table.Name)
		if f.must(err); !got.Equals(want) || !tableFromThrift(got).Storage.Skewed {
			t.Errorf("the table became\n%v\nwant\n%v", got, want)
		}
	})
}

func TestOwnerAndRefusals(t *testing.T) {
	testenv.EachMetastore(t, func(t *testing.T, uri string) {
		f := newFixture(t, dial(t, uri))
		table := f.newTable("t", nil)
		table.Owner = ""
		f.must(f.catalog.CreateTable(t.Context(), table))
		table.Owner = testUser
		f.wantTable(table)

		bad := f.newTable("bad", nil)
		bad.Storage.Columns[0].Type = "whole number"
		wantError(t, f.catalog.CreateTable(t.Context(), bad), nil, "create table "+bad.Name.String(), "whole")
		bad = f.newTable("bad", nil)
		bad.Storage.Location = "nosuchfs://bucket/t"
		wantError(t, f.catalog.CreateTable(t.Context(), bad), nil, "nosuchfs")
		bad.Storage.Location = "file:" + dataFile(table) + "/below"
		wantError(t, f.catalog.CreateTable(t.Context(), bad), nil, dataFile(table))
	})
}

func TestBrokenConnections(t *testing.T) {
	testenv.EachMetastore(t, func(t *testing.T, uri string) {
		proxy := testenv.NewProxy(t, strings.TrimPrefix(uri, "thrift://"))
		f := newFixture(t, dial(t, closedPort(t)+", thrift://"+proxy.Addr))
		ctx, table := t.Context(), f.newTable("t", nil)

		proxy.CutBefore("create_table")
		wantError(t, f.catalog.CreateTable(ctx, table), nil, "no reply", proxy.Addr)
		_, err := f.catalog.Table(ctx, table.Name)
		wantError(t, err, ErrNotFound)

		// A write is not repeated, or it would fail as "already exists", and it can be read back.
		proxy.DropReplyTo("create_table")
		wantError(t, f.catalog.CreateTable(ctx, table), nil, "no reply")
		f.wantTable(table)

		proxy.DropReplyTo("get_table_req")
		f.wantTable(table)
		proxy.CutAfter(50)
		f.wantTable(table)

		proxy.Cut() // as a firewall cuts an idle connection
		f.must(f.catalog.DropTable(ctx, table.Name))
	})
}

func TestSilentServer(t *testing.T) {
	uri := testenv.Metastore(t)
	proxy := testenv.NewProxy(t, strings.TrimPrefix(uri, "thrift://"))
	patient := dial(t, "thrift://"+proxy.Addr)
	impatient := dial(t, "thrift://"+proxy.Addr+","+uri, "hive.metastore.client.socket.timeout", "2s")
	proxy.StallAfter(0)

	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := patient.Databases(ctx)
	wantError(t, err, context.DeadlineExceeded)
	if _, err := impatient.Databases(t.Context()); err != nil {
		t.Errorf("no failover from a silent server: %v", err)
	}
	proxy.Resume()
	if _, err := patient.Databases(t.Context()); err != nil {
		t.Errorf("no recovery after a cancelled call: %v", err)
	}
}

func TestServerWithOtherWireSettings(t *testing.T) {
	for _, key := range []string{"hive.metastore.thrift.framed.transport.enabled", "hive.metastore.thrift.compact.protocol.enabled"} {
		_, err := Dial(t.Context(), config(testenv.Metastore(t), key, "true", "hive.metastore.client.socket.timeout", "1s"))
		wantError(t, err, nil, "check the port")
	}
}

// Hive 4 refuses any but transactional tables under its warehouse root, and reports another place for them.
func TestTablesFitUnderEveryDatabase(t *testing.T) {
	testenv.EachMetastore(t, func(t *testing.T, uri string) {
		c := dial(t, uri)
		f := fixture{T: t, catalog: c}
		var root string
		f.must(c.read(t.Context(), func(ctx context.Context, api *hms.ThriftHiveMetastoreClient) (err error) {
			root, err = api.GetConfigValue(ctx, "hive.metastore.warehouse.dir", "")
			return err
		}))
		managed := testenv.Name(t)
		f.must(c.CreateDatabase(t.Context(), Database{Name: managed, Location: root + "/" + managed + ".db"}))
		for _, name := range []string{"default", managed} {
			var err error
			f.database, err = c.Database(t.Context(), name)
			f.must(err)
			table := f.create(f.newTable(testenv.Name(t), nil))
			f.must(c.DropTable(t.Context(), table.Name))
		}
	})
}
