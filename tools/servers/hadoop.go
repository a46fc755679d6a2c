//go:build linux

package main

import (
	"errors"
	"os"
	"os/user"
	"path/filepath"
)

var sparkJVM = jvm{
	jdk:  jdk17,
	jars: []jars{{pyspark, "lib/python3.12/site-packages/pyspark/jars"}, {pkg: sparkAvro}, {pkg: drivers}},
	flags: []string{
		"--add-opens=java.base/java.lang=ALL-UNNAMED", "--add-opens=java.base/java.lang.invoke=ALL-UNNAMED",
		"--add-opens=java.base/java.io=ALL-UNNAMED", "--add-opens=java.base/java.net=ALL-UNNAMED",
		"--add-opens=java.base/java.nio=ALL-UNNAMED", "--add-opens=java.base/java.util=ALL-UNNAMED",
		"--add-opens=java.base/sun.nio.ch=ALL-UNNAMED", "--add-opens=java.base/sun.util.calendar=ALL-UNNAMED",
	},
}

// A hive is one release of Hive.
type hive struct {
	major  string
	jvm    jvm
	schema []string // the scripts that make its metastore's tables
}

var (
	// Spark ships the whole of the Hive 2.3.10 metastore.
	hive2 = hive{"2", sparkJVM, []string{
		"hive-schema-1.2.0", "upgrade-1.2.0-to-2.0.0", "upgrade-2.0.0-to-2.1.0", "upgrade-2.1.0-to-2.2.0", "upgrade-2.2.0-to-2.3.0",
	}}
	hive3 = hive{"3", jvm{jdk: jdk8, jars: []jars{{pkg: drivers}, {pkg: hive3Jars}, {pkg: hadoop}}}, []string{"hive-schema-3.1.0"}}
	hive4 = hive{"4", jvm{jdk: jdk8, jars: []jars{{pkg: drivers}, {pkg: hive4Jars}, {pkg: hadoop}}}, []string{"hive-schema-4.0.0"}}
)

// startMetastore keeps the metastore's tables in PostgreSQL, as Derby deadlocks
// under concurrent clients.
func (s *stack) startMetastore(v hive) (string, error) {
	name := "metastore" + v.major
	database, err := s.createMetastoreDatabase(name, v.schema)
	if err != nil {
		return "", err
	}
	h, err := s.newHome(name)
	if err != nil {
		return "", err
	}
	conf := s.metastoreSettings(database)
	conf["hive.metastore.warehouse.dir"] = "file://" + h.path("warehouse")
	conf["hive.metastore.warehouse.external.dir"] = "file://" + h.path("external")
	addCompactor(conf, v, h)
	if err := conf.write(h.path("hive-site.xml")); err != nil {
		return "", err
	}
	return s.serveJava(h, v.jvm, "UTC", "org.apache.hadoop.hive.metastore.HiveMetaStore", "-p", h.port)
}

func (s *stack) metastoreSettings(database string) settings {
	return settings{
		"javax.jdo.option.ConnectionURL":                "jdbc:postgresql://" + database + "?sslmode=disable",
		"javax.jdo.option.ConnectionDriverName":         "org.postgresql.Driver",
		"javax.jdo.option.ConnectionUserName":           adminUser,
		"javax.jdo.option.ConnectionPassword":           s.password,
		"datanucleus.connectionPoolingType":             "HikariCP",
		"hive.metastore.event.db.notification.api.auth": "false",
		"hive.metastore.server.min.threads":             "4",
		"hive.async.log.enabled":                        "false",
	}
}

// createMetastoreDatabase returns the new database as host:port/name.
func (s *stack) createMetastoreDatabase(name string, scripts []string) (string, error) {
	addr, err := s.services["POSTGRES"]()
	if err != nil {
		return "", err
	}
	if err := errors.Join(s.install(metastoreSchemas), s.execPostgres(addr, "postgres", "CREATE DATABASE "+name)); err != nil {
		return "", err
	}
	archive := metastoreSchemas.path("hive-standalone-metastore-server-4.0.1-bin.tar.gz")
	for _, script := range scripts {
		sql, err := s.command("tar", "-xzOf", archive, "--wildcards", "*/"+script+".postgres.sql").Output()
		if err != nil {
			return "", err
		}
		if err := s.execPostgres(addr, name, string(sql)); err != nil {
			return "", err
		}
	}
	return addr + "/" + name, nil
}

