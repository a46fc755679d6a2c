//go:build linux

package main

// Everything that is installed, with its version.
var (
	postgres = conda("postgres", "postgresql=17.10")
	mysql    = conda("mysql", "mysql-server=8.4.2")
	jdk8     = conda("jdk8", "openjdk=8.0.472")
	jdk17    = conda("jdk17", "openjdk=17.0.18")
	pyspark  = conda("pyspark", "python=3.12", "pyspark=4.1.1", "pyarrow=25.0.0")
	linters  = conda("linters", "golangci-lint=2.12.2", "python=3.11", "ruff=0.16.9", "mypy=2.3.0")

	// Debian keeps only the newest patch of its release, which is 10.11 in Debian 12.
	mariadb = debian("mariadb", "mariadb-server", "mariadb-server-core", "mariadb-client-core")

	sparkAvro = maven("spark-avro", []string{"*"}, "org.apache.spark:spark-avro_2.13:4.1.1")
	drivers   = maven("drivers", []string{"*"},
		"org.postgresql:postgresql:42.7.8",
		"org.mariadb.jdbc:mariadb-java-client:3.5.6")

	// The metastore's SQL scripts, for this and all earlier versions, are in no jar.
	metastoreSchemas = maven("metastore-schemas", []string{"*"},
		"org.apache.hive:hive-standalone-metastore-server:4.0.1:tar.gz:bin")

	hadoop = maven("hadoop", nil,
		"org.apache.hadoop:hadoop-common:3.3.6",
		"org.apache.hadoop:hadoop-hdfs:3.3.6",
		"org.apache.hadoop:hadoop-client:3.3.6",
		"org.lz4:lz4-java:1.8.0")
	hive3Jars = maven("hive3", unusedByHive,
		"org.apache.hive:hive-exec:3.1.3",
		"org.apache.hive:hive-metastore:3.1.3",
		"org.apache.tez:tez-dag:0.9.1")
	hive4Jars = maven("hive4", unusedByHive,
		"org.apache.hive:hive-exec:4.0.1",
		"org.apache.hive:hive-standalone-metastore-server:4.0.1",
		"org.apache.hive:hive-metastore:4.0.1",
		"org.apache.tez:tez-dag:0.10.4")

	// Sqoop's published pom names no dependencies. Its Avro must precede Hadoop's.
	sqoop = maven("sqoop", []string{"*"},
		"org.apache.sqoop:sqoop:1.4.7:jar:hadoop260",
		"mysql:mysql-connector-java:5.1.49",
		"org.apache.avro:avro:1.8.1",
		"org.apache.avro:avro-mapred:1.8.1:jar:hadoop2")
	sqoopLibraries = maven("sqoop-libraries", unusedByHive,
		"org.apache.hive:hive-exec:2.3.10",
		"org.apache.hive.hcatalog:hive-hcatalog-core:2.3.10",
		"org.kitesdk:kite-data-mapreduce:1.1.0")

	chdb = pypi("chdb", pyspark, "chdb==4.4.0", "chdb-core==26.9.0")
)

// unusedByHive lists groups that Hive asks for, but that come with the hadoop
// package, are never loaded here, or are not published.
var unusedByHive = []string{
	"org.apache.hadoop", "org.eclipse.jetty", "org.apache.hbase", "org.apache.spark", "org.pentaho", "jdk.tools",
}
