//go:build linux

package main

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
)

var secureServices = []string{"POSTGRES", "KDC", "SECURE", "METASTORE_OLDER"}

// Hive 4 resolves to annotations that are too old for its own Jackson, which a DataNode uses.
var jacksonAnnotations = maven("jackson-annotations", nil, "com.fasterxml.jackson.core:jackson-annotations:2.16.1")

func (s *stack) defineSecure() {
	s.define("KDC", s.startKDC)
	s.define("SECURE", s.startSecure)
	s.define("METASTORE_OLDER", s.startOlderMetastore)
}

const (
	// Every server is this principal, as a JVM has one login.
	serverPrincipal = "hadoop/_HOST@" + realm
	everyProtection = "authentication,integrity,privacy"
)

// A secureSite is the configuration of the secured cluster, as it is being put together.
type secureSite struct {
	home
	stack  *stack
	keytab string
	err    error // the first failure
}

func (c *secureSite) note(err error) { c.err = cmp.Or(c.err, err) }

func (c *secureSite) newPort() string {
	port, err := c.stack.freePort()
	c.note(err)
	return port
}

func (c *secureSite) write(name string, layers ...settings) {
	all := settings{}
	for _, layer := range layers {
		maps.Copy(all, layer)
	}
	c.note(errors.Join(os.MkdirAll(filepath.Dir(c.path(name)), 0o755), all.write(c.path(name))))
}

// startSecure runs every kerberized HDFS and Hive 4 metastore in one JVM, and returns the
// address at which it takes orders. Its directory is exported as SECURE_DIR.
func (s *stack) startSecure() (string, error) {
	kdc, err := s.services["KDC"]()
	if err != nil {
		return "", err
	}
	database, err := s.createMetastoreDatabase("secure", hive4.schema)
	if err != nil {
		return "", err
	}
	h, err := s.newHome("secure")
	if err != nil {
		return "", err
	}
	s.export("SECURE_DIR", h.dir)
	c := &secureSite{home: h, stack: s, keytab: filepath.Join(kdc, "hadoop.keytab")}
	c.writeFileSystems()
	c.writeMetastores(database)
	if err := errors.Join(c.err, s.writeKeyStores(h), writeJWT(h)); err != nil {
		return "", err
	}
	j := withKerberos(hive4.jvm, kdc)
	j.jars = append([]jars{{pkg: jacksonAnnotations}}, j.jars...)
	if err := os.WriteFile(h.path("password"), []byte(s.password), 0o600); err != nil {
		return "", err
	}
	return s.serveJava(h, j, "UTC", "SecureCluster", h.port, filepath.Join(kdc, "etl.keytab"))
}

func withKerberos(j jvm, kdc string) jvm {
	j.flags = []string{"-Djava.security.krb5.conf=" + filepath.Join(kdc, "krb5.conf")}
	return j
}

// startOlderMetastore runs a kerberized Hive 3, whose Thrift and SASL code are years older than Hive 4's.
func (s *stack) startOlderMetastore() (string, error) {
	kdc, err := s.services["KDC"]()
	if err != nil {
		return "", err
	}
	database, err := s.createMetastoreDatabase("secure3", hive3.schema)
	if err != nil {
		return "", err
	}
	h, err := s.newHome("secure3")
	if err != nil {
		return "", err
	}
	c := &secureSite{home: h, stack: s, keytab: filepath.Join(kdc, "hadoop.keytab")}
	c.write("core-site.xml", serverCore)
	c.write("hive-site.xml", c.metastoreLogin(), s.metastoreSettings(database), settings{
		"hive.metastore.sasl.enabled": "true", "hive.metastore.warehouse.dir": "file://" + h.path("warehouse"),
	})
	if c.err == nil {
		_, c.err = s.serveJava(h, withKerberos(hive3.jvm, kdc), "UTC", "org.apache.hadoop.hive.metastore.HiveMetaStore", "-p", h.port)
	}
	return "localhost:" + h.port, c.err
}

var serverCore = settings{
	"hadoop.security.authentication": "kerberos", "hadoop.rpc.protection": everyProtection,
	"hadoop.proxyuser.hadoop.hosts": "*", "hadoop.proxyuser.hadoop.users": "*",
}

func (c *secureSite) metastoreLogin() settings {
	return settings{"hive.metastore.kerberos.principal": "hadoop/localhost@" + realm, "hive.metastore.kerberos.keytab.file": c.keytab}
}

