//go:build secure

package metastore

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"ladle/internal/auth"
	"ladle/internal/auth/token"
	"ladle/internal/hadoopconf"
	"ladle/internal/store/stores"
	"ladle/internal/testenv"
)

func dialSecure(t *testing.T, uris string, conf *hadoopconf.Conf) (Catalog, error) {
	files := stores.New(conf)
	defer files.Close()
	c, err := Dial(t.Context(), Config{URIs: uris, User: conf.User(), Settings: conf.Get, Secret: files.Secret, Identity: conf.Identity()})
	if err == nil {
		t.Cleanup(func() { c.Close() })
	}
	return c, err
}

const (
	protectionKey = "hadoop.rpc.protection"
	saslKey       = "hive.metastore.sasl.enabled"
)

func overTLS(trustStore string, more ...string) []string {
	return append(more, "hive.metastore.use.SSL", "true", "hive.metastore.truststore.path", trustStore)
}

func byPassword(s *testenv.Secured, more ...string) *hadoopconf.Conf {
	return s.Conf(overTLS(s.Authority(), append(more, "metastore.client.auth.mode", "PLAIN", "metastore.client.plain.username", "etl")...)...)
}

func byHTTP(more ...string) []string {
	return append([]string{saslKey, "false", "metastore.client.thrift.transport.mode", "http"}, more...)
}

func TestSecureTransports(t *testing.T) {
	s, oozie := testenv.Secure(t).Kinit("etl"), testenv.Secure(t)
	oozie.Env[token.FileVariable] = s.File("protobuf.tokens")
	jwt, err := os.ReadFile(s.File("jwt"))
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv(jwtVariable, string(jwt)+"\n")
	for name, c := range map[string]struct {
		server string
		conf   *hadoopconf.Conf
	}{
		"privacy":                {"kerberos", s.Conf()},
		"integrity":              {"kerberos", s.Conf(protectionKey, "integrity")},
		"authentication":         {"weak", s.Conf(protectionKey, "privacy,authentication")},
		"Hive 3, privacy":        {"older", s.Conf()},
		"Hive 3, integrity":      {"older", s.Conf(protectionKey, "integrity")},
		"Hive 3, authentication": {"older", s.Conf(protectionKey, "authentication")},
		"keytab":                 {"kerberos", testenv.Secure(t).Conf(auth.KeytabKey, s.Keytab("ann"))},
		"token, privacy":         {"kerberos", oozie.Conf()},
		"token, integrity":       {"kerberos", oozie.Conf(protectionKey, "integrity")},
		"token, authentication":  {"kerberos", oozie.Conf(protectionKey, "")},
		"TLS, PEM":               {"tls", s.Conf(overTLS(s.Authority())...)},
		"TLS, JKS":               {"tls", s.Conf(overTLS(s.File("trust.jks"), "metastore.truststore.password", s.Password)...)},
		"TLS, PKCS12":            {"tls", s.Conf(overTLS(s.File("trust.p12"), stores.ProvidersKey, "jceks://hdfs/tmp/secrets.jceks")...)},
		"password":               {"password", byPassword(s, stores.ProvidersKey, "localjceks://file"+s.File("secrets.jceks"))},
		"HTTP":                   {"http", s.Conf(byHTTP()...)},
		"JWT":                    {"jwt", s.Conf(overTLS(s.Authority(), byHTTP("metastore.client.auth.mode", "JWT")...)...)},
	} {
		t.Run(name, func(t *testing.T) {
			catalog, err := dialSecure(t, closedPort(t)+","+s.Metastore(c.server), c.conf)
			if err != nil {
				t.Fatal(err)
			}
			// The parameter is far larger than any SASL buffer.
			table := &Table{Name: TableName{"default", testenv.Name(t)}, Type: ExternalTable, Parameters: map[string]string{"big": strings.Repeat("é", 300_000)}}
			table.Storage = Storage{
				Columns: []Column{{Name: "n", Type: "int"}}, Location: "file://" + t.TempDir(),
				SerDe: "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe",
			}
			if err := catalog.CreateTable(t.Context(), table); err != nil {
				t.Fatal(err)
			}
			catalog.(client).conn.socket.Close() // so that it logs in again
			stored, err := catalog.Table(t.Context(), table.Name)
			if err != nil || stored.Parameters["big"] != table.Parameters["big"] || stored.Owner != c.conf.User() {
				t.Errorf("the table came back changed: %v", err)
			}
			if uri, version, err := catalog.(Server).Release(t.Context()); uri != s.Metastore(c.server) || err != nil {
				t.Errorf("the server is %s, of version %s: %v", uri, version, err)
			}
		})
	}
}

