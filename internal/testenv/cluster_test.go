//go:build servers && cluster

package testenv

import (
	"os"
	"testing"
)

func TestSparkOnHDFS(t *testing.T) {
	checkEngine(t, Spark(t), HDFS(t))
}

func TestHiveOnHDFSAndLocalDisk(t *testing.T) {
	EachHive(t, func(t *testing.T, hive *Engine) {
		checkEngine(t, hive, HDFS(t))
		table := checkEngine(t, hive, "file://"+t.TempDir())
		hive.Exec(t, "SET hive.fetch.task.conversion=none")
		wantRows(t, hive, "SELECT array(n), n = 1, d * 3, cast(n = 1 AS string), cast(d * 3 AS string) FROM "+table+" WHERE n = 1",
			[]string{"[1]", "TRUE", "3.75", "TRUE", "3.75"})
	})
}

func TestHiveHasTransactions(t *testing.T) {
	EachHive(t, func(t *testing.T, hive *Engine) {
		table := Name(t)
		hive.Exec(t, "CREATE TABLE "+table+" (n int) STORED AS ORC TBLPROPERTIES ('transactional'='true')")
		defer hive.Exec(t, "DROP TABLE "+table)
		hive.Exec(t, "INSERT INTO "+table+" VALUES (1), (2)", "DELETE FROM "+table+" WHERE n = 1")
		wantRows(t, hive, "SELECT n FROM "+table, []string{"2"})
	})
}

func TestSqoopImportsText(t *testing.T) {
	check := func(t *testing.T, d *Database) {
		d.Exec(t, "CREATE TABLE a (n int PRIMARY KEY, s text); INSERT INTO a VALUES (1, 'é'), (2, NULL)")
		dir := t.TempDir() + "/a"
		Sqoop(t, "import", "--connect", d.URL, "--username", d.User, "--password", d.Password, "--table", "a", "-m", "1", "--target-dir", dir)
		got, err := os.ReadFile(dir + "/part-m-00000")
		if want := "1,é\n2,null\n"; err != nil || string(got) != want {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
	t.Run("postgres", func(t *testing.T) { check(t, Postgres(t)) })
	EachMySQL(t, check)
}
