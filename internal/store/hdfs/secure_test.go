//go:build secure

package hdfs

import (
	"bytes"
	"context"
	"errors"
	"net"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"ladle/internal/auth"
	"ladle/internal/auth/token"
	"ladle/internal/hadoopconf"
	"ladle/internal/store"
	"ladle/internal/store/storetest"
	"ladle/internal/testenv"
)

// secureDir connects to a name service, and makes a directory there.
func secureDir(t *testing.T, conf *hadoopconf.Conf, service string) (storetest.Dir, *fileSystem) {
	t.Helper()
	files, err := Dial(t.Context(), conf, service)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { files.Close() })
	d := storetest.Dir{T: t, FS: files, Root: "/tmp/" + testenv.Name(t)}
	d.Must(files.MkdirAll(t.Context(), d.Root))
	return d, files.(*fileSystem)
}

func wantOwner(d storetest.Dir, files *fileSystem, name, want string) {
	d.Helper()
	info, err := files.stat(d.Context(), d.Path(name))
	d.Must(err)
	if got := status(info).GetOwner(); got != want || files.settings.login.User != want {
		d.Errorf("the owner is %s and the user %s, want %s", got, files.settings.login.User, want)
	}
}

func TestSecureSuite(t *testing.T) {
	conf := testenv.Secure(t).Kinit("etl").Conf("dfs.blocksize", "1m")
	storetest.Run(t, func(t *testing.T) (store.FS, string) {
		d, _ := secureDir(t, conf, "prod")
		return d.FS, d.Root
	})
}

func TestSecureLogins(t *testing.T) {
	withKeytab := func(user string, more ...string) *hadoopconf.Conf {
		s := testenv.Secure(t)
		return s.Conf(append(more, auth.KeytabKey, s.Keytab(user))...)
	}
	withTokens := func(file string, more ...string) *hadoopconf.Conf {
		s := testenv.Secure(t)
		s.Env[token.FileVariable] = s.File(file)
		return s.Conf(more...)
	}
	collection, renamed := testenv.Secure(t), testenv.Secure(t)
	collection.Env["KRB5CCNAME"], renamed.Env["HADOOP_USER_NAME"] = "DIR:"+t.TempDir(), "hdfs"
	for name, c := range map[string]struct {
		conf *hadoopconf.Conf
		user string
	}{
		"cache":                   {renamed.Kinit("etl").Conf(), "etl"},
		"directory of caches":     {collection.Kinit("etl").Conf(), "etl"},
		"cache of another realm":  {testenv.Secure(t).Kinit("Ann@CORP.TEST").Conf(), "ann"},
		"cache with SHA-2":        {testenv.Secure(t).Kinit("sha2").Conf(), "sha2"},
		"keytab":                  {withKeytab("etl", auth.PrincipalKey, "etl"), "etl"},
		"keytab, signed":          {withKeytab("etl", "hadoop.rpc.protection", "integrity"), "etl"},
		"keytab, login only":      {withKeytab("etl", "hadoop.rpc.protection", "authentication"), "etl"},
		"keytab of another realm": {withKeytab("ann"), "ann"},
		"keytab with SHA-2":       {withKeytab("sha2"), "sha2"},
		"token from fetchdt":      {withTokens("hdfs.tokens"), "etl"},
		"token, signed":           {withTokens("writable.tokens", "hadoop.rpc.protection", "integrity"), "etl"},
		"token, login only":       {withTokens("protobuf.tokens", "hadoop.rpc.protection", "authentication"), "etl"},
	} {
		t.Run(name, func(t *testing.T) {
			d, files := secureDir(t, c.conf, "prod")
			d.Write("f", "data")
			d.WantFile("f", "data")
			wantOwner(d, files, "f", c.user)
		})
	}
}

// A tap keeps all that crosses some sockets.
type tap struct {
	mu   sync.Mutex
	seen []byte
}

type tappedConn struct {
	net.Conn
	*tap
}

func (t *tap) keep(data []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.seen = append(t.seen, data...)
}

func (c tappedConn) Write(p []byte) (int, error) {
	c.keep(p)
	return c.Conn.Write(p)
}

func (c tappedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.keep(p[:n])
	return n, err
}

