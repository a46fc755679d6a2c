package main

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A format is a word that can follow STORED AS.
type format string

const (
	orc          format = "orc"
	parquet      format = "parquet"
	text         format = "textfile"
	avro         format = "avro"
	sequenceFile format = "sequencefile"
	rcFile       format = "rcfile"
)

var formats = []format{orc, parquet, text, avro, sequenceFile, rcFile}

// A tool loads a dataset into targetTable, with two readers and snappy.
type tool struct {
	name    string
	formats []format
	// prepare does what is not timed, and returns the command that is.
	prepare func(b *bench, d dataset, f format) ([]string, error)
}

const (
	ladleTool      = "ladle"
	floorTool      = "floor"
	sparkTool      = "spark"
	clickHouseTool = "clickhouse"
)

var tools = []tool{
	{floorTool, formats, (*bench).floorCommand},
	{ladleTool, formats, (*bench).ladleCommand},
	{clickHouseTool, []format{orc, parquet, text, avro}, (*bench).clickHouseCommand},
	{sparkTool, formats, (*bench).sparkCommand},
	{"sqoop", formats, (*bench).sqoopCommand},
}

func (b *bench) floorCommand(d dataset, _ format) ([]string, error) {
	self, err := os.Executable()
	return []string{self, floorMode, d.url(), d.table.name}, err
}

func (b *bench) ladleCommand(d dataset, f format) ([]string, error) {
	return b.ladleImport(d, f, readers, "--table", d.table.name), nil
}

func (b *bench) ladleImport(d dataset, f format, mappers int, selection ...string) []string {
	return slices.Concat([]string{b.ladle, "import"}, b.sqoopFlags(d, mappers), selection, []string{
		"--metastore", b.metastore, "--hcatalog-database", b.schema, "--hcatalog-table", targetTable,
		"--create-hcatalog-table", "--hcatalog-storage-stanza", "stored as " + string(f),
	})
}

// sqoopFlags are those that Ladle and Sqoop share.
func (b *bench) sqoopFlags(d dataset, mappers int) []string {
	return []string{
		"--connect", d.url(), "--username", setting("USER"), "--password-file", "file://" + b.passwordFile(),
		"-m", fmt.Sprint(mappers), "--compression-codec", "snappy",
	}
}

// createTarget makes the table for a tool that cannot, which spares that tool the time.
func (b *bench) createTarget(d dataset, f format, typeOf func(column) string) error {
	columns := d.list(func(c column) string { return c.name + " " + typeOf(c) })
	storage := "STORED AS " + string(f)
	switch f {
	case text:
		storage = `ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t'`
	case avro:
		storage = "USING avro"
	case orc:
		storage += " TBLPROPERTIES ('orc.compress'='SNAPPY')"
	}
	return b.execSpark(fmt.Sprintf("CREATE TABLE %s (%s) %s", targetTable, columns, storage))
}

func hiveType(c column) string { return c.hiveType }

//go:embed clickhouse.py
var clickHouseScript string

func (b *bench) clickHouseCommand(d dataset, f format) ([]string, error) {
	output := map[format]string{orc: "ORC", parquet: "Parquet", text: "TabSeparated", avro: "Avro"}[f]
	ending := string(f)
	if f == text {
		ending = "snappy" // which picks the codec
	}
	columns := d.list(func(c column) string {
		switch {
		case c.sqlType == "uuid":
			return fmt.Sprintf("toString(%s) AS %[1]s", c.name)
		case c.hiveType == "timestamp": // whole seconds would be a decimal in Avro
			return fmt.Sprintf("toDateTime64(%s, 6) AS %[1]s", c.name)
		}
		return c.name
	})
	var statements []string
	for i, half := range d.halves() {
		statements = append(statements, fmt.Sprintf(
			"INSERT INTO FUNCTION file('%s/part-%d.%s', %s) SELECT %s FROM %s('%s', '%s', '%s', '%s', '%s')",
			b.targetDir(), i, ending, output, columns, d.scheme, d.addr, d.schema, half, setting("USER"), setting("PASSWORD")))
	}
	script, err := b.writeScript(statements)
	if err != nil {
		return nil, err
	}
	return []string{setting("CHDB"), "-c", clickHouseScript, script}, b.createTarget(d, f, hiveType)
}

// writeScript saves statements, one to a line, which keeps their password off the command line.
func (b *bench) writeScript(statements []string) (path string, err error) {
	path = filepath.Join(b.dir, "script.sql")
	return path, os.WriteFile(path, []byte(strings.Join(statements, ";\n")+";\n"), 0o600)
}