// writeFileSystems describes one name service for each way of protecting data. Clients read conf.
func (c *secureSite) writeFileSystems() {
	core := settings{
		"fs.defaultFS":                   "hdfs://prod",
		"hadoop.security.authentication": "kerberos",
		"hadoop.rpc.protection":          "privacy",
		"hadoop.security.auth_to_local":  `RULE:[1:$1@$0](.*@CORP\.TEST)s/@.*///L` + "\nDEFAULT",
	}
	client := settings{
		"dfs.nameservices":                        "prod,signed,sealed,weak",
		"dfs.ha.namenodes.prod":                   "nn1,nn2",
		"dfs.client.failover.proxy.provider.prod": "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider",
		"dfs.namenode.kerberos.principal":         serverPrincipal,
		"dfs.data.transfer.protection":            "privacy",
		"dfs.replication":                         "2",
	}
	server := settings{
		"dfs.block.access.token.enable":             "true",
		"dfs.datanode.kerberos.principal":           serverPrincipal,
		"dfs.web.authentication.kerberos.principal": "HTTP/localhost@" + realm,
		"dfs.namenode.keytab.file":                  c.keytab,
		"dfs.datanode.keytab.file":                  c.keytab,
		"dfs.web.authentication.kerberos.keytab":    c.keytab,
		"ignore.secure.ports.for.testing":           "true",
		"dfs.datanode.hostname":                     "localhost",
		"dfs.datanode.address":                      loopback("0"),
		"dfs.datanode.http.address":                 "localhost:0",
		"dfs.datanode.ipc.address":                  loopback("0"),
		"dfs.heartbeat.interval":                    "1",
		"dfs.namenode.fs-limits.min-block-size":     "1024",
		"dfs.namenode.redundancy.considerLoad":      "false",
		"dfs.namenode.safemode.extension":           "0",
		"dfs.ha.standby.checkpoints":                "false",
		"dfs.ha.log-roll.period":                    "-1",
		"dfs.ha.tail-edits.period":                  "1",
	}
	for _, node := range []string{"prod.nn1", "prod.nn2", "signed", "sealed", "weak"} {
		client["dfs.namenode.rpc-address."+node] = "localhost:" + c.newPort()
		server["dfs.namenode.http-address."+node] = "localhost:" + c.newPort()
	}
	c.write("conf/core-site.xml", core)
	c.write("conf/hdfs-site.xml", client)
	c.write("core-site.xml", core, serverCore)
	c.write("hdfs-site.xml", client, server)
	for name, own := range map[string]settings{
		"prod": {
			"dfs.encrypt.data.transfer.cipher.suites": "AES/CTR/NoPadding", "dfs.namenode.shared.edits.dir": "file://" + c.path("edits"),
		},
		"signed": {"dfs.data.transfer.protection": "integrity", "hadoop.security.key.provider.path": "jceks://file" + c.path("zones.jceks")},
		"sealed": {"dfs.encrypt.data.transfer": "true", "dfs.encrypt.data.transfer.algorithm": "3des"},
		"weak":   {"dfs.data.transfer.protection": "authentication", "hadoop.rpc.protection": "authentication"},
	} {
		authority := cmp.Or(client["dfs.namenode.rpc-address."+name], name)
		c.write("hdfs/"+name+".xml", own, settings{"dfs.nameservices": name, "fs.defaultFS": "hdfs://" + authority})
	}
}

// writeMetastores describes one metastore for each transport, all of one database.
// Each port is exported as METASTORE_<NAME>.
func (c *secureSite) writeMetastores(database string) {
	kerberos := settings{"hive.metastore.sasl.enabled": "true", "hive.metastore.kerberos.principal": serverPrincipal}
	tls := settings{
		"metastore.use.SSL": "true", "metastore.keystore.type": "PKCS12", "metastore.keymanagerfactory.algorithm": "SunX509",
		"metastore.keystore.path": c.path("server.p12"), "metastore.keystore.password": c.stack.password,
	}
	http := settings{"metastore.server.thrift.transport.mode": "http"}
	c.write("hive-site.xml", c.metastoreLogin(), c.stack.metastoreSettings(database), settings{
		"hive.metastore.warehouse.dir":          "hdfs://prod/warehouse/managed",
		"hive.metastore.warehouse.external.dir": "hdfs://prod/warehouse/external",
	})
	for name, layers := range map[string][]settings{
		"kerberos": {{"metastore.sasl.enabled": "true"}},
		"weak":     {{"metastore.sasl.enabled": "true", "hadoop.rpc.protection": "authentication"}},
		"tls":      {{"metastore.sasl.enabled": "true"}, tls},
		"password": {tls, {
			"metastore.authentication": "CONFIG", "metastore.execute.setugi": "false",
			"metastore.authentication.config.username": "etl", "metastore.authentication.config.password": c.stack.password,
		}},
		"http": {http},
		"jwt":  {http, tls, {"metastore.authentication": "JWT", "metastore.authentication.jwt.jwks.url": "file://" + c.path("jwks.json")}},
	} {
		port := c.newPort()
		c.stack.export("METASTORE_"+strings.ToUpper(name), "localhost:"+port)
		c.write("metastores/"+name+".xml", append(layers, settings{"metastore.thrift.port": port})...)
		if name == "kerberos" {
			c.write("conf/hive-site.xml", kerberos, settings{"hive.metastore.uris": "thrift://localhost:" + port})
		}
	}
}
