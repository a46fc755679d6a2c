package metastore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	hms "github.com/beltran/gohive/hive_metastore"
)

const testUser = "etl"

func config(uris string, pairs ...string) Config {
	settings := map[string]string{}
	for pair := range slices.Chunk(pairs, 2) {
		settings[pair[0]] = pair[1]
	}
	return Config{URIs: uris, User: testUser, Settings: func(key string) string { return settings[key] }}
}

func dial(t *testing.T, uris string, settings ...string) client {
	t.Helper()
	c, err := Dial(t.Context(), config(uris, settings...))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Close() })
	return c.(client)
}

func listen(t *testing.T) (net.Listener, string) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener, "thrift://" + listener.Addr().String()
}

func closedPort(t *testing.T) string {
	t.Helper()
	listener, uri := listen(t)
	listener.Close()
	return uri
}

// serve hands one connection to talk.
func serve(t *testing.T, talk func(net.Conn)) string {
	t.Helper()
	listener, uri := listen(t)
	go func() {
		if conn, err := listener.Accept(); err == nil {
			defer conn.Close()
			talk(conn)
		}
	}()
	return uri
}

func says(greeting string) func(net.Conn) {
	return func(conn net.Conn) {
		_, _ = io.WriteString(conn, greeting)
		_, _ = io.Copy(io.Discard, conn)
	}
}

// processes serves calls through Thrift's own transports, whatever the client's code makes of w.
func processes(processor thrift.TProcessor, w wire) func(net.Conn) {
	return func(conn net.Conn) {
		var transport thrift.TTransport = thrift.NewTSocketFromConnConf(conn, nil)
		if w.framed {
			transport = thrift.NewTFramedTransportConf(transport, nil)
		}
		var protocol thrift.TProtocol = thrift.NewTBinaryProtocolConf(transport, nil)
		if w.compact {
			protocol = thrift.NewTCompactProtocolConf(transport, nil)
		}
		for more := true; more; {
			more, _ = processor.Process(context.Background(), protocol, protocol)
		}
	}
}

// A recorder is a server that keeps what it is sent.
type recorder struct {
	hms.ThriftHiveMetastore
	users  chan string
	tables chan *hms.Table
}

func (r recorder) SetUgi(_ context.Context, user string, _ []string) ([]string, error) {
	r.users <- user
	return []string{user}, nil
}

func (recorder) GetDatabase(_ context.Context, name string) (*hms.Database, error) {
	return &hms.Database{Name: name}, nil
}

func (recorder) GetTableReq(context.Context, *hms.GetTableRequest) (*hms.GetTableResult_, error) {
	return &hms.GetTableResult_{Table: hms.NewTable()}, nil
}

func (r recorder) CreateTable(_ context.Context, t *hms.Table) error {
	r.tables <- t
	return nil
}

func TestFramedAndCompact(t *testing.T) {
	for _, w := range []wire{{}, {framed: true}, {compact: true}, {framed: true, compact: true}} {
		r := recorder{users: make(chan string, 1), tables: make(chan *hms.Table, 1)}
		c := dial(t, serve(t, processes(hms.NewThriftHiveMetastoreProcessor(r), w)),
			"hive.metastore.thrift.framed.transport.enabled", fmt.Sprint(w.framed), "metastore.thrift.compact.protocol.enabled", fmt.Sprint(w.compact))
		if err := c.CreateTable(t.Context(), &Table{Name: TableName{"d", "t"}, Parameters: map[string]string{"empty": ""}}); err != nil {
			t.Fatal(err)
		}
		user, table := <-r.users, <-r.tables
		if _, kept := table.Parameters["empty"]; user != testUser || !kept || table.TableType != ManagedTable || table.Parameters["transactional"] != "false" {
			t.Errorf("%+v: %s sent %v", w, user, table)
		}
	}
}