func TestSecureDataTransfer(t *testing.T) {
	s := testenv.Secure(t).Kinit("etl")
	const marker = "a row that must not be seen"
	data := marker + storetest.Noise(2<<20+7)
	for service, c := range map[string]struct {
		settings []string
		visible  bool
	}{
		"prod":   {nil, false},
		"sealed": {[]string{"dfs.data.transfer.protection", ""}, false}, // the NameNode says so
		"signed": {[]string{"dfs.data.transfer.protection", "integrity"}, true},
		"weak":   {[]string{"dfs.data.transfer.protection", "authentication", "hadoop.rpc.protection", "authentication"}, true},
	} {
		t.Run(service, func(t *testing.T) {
			d, files := secureDir(t, s.Conf(append(c.settings, "dfs.blocksize", "1m")...), service)
			var wire tap
			files.settings.dialDataNode = func(ctx context.Context, address string, timeout time.Duration) (net.Conn, error) {
				conn, err := dialTCP(ctx, address, timeout)
				return tappedConn{conn, &wire}, err
			}
			d.Write("f", data)
			d.WantFile("f", data)
			if visible := bytes.Contains(wire.seen, []byte(marker)); visible != c.visible || len(wire.seen) < 2*len(data) {
				t.Errorf("among %d bytes on the wire, the data is visible: %v", len(wire.seen), visible)
			}
		})
	}
}

func TestSecureCallsAreEncrypted(t *testing.T) {
	s := testenv.Secure(t).Kinit("etl")
	for protection, visible := range map[string]bool{"privacy": false, "integrity": true} {
		proxy := testenv.NewProxy(t, s.Conf().Get("dfs.namenode.rpc-address.signed"))
		d, files := secureDir(t, s.Conf("hadoop.rpc.protection", protection), proxy.Addr)
		before := files.nameNode.conn
		proxy.CutBefore("payroll")
		d.Must(files.MkdirAll(t.Context(), d.Path("payroll")))
		if cut := files.nameNode.conn != before; cut != visible {
			t.Errorf("with %s, the path is visible: %v", protection, cut)
		}
	}
}

func TestSecureRefusals(t *testing.T) {
	s, nobody, stale := testenv.Secure(t).Kinit("etl"), testenv.Secure(t), testenv.Secure(t)
	tokens, err := token.ReadFile(s.File("hdfs.tokens"))
	if err != nil {
		t.Fatal(err)
	}
	identifier := tokens.OfKind(token.HDFS)[0].Identifier
	identifier[len(identifier)-2] += 100 // its number
	stale.Env[token.FileVariable] = writeTemporary(t, tokens.Bytes())
	for _, c := range []struct {
		conf           *hadoopconf.Conf
		service, words string
	}{
		{nobody.Conf(), "prod", "run kinit, or give --principal and --keytab"},
		{s.Conf(auth.PrincipalKey, "other"), "prod", "is of etl@LADLE.TEST, not of other"},
		{s.Conf(auth.KeytabKey, s.Keytab("etl"), auth.PrincipalKey, "other"), "prod", "has no key of other, only of etl@LADLE.TEST"},
		{s.Conf(auth.KeytabKey, s.File("jwt")), "prod", "is not a keytab"},
		{s.Conf(auth.MethodKey, "simple", "hadoop.rpc.protection", "", "dfs.data.transfer.protection", ""), "prod", "it requires Kerberos"},
		{s.Conf("dfs.namenode.kerberos.principal.pattern", "nn/*"), "prod", "calls itself hadoop/localhost@LADLE.TEST"},
		{s.Conf(), "weak", "hadoop.rpc.protection asks for privacy, and the server offers only [authentication]"},
		{stale.Conf(), "prod", "does not accept the delegation token"},
		{stale.Conf(), "signed", "holds no token for hdfs://signed"},
	} {
		_, err := Dial(t.Context(), c.conf, c.service)
		wantWords(t, err, c.words)
	}

	for protection, words := range map[string]string{"privacy": "asks for privacy, which a DataNode does not offer", "": "sets dfs.data.transfer.protection"} {
		d, _ := secureDir(t, s.Conf("dfs.data.transfer.protection", protection), "signed")
		w, err := d.FS.Create(t.Context(), d.Path("f"))
		d.Must(err)
		_, err = w.Write([]byte("data"))
		wantWords(t, err, words)
	}
	d, _ := secureDir(t, s.Conf(), "signed")
	_, err = d.FS.TryLock(t.Context(), "/zone/"+testenv.Name(t))
	wantWords(t, err, "encryption zone")
}

