//go:build servers && cluster

package testenv

import "testing"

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