func TestWrongAddress(t *testing.T) {
	hiveServer2 := hms.NewThriftHiveMetastoreProcessor(nil)
	clear(hiveServer2.ProcessorMap())
	for uris, want := range map[string]string{
		"":                                      "no metastore address",
		"meta:9083":                             "write thrift://meta:9083",
		"http://meta:9083":                      "thrift://host:9083",
		"thrift:/meta":                          "thrift://host:9083",
		"thrift://meta:port":                    "thrift://host:9083",
		"thrift://me:secret@meta:9083":          "no user, password",
		"jdbc:hive2://h:10000/;password=secret": "JDBC URL",
		closedPort(t) + "," + closedPort(t):     "refused; cannot reach",

		serve(t, says("HTTP/1.1 400 Bad Request\r\n\r\n")):   "does not answer as a Hive Metastore",
		serve(t, says("J\x00\x00\x00\n8.4.0\x00")):           "does not answer as a Hive Metastore",
		serve(t, says("\x04\x00\x00\x00\x13Invalid status")): "Kerberos",
		serve(t, func(net.Conn) {}):                          "10000 is HiveServer2",
		serve(t, processes(hiveServer2, wire{})):             "another Thrift service",
	} {
		_, err := Dial(t.Context(), config(uris))
		if wantError(t, err, nil, want); strings.Contains(fmt.Sprint(err), "secret") {
			t.Errorf("error %q shows the password", err)
		}
	}
	_, err := Dial(t.Context(), config(serve(t, says("")), "metastore.client.socket.timeout", "100ms"))
	wantError(t, err, nil, "accepts connections but does not answer")

	ctx, cancel := context.WithCancel(t.Context())
	_, err = Dial(ctx, config(serve(t, func(conn net.Conn) { cancel(); says("")(conn) })))
	wantError(t, err, context.Canceled)
}

func TestUnsupportedSettingsAreRefusedBeforeConnecting(t *testing.T) {
	for suffix, value := range map[string]string{
		"client.auth.mode": "OAUTH2", "client.thrift.transport.mode": "grpc", "service.discovery.mode": "zookeeper", "catalog.default": "spark",
	} {
		for _, key := range []string{"hive.metastore." + suffix, "metastore." + suffix} {
			_, err := Dial(t.Context(), config(closedPort(t), key, value))
			wantError(t, err, nil, key, "does not support")
		}
	}
	for key, value := range map[string]string{"hive.metastore.use.SSL": "yes", "hive.metastore.sasl.enabled": "1", "hive.metastore.authentication": "ldap"} {
		_, err := Dial(t.Context(), config(closedPort(t), key, value))
		wantError(t, err, nil, key, value)
	}
	harmless := config("", "hive.metastore.sasl.enabled", "false", "metastore.client.auth.mode", "NOSASL", "hive.metastore.client.socket.timeout", "0")
	if w, err := harmless.wire(t.Context()); err != nil || w.timeout != defaultTimeout || w.login != nil {
		t.Errorf("harmless settings gave %+v, %v", w, err)
	}
}

func TestTimeouts(t *testing.T) {
	for text, want := range map[string]time.Duration{"300": 5 * time.Minute, "1800s": 30 * time.Minute, "250ms": 250 * time.Millisecond, "2 min": 2 * time.Minute} {
		if got, err := parseTimeout(text); got != want || err != nil {
			t.Errorf("%q is %v, %v, want %v", text, got, err, want)
		}
	}
	_, err := parseTimeout("soon")
	wantError(t, err, nil, "client.socket.timeout", "600s")
}

func TestServerMessages(t *testing.T) {
	for message, want := range map[string]string{
		"Got exception: org.apache.hadoop.security.AccessControlException Permission denied: user=etl\n\tat org.apache.X.y(X.java:1)": "Permission denied: user=etl",
		"MetaException(message:java.io.IOException: no space (disk 2))":                                                               "no space (disk 2)",
		"java.lang.NullPointerException": "an error with no message; see the server's log",
	} {
		if got := serverMessage(&hms.MetaException{Message: message}); got != want {
			t.Errorf("%q became %q, want %q", message, got, want)
		}
	}
	if err := explain(errors.New("broken"), "drop", "table d.t"); err.Error() != "drop table d.t: broken" {
		t.Errorf("got %v", err)
	}
}
