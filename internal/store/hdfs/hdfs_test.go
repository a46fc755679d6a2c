package hdfs

import (
	"io"
	"io/fs"
	"net"
	"slices"
	"strings"
	"testing"

	"ladle/internal/hadoopconf"
	rpc "ladle/internal/hadooprpc"
)

const testUser = "etl"

func newConf(t *testing.T, pairs ...string) *hadoopconf.Conf {
	t.Helper()
	overrides := map[string]string{}
	for pair := range slices.Chunk(pairs, 2) {
		overrides[pair[0]] = pair[1]
	}
	env := map[string]string{"HADOOP_USER_NAME": testUser}
	conf, err := hadoopconf.Load(hadoopconf.Options{Getenv: func(name string) string { return env[name] }, Overrides: overrides, Etc: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	return conf
}

func wantWords(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) || strings.Contains(err.Error(), "\n") {
			t.Errorf("got error %v, want one line with %q", err, word)
		}
	}
}

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener
}

func closedPort(t *testing.T) string {
	t.Helper()
	listener := listen(t)
	listener.Close()
	return listener.Addr().String()
}

// fakeNameNode answers every client with one exception.
func fakeNameNode(t *testing.T, status uint64, exception, message string) string {
	t.Helper()
	reply := rpc.Packet{slices.Concat(rpc.Number(1, 1), rpc.Number(2, status), rpc.Field(4, exception), rpc.Field(5, message))}
	return fakeServer(t, reply.Bytes())
}

func fakeServer(t *testing.T, reply []byte) string {
	t.Helper()
	listener := listen(t)
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			_, _ = conn.Write(reply)
			_, _ = io.Copy(io.Discard, conn)
			conn.Close()
		}
	}()
	return listener.Addr().String()
}

func TestWrongAddress(t *testing.T) {
	for address, want := range map[string]string{
		closedPort(t): "connection refused",
		fakeServer(t, []byte("HTTP/1.1 400 Bad Request\r\n\r\n")):                                                                        "not its web port",
		fakeNameNode(t, rpc.StatusError, "org.apache.hadoop.ipc.StandbyException", "Operation category READ is not supported"):           "standby",
		fakeNameNode(t, rpc.StatusFatal, "AccessControlException", "SIMPLE authentication is not enabled.  Available:[TOKEN, KERBEROS]"): "requires Kerberos",
		fakeNameNode(t, rpc.StatusFatal, "AuthorizationException", "User etl is not authorized\n\tat org.apache.hadoop.ipc.Server"):      "etl is not authorized",
	} {
		_, err := Dial(t.Context(), newConf(t), address)
		wantWords(t, err, "hdfs://"+address, want)
	}
}

func TestBadSettingsAreRefusedByName(t *testing.T) {
	for key, value := range map[string]string{
		"hadoop.security.authentication": "LDAP",
		"hadoop.rpc.protection":          "secrecy",
		"dfs.data.transfer.protection":   "privacy",
		"dfs.replication":                "three",
		"dfs.blocksize":                  "-1",
		"dfs.client.socket-timeout":      "1.5",
		"fs.permissions.umask-mode":      "089",
	} {
		_, err := Dial(t.Context(), newConf(t, key, value), closedPort(t))
		wantWords(t, err, key, value)
	}
	_, err := readSettings(t.Context(), newConf(t, "dfs.ha.namenodes.prod", "nn1"), "prod")
	wantWords(t, err, "dfs.namenode.rpc-address.prod.nn1")
}

func TestSizesAndUmasks(t *testing.T) {
	for text, want := range map[string]uint64{"": 0, "134217728": 128 << 20, "128m": 128 << 20, "1G": 1 << 30, "512k": 512 << 10} {
		if got, err := parseSize(text); got != want || err != nil {
			t.Errorf("size %q is %d, %v, want %d", text, got, err, want)
		}
	}
	for text, want := range map[string]fs.FileMode{"022": 0o22, "0027": 0o27, "7": 0o7, "u=rwx,g=rx,o=": 0o27, "ug=rwx,o=rx": 0o2, "a=rwx": 0} {
		if got, err := parseUmask(text); got != want || err != nil {
			t.Errorf("umask %q is %o, %v, want %o", text, got, err, want)
		}
	}
}

func TestNothingIsSentInTheClearThatShouldBeProtected(t *testing.T) {
	listener := listen(t)
	received := make(chan []byte)
	go func() {
		conn, _ := listener.Accept()
		data, _ := io.ReadAll(conn)
		received <- data
	}()
	_, err := Dial(t.Context(), newConf(t, "hadoop.rpc.protection", "privacy"), listener.Addr().String())
	wantWords(t, err, "hadoop.rpc.protection asks for privacy", "needs Kerberos")
	if data := <-received; len(data) > 0 {
		t.Errorf("the client sent %q", data)
	}
}

func TestPrincipalPatterns(t *testing.T) {
	for pattern, want := range map[string]bool{"*": true, "nn/*@R": true, "{hdfs,nn}/*.example@{Q,R}": true, "hdfs/*": false, "[": false} {
		if got := matches(pattern, "nn/a.example@R"); got != want {
			t.Errorf("%s gave %v", pattern, got)
		}
	}
}