// newEngineHome makes a home whose hive-site.xml names the given release's metastore.
func (s *stack) newEngineHome(name string, v hive, conf settings) (home, error) {
	metastore, err := s.services["METASTORE"+v.major]()
	if err != nil {
		return home{}, err
	}
	h, err := s.newHome(name)
	if err != nil {
		return home{}, err
	}
	conf["hive.metastore.uris"] = "thrift://" + metastore
	conf["hive.exec.scratchdir"] = "file://" + h.path("scratch")
	conf["hive.metastore.warehouse.dir"] = "file://" + filepath.Join(s.dir, "metastore"+v.major, "warehouse")
	conf["hive.exec.dynamic.partition.mode"] = "nonstrict"
	conf["hadoop.tmp.dir"] = h.path("tmp")
	conf["mapreduce.jobtracker.staging.root.dir"] = h.path("staging")
	return h, conf.write(h.path("hive-site.xml"))
}

func (s *stack) startSpark() (string, error) {
	h, err := s.newEngineHome("spark", hive2, settings{})
	if err != nil {
		return "", err
	}
	return s.serveJava(h, sparkJVM, "America/Los_Angeles", "SparkEngine", h.port)
}

func (s *stack) startHive(v hive) (string, error) {
	h, err := s.newEngineHome("hive"+v.major, v, settings{
		// Jobs run as MapReduce inside the engine's JVM.
		"hive.execution.engine":                 "mr",
		"hive.exec.submit.local.task.via.child": "false",
		"hive.auto.convert.join":                "false",
		"hive.exec.counters.pull.interval":      "20",
		"mapreduce.task.io.sort.mb":             "8",
		// Transactional tables can be made and read.
		"hive.support.concurrency": "true",
		"hive.txn.manager":         "org.apache.hadoop.hive.ql.lockmgr.DbTxnManager",
		"hive.metastore.client.capabilities": "EXTWRITE,EXTREAD,HIVEBUCKET2,HIVEFULLACIDREAD,HIVEFULLACIDWRITE," +
			"HIVEMANAGESTATS,HIVEMANAGEDINSERTREAD,HIVEMANAGEDINSERTWRITE,HIVESQL",
		"hive.lock.numretries": "5",
		// Every answer comes from the files.
		"hive.compute.query.using.stats":   "false",
		"hive.query.results.cache.enabled": "false",
		"hive.stats.column.autogather":     "false",
		"hive.materializedview.rewriting":  "false",
	})
	if err != nil {
		return "", err
	}
	return s.serveJava(h, v.jvm, "Asia/Shanghai", "HiveEngine", h.port)
}

func (s *stack) startHDFS() (string, error) {
	h, err := s.newHome("hdfs")
	if err != nil {
		return "", err
	}
	superuser, err := user.Current()
	if err != nil {
		return "", err
	}
	conf := h.path("conf")
	s.export("HDFS_SUPERUSER", superuser.Username)
	s.export("HADOOP_CONF_DIR", conf)
	err = errors.Join(
		os.Mkdir(conf, 0o755),
		settings{"fs.defaultFS": "hdfs://" + h.addr()}.write(filepath.Join(conf, "core-site.xml")),
		settings{"dfs.replication": "2"}.write(filepath.Join(conf, "hdfs-site.xml")))
	if err != nil {
		return "", err
	}
	if _, err := s.serveJava(h, jvm{jdk: jdk8, jars: []jars{{pkg: hadoop}}}, "UTC", "HdfsCluster", h.addr()); err != nil {
		return "", err
	}
	// The NameNode listens before the DataNodes have joined it.
	return h.addr(), s.await(func() error {
		_, err := os.Stat(h.path("ready"))
		return err
	})
}