func TestSecureCallsAreEncrypted(t *testing.T) {
	s := testenv.Secure(t).Kinit("etl")
	for protection, visible := range map[string]bool{"privacy": false, "integrity": true} {
		proxy := testenv.NewProxy(t, strings.TrimPrefix(s.Metastore("kerberos"), "thrift://"))
		catalog, err := dialSecure(t, "thrift://"+proxy.Addr, s.Conf(protectionKey, protection, "hive.metastore.kerberos.principal", "hadoop/localhost"))
		if err != nil {
			t.Fatal(err)
		}
		before := catalog.(client).conn
		proxy.CutBefore("payroll")
		_, err = catalog.Database(t.Context(), "payroll")
		wantError(t, err, ErrNotFound)
		if cut := catalog.(client).conn != before; cut != visible {
			t.Errorf("with %s, the name is visible: %v", protection, cut)
		}
	}
}

func TestSecureRefusals(t *testing.T) {
	s, oozie := testenv.Secure(t).Kinit("etl"), testenv.Secure(t)
	oozie.Env[token.FileVariable] = s.File("writable.tokens")
	const wrong = "a-wrong-secret"
	t.Setenv(jwtVariable, wrong)
	short := []string{"metastore.client.socket.timeout", "5s"}
	for _, c := range []struct {
		server, words string
		conf          *hadoopconf.Conf
	}{
		{"kerberos", "run kinit", testenv.Secure(t).Conf()},
		{"kerberos", "the KDC does not know this service", s.Conf("hive.metastore.kerberos.principal", "hive/_HOST")},
		{"kerberos", "agrees with the server on Kerberos", s.Conf(slices.Concat(short, []string{saslKey, "false"})...)},
		{"weak", "hadoop.rpc.protection asks for privacy, and the server offers only [authentication]", s.Conf()},
		{"weak", "refused the delegation token", oozie.Conf(protectionKey, "")},
		{"tls", "its certificate is not trusted", s.Conf(overTLS("")...)},
		{"tls", "password is wrong", s.Conf(overTLS(s.File("trust.jks"), "hive.metastore.truststore.password", wrong)...)},
		{"tls", "agrees with the server on Kerberos, passwords, TLS", s.Conf(short...)},
		{"password", "needs the password of etl", byPassword(s)},
		{"password", "refused the user and password", byPassword(s, "etl", wrong)},
		{"http", "neither Kerberos nor a password over HTTP", s.Conf(byHTTP(saslKey, "true")...)},
		{"http", "for /elsewhere", s.Conf(byHTTP("metastore.client.thrift.http.path", "elsewhere")...)},
		{"jwt", "HTTP 401", s.Conf(overTLS(s.Authority(), byHTTP("metastore.client.auth.mode", "JWT")...)...)},
	} {
		_, err := dialSecure(t, s.Metastore(c.server), c.conf)
		if wantError(t, err, nil, c.words); strings.Contains(fmt.Sprint(err), wrong) {
			t.Errorf("%v shows the secret", err)
		}
	}
}

func TestSecureSecretKeepsItsAccents(t *testing.T) {
	s := testenv.Secure(t)
	secret, err := stores.New(s.Conf(stores.ProvidersKey, "jceks://file"+s.File("secrets.jceks"))).Secret(t.Context(), "accents")
	if secret != "päss 密" {
		t.Errorf("got %q, %v", secret, err)
	}
}
