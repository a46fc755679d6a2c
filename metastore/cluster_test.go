//go:build servers && cluster

package metastore

import (
	"testing"

	"github.com/colinmarc/hdfs/v2"

	"ladle/internal/store"
	"ladle/internal/testenv"
)

func TestReadsWhatHiveCreates(t *testing.T) {
	testenv.EachHive(t, func(t *testing.T, hive *testenv.Engine) {
		f := newFixture(t, dial(t, hive.Metastore))
		hive.Exec(t, "USE "+f.database.Name,
			"CREATE TABLE acid (n int) STORED AS ORC TBLPROPERTIES ('transactional'='true')",
			"CREATE TABLE insert_only (n int) TBLPROPERTIES ('transactional'='true', 'transactional_properties'='insert_only')",
			"CREATE EXTERNAL TABLE bucketed (n int) CLUSTERED BY (n) INTO 3 BUCKETS",
			"CREATE TABLE listed (n int) SKEWED BY (n) ON (1) STORED AS DIRECTORIES",
			"CREATE VIEW shown AS SELECT n FROM bucketed")
		for name, holds := range map[string]func(*Table) bool{
			"acid":        func(t *Table) bool { return t.Type == ManagedTable && t.Parameters["transactional"] == "true" },
			"insert_only": func(t *Table) bool { return t.Parameters["transactional_properties"] == "insert_only" },
			"bucketed":    func(t *Table) bool { return t.Type == ExternalTable && t.Storage.Buckets == 3 },
			"listed":      func(t *Table) bool { return t.Storage.Skewed },
			"shown":       func(t *Table) bool { return t.Type == "VIRTUAL_VIEW" },
		} {
			if table, err := f.catalog.Table(t.Context(), TableName{f.database.Name, name}); err != nil || !holds(table) {
				t.Errorf("%s is %+v, %v", name, table, err)
			}
		}
		err := AlterParameters(t.Context(), f.catalog, TableName{f.database.Name, "listed"}, func(map[string]string) {})
		wantError(t, err, nil, "STORED AS DIRECTORIES")
	})
}

// The directories that the server makes must belong to the user, who writes into them next.
func TestServerActsAsTheUser(t *testing.T) {
	testenv.EachMetastore(t, func(t *testing.T, uri string) {
		f := fixture{T: t, catalog: dial(t, uri)}
		root := store.ParseLocation(testenv.HDFS(t))
		files, err := hdfs.NewClient(hdfs.ClientOptions{Addresses: []string{root.Authority}, User: testUser})
		f.must(err)
		defer files.Close()
		d := Database{Name: testenv.Name(t), Location: root.Join("db").String()}
		f.must(f.catalog.CreateDatabase(t.Context(), d))
		info, err := files.Stat(root.Join("db").Path)
		if f.must(err); info.(*hdfs.FileInfo).Owner() != testUser {
			t.Errorf("the database's directory belongs to %s", info.(*hdfs.FileInfo).Owner())
		}
		err = f.catalog.CreateDatabase(t.Context(), Database{Name: testenv.Name(t), Location: "hdfs://" + root.Authority + "/" + d.Name})
		wantError(t, err, nil, "create database", "the metastore says")
	})
}
