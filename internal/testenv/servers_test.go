//go:build servers

package testenv

import (
	"crypto/tls"
	"crypto/x509"
	"database/sql"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
)

func scan(t *testing.T, pool *sql.DB, query string) (value string) {
	t.Helper()
	if err := pool.QueryRow(query).Scan(&value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestPostgresOffersVerifiedTLS(t *testing.T) {
	d := Postgres(t)
	d.Exec(t, "CREATE TABLE a (n int); INSERT INTO a VALUES (7)")
	pool, err := sql.Open("pgx", fmt.Sprintf("postgres://%s:%s@%s/%s?sslmode=verify-full&sslrootcert=%s",
		d.User, d.Password, d.Addr, d.Name, d.CAFile))
	if err != nil {
		t.Fatal(err)
	}
	defer pool.Close()
	if got := scan(t, pool, "SELECT n FROM a"); got != "7" {
		t.Errorf("got %s, want 7", got)
	}
}

func TestMySQLOffersVerifiedTLSAndIsNotInUTC(t *testing.T) {
	EachMySQL(t, func(t *testing.T, d *Database) {
		d.Exec(t, "CREATE TABLE a (n int); INSERT INTO a VALUES (60)")
		authority, err := os.ReadFile(d.CAFile)
		if err != nil {
			t.Fatal(err)
		}
		config := mysql.NewConfig()
		config.Addr, config.DBName, config.User, config.Passwd = d.Addr, d.Name, d.User, d.Password
		config.TLS = &tls.Config{ServerName: "localhost", RootCAs: x509.NewCertPool()}
		config.TLS.RootCAs.AppendCertsFromPEM(authority)
		connector, err := mysql.NewConnector(config)
		if err != nil {
			t.Fatal(err)
		}
		pool := sql.OpenDB(connector)
		defer pool.Close()
		if got, want := scan(t, pool, "SELECT from_unixtime(n) FROM a"), "1970-01-01 05:31:00"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}

func wantRows(t *testing.T, e *Engine, query string, want ...[]string) {
	t.Helper()
	if got := e.Query(t, query); !reflect.DeepEqual(got, want) {
		t.Errorf("%s\n got %q\nwant %q", query, got, want)
	}
}

// checkEngine writes and reads a table at the location, and returns its name.
func checkEngine(t *testing.T, e *Engine, location string) (table string) {
	t.Helper()
	database := Name(t)
	table = database + ".a"
	e.Exec(t, "CREATE DATABASE "+database)
	t.Cleanup(func() { e.Exec(t, "DROP DATABASE "+database+" CASCADE") })
	e.Exec(t,
		"CREATE EXTERNAL TABLE "+table+" (n int, s string, b binary, d decimal(5,2), t timestamp) STORED AS ORC LOCATION '"+location+"'",
		"INSERT INTO "+table+` VALUES (1, 'é\tb\n', unhex('00FF'), 1.25, timestamp '2020-01-02 03:04:05.5'), (2, '', NULL, NULL, NULL)`)
	wantRows(t, e, "SELECT * FROM "+table+" ORDER BY n DESC",
		[]string{"2", "", Null, Null, Null},
		[]string{"1", "é\tb\n", "00ff", "1.25", "2020-01-02 03:04:05.5"})
	if _, err := e.Try("SELECT absent FROM " + table); err == nil || !strings.Contains(err.Error(), "absent") {
		t.Errorf("got %v, want an error that names the column", err)
	}
	return table
}

func TestSparkSeesFilesChangeUnderIt(t *testing.T) {
	spark, dir := Spark(t), t.TempDir()
	table := checkEngine(t, spark, "file://"+dir)
	Python(t, `
import glob, shutil, sys
shutil.copy(glob.glob(sys.argv[1] + "/part-*")[0], sys.argv[1] + "/copy")`, dir)
	wantRows(t, spark, "SELECT count(*) FROM "+table, []string{"4"})
}

func TestSparkSessionsAreSeparate(t *testing.T) {
	Spark(t).Exec(t, "SET spark.sql.session.timeZone=Asia/Tokyo")
	wantRows(t, Spark(t), "SELECT current_timezone()", []string{"UTC"})
}

func TestPythonReadsWhatSparkWrites(t *testing.T) {
	spark, avro, orc := Spark(t), t.TempDir(), t.TempDir()
	spark.Exec(t,
		"INSERT OVERWRITE DIRECTORY 'file://"+avro+"' USING avro SELECT 7 AS n",
		"INSERT OVERWRITE DIRECTORY 'file://"+orc+"' USING orc SELECT n FROM avro.`file://"+avro+"`")
	got := Python(t, `
import sys, pyarrow.dataset
print(pyarrow.dataset.dataset(sys.argv[1], format="orc").to_table().to_pylist())`, orc)
	if want := "[{'n': 7}]\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