// jdbcViews returns Spark statements that define the view "source" with two readers.
func jdbcViews(d dataset) []string {
	driver := "driver 'org.postgresql.Driver', prepareThreshold '-1'" // for binary results
	if d.scheme == "mysql" {
		driver = "driver 'org.mariadb.jdbc.Driver', useServerPrepStmts 'true'"
	}
	var statements []string
	for i, half := range d.halves() {
		statements = append(statements, fmt.Sprintf(
			`CREATE OR REPLACE TEMPORARY VIEW half%d USING jdbc OPTIONS (%s, url '%s', user '%s', password '%s', `+
				`fetchsize '10000', dbtable '%s')`,
			i, driver, d.url()+"&permitMysqlScheme", setting("USER"), setting("PASSWORD"), half))
	}
	columns := d.list(func(c column) string { return fmt.Sprintf("CAST(%s AS %s) AS %[1]s", c.name, c.hiveType) })
	return append(statements, "CREATE OR REPLACE TEMPORARY VIEW source AS SELECT "+columns+" FROM (TABLE half0 UNION ALL TABLE half1)")
}

const snappyCodec = "org.apache.hadoop.io.compress.SnappyCodec"

func (b *bench) sparkCommand(d dataset, f format) ([]string, error) {
	// Spark's own writers are faster than Hive's, which it needs only for the last two formats.
	storage := "STORED AS " + string(f)
	if own, ok := map[format]string{orc: "orc", parquet: "parquet", text: "csv", avro: "avro"}[f]; ok {
		storage = "USING " + own + " OPTIONS (compression 'snappy', timestampFormat 'yyyy-MM-dd HH:mm:ss')"
	}
	script, err := b.writeScript(append(jdbcViews(d),
		fmt.Sprintf("CREATE TABLE %s.%s %s AS TABLE source", b.schema, targetTable, storage)))
	return []string{
		setting("SPARK_SUBMIT"), "--master", fmt.Sprintf("local[%d]", readers),
		"--conf", "spark.ui.enabled=false",
		"--conf", "spark.sql.legacy.charVarcharAsString=true",
		"--conf", "spark.hadoop.hive.metastore.uris=" + b.metastore,
		"--conf", "spark.hadoop.hive.exec.compress.output=true",
		"--conf", "spark.hadoop.mapreduce.output.fileoutputformat.compress.codec=" + snappyCodec,
		"--conf", "spark.hadoop.mapreduce.output.fileoutputformat.compress.type=BLOCK",
		"--conf", "spark.hadoop.mapreduce.fileoutputcommitter.algorithm.version=2",
		"--class", "org.apache.spark.sql.hive.thriftserver.SparkSQLCLIDriver", "spark-internal", "-f", script,
	}, err
}

func (b *bench) sqoopCommand(d dataset, f format) ([]string, error) {
	args := slices.Concat([]string{
		setting("SQOOP"), "import",
		"-D", fmt.Sprint("mapreduce.local.map.tasks.maximum=", readers),
		"-D", "mapreduce.client.progressmonitor.pollinterval=50",
		"-D", "mapreduce.client.completion.pollinterval=50",
		"-D", "mapreduce.output.fileoutputformat.compress=true", // HCatalog ignores Sqoop's own flag
		"-D", "mapreduce.output.fileoutputformat.compress.codec=" + snappyCodec,
		"-D", "mapreduce.output.fileoutputformat.compress.type=BLOCK",
		"-D", "hadoop.tmp.dir=" + b.dir, "-D", "mapreduce.jobtracker.staging.root.dir=" + b.dir,
		"-D", "hive.metastore.uris=" + b.metastore,
	}, b.sqoopFlags(d, readers), []string{"--table", d.table.name, "--split-by", d.table.number, "--bindir", "."})
	if d.scheme == "postgresql" { // on MySQL, Sqoop streams unless it is given a size
		args = append(args, "--fetch-size", "10000")
	}

	// In Parquet and Avro, Sqoop keeps decimals, dates and times exact only as strings.
	typeOf := hiveType
	if f == parquet || f == avro {
		typeOf = func(c column) string {
			if strings.HasSuffix(c.hiveType, "int") {
				return c.hiveType
			}
			return "string"
		}
	}
	var asString []string
	for _, c := range d.columns {
		if typeOf(c) == "string" {
			asString = append(asString, c.name+"=String")
		}
	}
	args = append(args, "--map-column-java", strings.Join(asString, ","))

	// Its own writers are faster than HCatalog's, which it needs for the other formats.
	own := []string{"--target-dir", "file://" + b.targetDir(), "--delete-target-dir"}
	switch f {
	case text:
		args = slices.Concat(args, own, []string{"--fields-terminated-by", `\t`, "--null-string", `\\N`})
	case parquet:
		args = slices.Concat(args, own, []string{"--as-parquetfile"})
	case avro:
		args = slices.Concat(args, own, []string{"--as-avrodatafile"})
	default:
		args = append(args, "--hcatalog-database", b.schema, "--hcatalog-table", targetTable, "--skip-dist-cache",
			"--map-column-hive", "id="+d.columns[0].hiveType)
	}
	return args, b.createTarget(d, f, typeOf)
}
