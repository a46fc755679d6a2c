package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

const (
	sparkName      = "Spark"
	warmSparkName  = "warm Spark"
	sparkFilesName = "Spark's files"
	snappyCodec    = "org.apache.hadoop.io.compress.SnappyCodec"
)

func jdbcView(name string, d dataset, table string) string {
	driver := "driver 'org.postgresql.Driver', prepareThreshold '-1', reWriteBatchedInserts 'true'" // -1 asks for binary results
	if d.scheme == "mysql" {
		driver = "driver 'org.mariadb.jdbc.Driver', useServerPrepStmts 'true'"
	}
	return fmt.Sprintf(`CREATE OR REPLACE TEMPORARY VIEW %s USING jdbc OPTIONS (%s, url '%s', user '%s', password '%s', `+
		`fetchsize '10000', batchsize '10000', dbtable '%s')`,
		name, driver, d.url()+"&permitMysqlScheme", setting("USER"), setting("PASSWORD"), table)
}

// sourceView returns statements that define the view "source", with two readers.
func sourceView(d dataset) []string {
	columns := d.list(func(c column) string { return fmt.Sprintf("CAST(%s AS %s) AS %[1]s", c.name, c.hiveType) })
	return []string{
		jdbcView("half0", d, d.halves()[0]), jdbcView("half1", d, d.halves()[1]),
		"CREATE OR REPLACE TEMPORARY VIEW source AS SELECT " + columns + " FROM (TABLE half0 UNION ALL TABLE half1)",
	}
}

// filesIn is a FROM item.
func filesIn(dir string, f format) string { return fmt.Sprintf("%s.`file://%s`", f, dir) }

// sparkStorage picks Spark's own writers where it has them, since they are faster than Hive's.
func sparkStorage(l load) string {
	if l.format != orc && l.format != parquet {
		return "STORED AS " + string(l.format)
	}
	storage := "USING " + string(l.format) + " OPTIONS (compression 'snappy')"
	if l.variant == partitioned {
		storage += " PARTITIONED BY (" + partitionColumn + ")"
	}
	return storage
}

func sparkImport(d dataset, l load, p place) []string {
	return append(sourceView(d), fmt.Sprintf("CREATE TABLE %s %s AS TABLE source", p.table(), sparkStorage(l)))
}

// sparkProcess starts Spark for the statements.
func (b *bench) sparkProcess(p place, statements []string, check func() error) (job, error) {
	script, err := b.writeScript(statements)
	return job{files: p.dir, check: check, command: []string{
		setting("SPARK_SUBMIT"), "--master", "local[2]",
		"--conf", "spark.ui.enabled=false",
		"--conf", "spark.local.dir=" + b.dir,
		"--conf", "spark.sql.legacy.charVarcharAsString=true",
		"--conf", "spark.hadoop.hive.metastore.uris=" + metastoreURI("2"),
		"--conf", "spark.hadoop.hive.exec.compress.output=true",
		"--conf", "spark.hadoop.mapreduce.output.fileoutputformat.compress.codec=" + snappyCodec,
		"--conf", "spark.hadoop.mapreduce.output.fileoutputformat.compress.type=BLOCK",
		"--conf", "spark.hadoop.mapreduce.fileoutputcommitter.algorithm.version=2",
		"--class", "org.apache.spark.sql.hive.thriftserver.SparkSQLCLIDriver", "spark-internal", "-f", script,
	}}, errors.Join(err, b.createDatabase(p))
}

func jvmPeer(name string, l load, patience int, stage func(*bench, dataset, place) (job, error)) entrant {
	return entrant{name: name, role: peerRole, load: l, stage: stage, jvm: true, once: true, patience: patience}
}

func coldSpark(l load, patience int) entrant {
	return jvmPeer(sparkName, l, patience, func(b *bench, d dataset, p place) (job, error) {
		return b.sparkProcess(p, sparkImport(d, l, p), func() error { return b.checkRows(d, l, p.table()) })
	})
}

func sparkAllTables(l load, patience int) entrant {
	return jvmPeer(sparkName, l, patience, func(b *bench, d dataset, p place) (job, error) {
		var statements []string
		for i := range smallTables(b.rows) {
			statements = append(statements, jdbcView("source", d, smallSchema+"."+smallTable(i)),
				fmt.Sprintf("CREATE TABLE %s.%s %s AS TABLE source", p.database, smallTable(i), sparkStorage(l)))
		}
		return b.sparkProcess(p, statements, func() error { return b.checkAllTables(d, l, p) })
	})
}

// sparkFiles is there for the size of its files, which the running Spark writes sooner than a new one.
func sparkFiles(l load) entrant {
	return entrant{name: sparkName, role: reference, load: l, jvm: true, once: true, stage: func(b *bench, d dataset, p place) (job, error) {
		return job{
			action: func() error { return b.execSpark(sparkImport(d, l, p)...) },
			check:  func() error { return b.checkRows(d, l, p.table()) },
			files:  p.dir,
		}, b.createDatabase(p)
	}}
}

// sparkScan times the running Spark as it reads every value of Ladle's files or, as the reference, of its own.
func sparkScan(l load, r role) entrant {
	name := map[role]string{ours: "Ladle's files", reference: sparkFilesName}[r]
	return entrant{name: name, role: r, load: l, stage: func(b *bench, d dataset, _ place) (job, error) {
		dir := filepath.Join(b.dir, fmt.Sprint("scanned", r, l.format))
		scan := func() error { return b.checkRows(d, l, filesIn(dir, l.format)) }
		j := job{action: scan, files: dir}
		if _, err := os.Stat(dir); err == nil {
			return j, nil
		}
		var err error
		if r == ours {
			err = b.execute(b.importToDirectory(d, l, dir))
		} else {
			err = b.execSpark(append(sourceView(d), fmt.Sprintf("INSERT OVERWRITE DIRECTORY 'file://%s' %s TABLE source", dir, sparkStorage(l)))...)
		}
		return j, errors.Join(err, scan()) // the first reading compiles the query
	}}
}