func TestSecureFailoverInMidWrite(t *testing.T) {
	s := testenv.Secure(t)
	byKeytab := s.Conf(auth.KeytabKey, s.Keytab("etl"), "dfs.blocksize", "1m")
	s.Env[token.FileVariable] = s.File("hdfs.tokens")
	data := storetest.Noise(3<<20 + 11)
	var writers, halfway sync.WaitGroup
	begun, over := make(chan struct{}), make(chan struct{})
	for _, conf := range []*hadoopconf.Conf{byKeytab, s.Conf("dfs.blocksize", "1m")} {
		d, files := secureDir(t, conf, "prod")
		first, held := files.nameNode.current, d.Lock("lock")
		w, err := d.FS.Create(t.Context(), d.Path("f"))
		d.Must(err)
		halfway.Add(1)
		writers.Go(func() {
			_, before := w.Write([]byte(data[:1<<20+500]))
			halfway.Done()
			<-begun
			_, during := w.Write([]byte(data[1<<20+500 : 2<<20+500]))
			<-over
			_, after := w.Write([]byte(data[2<<20+500:]))
			if err := errors.Join(before, during, after, w.Close(), held.Release(t.Context())); err != nil || files.nameNode.current == first {
				t.Errorf("NameNode %d, then %d: %v", first, files.nameNode.current, err)
			}
		})
		defer d.WantFile("f", data)
	}
	halfway.Wait()
	close(begun)
	s.Order("fail over")
	close(over)
	writers.Wait()
}

func TestSecureDeadDataNodeCostsOneFile(t *testing.T) {
	s := testenv.Secure(t).Kinit("etl")
	conf, data := s.Conf("dfs.replication", "3"), storetest.Noise(300_000)
	d, files := secureDir(t, conf, "prod")
	d.Write("old", data)
	w, err := d.FS.Create(t.Context(), d.Path("f"))
	d.Must(err)
	_, err = w.Write([]byte(data))
	d.Must(err)
	s.Order("stop a DataNode")
	defer s.Order("start the DataNodes")
	_, _ = w.Write([]byte(data))
	d.WantError(w.Close(), store.ErrWriteLost, "f")
	dead := files.suspects.list()
	if len(dead) != 1 || hangsUpInTurn(t.Context(), dead[0].address, time.Minute) {
		t.Fatalf("%d suspects after %v", len(dead), w.Close())
	}
	wantWords(t, w.Close(), dead[0].address)
	d.Must(d.FS.Remove(t.Context(), d.Path("f")))
	d.Write("f", data)
	d.WantFile("f", data)
	d.WantFile("old", data)

	// A client that has yet to learn of it finds it at any place in the pipeline.
	for range 6 {
		d, files := secureDir(t, conf, "prod")
		w, err := d.FS.Create(t.Context(), d.Path("f"))
		d.Must(err)
		_, err = w.Write([]byte(data))
		d.WantError(err, store.ErrWriteLost, "f")
		if !slices.EqualFunc(files.suspects.list(), dead, func(a, b dataNode) bool { return a.address == b.address }) {
			t.Errorf("the wrong node is blamed: %v", err)
		}
		d.Write("g", data)
	}
}

func TestSecureTicketsAreRenewed(t *testing.T) {
	s := testenv.Secure(t)
	confs := map[string]*hadoopconf.Conf{"keytab": s.Conf(auth.KeytabKey, s.Keytab("brief")), "cache": s.Kinit("-r", "1h", "brief").Conf()}
	final := testenv.Secure(t).Kinit("-l", "20s", "brief")
	confs["cache that cannot be renewed"] = final.Conf()
	connected := map[string]*fileSystem{}
	var last time.Time
	for name, conf := range confs {
		_, connected[name] = secureDir(t, conf, "prod")
		login, _ := conf.Identity().Kerberos()
		if end, _ := login.Expiry(t.Context()); end.After(last) {
			last = end
		}
	}
	time.Sleep(time.Until(last) + time.Second)
	for name, files := range connected {
		files.nameNode.close() // so that it logs in again
		_, err := files.Stat(t.Context(), "/tmp")
		if name == "cache that cannot be renewed" {
			wantWords(t, err, "brief@LADLE.TEST", "expired", "run kinit")
			final.Kinit("brief")
			_, err = files.Stat(t.Context(), "/tmp")
		}
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func writeTemporary(t *testing.T, data []byte) string {
	t.Helper()
	name := t.TempDir() + "/file"
	if err := os.WriteFile(name, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return name
}

func TestSecureFilesTakeTheirParentsGroup(t *testing.T) {
	d, files := secureDir(t, testenv.Secure(t).Kinit("etl").Conf("fs.permissions.umask-mode", "007"), "prod")
	d.Root = "/tmp/shared/" + testenv.Name(t)
	d.Write("below/f", "data")
	info, err := files.stat(t.Context(), d.Path("below/f"))
	if d.Must(err); status(info).GetGroup() != "analysts" || info.Mode().Perm() != 0o660 {
		t.Errorf("the file is %v", status(info))
	}
}
