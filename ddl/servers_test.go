//go:build servers

package ddl

import (
	"fmt"
	"maps"
	"reflect"
	"testing"

	"ladle/internal/format"
	"ladle/internal/testenv"
	"ladle/metastore"
)

func TestSparkAgrees(t *testing.T) { testEngine(t, testenv.Spark(t)) }

// An engineTest has an engine make tables in a database of its own, and reads them from the metastore.
type engineTest struct {
	engine   *testenv.Engine
	catalog  metastore.Catalog
	database string
}

// testEngine compares the stanzas that every engine takes, and these others.
func testEngine(t *testing.T, engine *testenv.Engine, others ...string) {
	catalog, err := metastore.Dial(t.Context(), metastore.Config{URIs: engine.Metastore, User: "etl"})
	if err != nil {
		t.Fatal(err)
	}
	defer catalog.Close()
	e := engineTest{engine, catalog, testenv.Name(t)}
	engine.Exec(t, "CREATE DATABASE "+e.database)
	defer engine.Exec(t, "DROP DATABASE "+e.database+" CASCADE")
	t.Run("Parse", func(t *testing.T) { e.storesWhatParseGives(t, others) })
	t.Run("CreateTable", e.acceptsCreateTable)
}

// check runs a statement, and compares the table that it makes with want.
func (e engineTest) check(t *testing.T, statement string, want *metastore.Table) *metastore.Table {
	t.Helper()
	e.engine.Exec(t, statement)
	got, err := e.catalog.Table(t.Context(), want.Name)
	if err != nil {
		t.Fatal(err)
	}
	stored, expected := got.Storage, want.Storage
	if expected.Location == "" {
		stored.Location = ""
	}
	// An engine writes one spelling of this key, and Parse both.
	expected.SerDeParameters = maps.Clone(expected.SerDeParameters)
	for _, pair := range [][2]string{{"collection.delim", "colelction.delim"}, {"colelction.delim", "collection.delim"}} {
		if _, ok := stored.SerDeParameters[pair[0]]; ok && stored.SerDeParameters[pair[1]] == "" {
			delete(expected.SerDeParameters, pair[1])
		}
	}
	if !reflect.DeepEqual(stored, expected) || !reflect.DeepEqual(got.PartitionKeys, want.PartitionKeys) {
		t.Errorf("%s\nmade %+v\nwant %+v", statement, stored, expected)
	}
	for key, value := range want.Parameters {
		if got.Parameters[key] != value {
			t.Errorf("%s\nmade %s %q, want %q", statement, key, got.Parameters[key], value)
		}
	}
	return got
}

func (e engineTest) storesWhatParseGives(t *testing.T, others []string) {
	for i, text := range append(others,
		"stored as parquet", "stored as avro", "stored as rcfile",
		`comment "it's" stored as orc location 'file:`+t.TempDir()+`' tblproperties ("orc.compress"='SNAPPY', 'k'='\u00e9\ud83d\ude00\001\t\%\q\Z\"')`,
		"clustered by (a) sorted by (`b` asc) into 3 buckets stored as orc",
		`row format delimited fields terminated by '\t' escaped by '\\' collection items terminated by '|'
		 map keys terminated by '\003' lines terminated by '\n'`,
		"row format serde '"+serde2+"columnar.ColumnarSerDe' stored as rcfile",
		"row format serde '"+serde2+"OpenCSVSerde' with serdeproperties ('separatorChar'='|') stored as textfile",
		"stored as inputformat '"+textInput+"' outputformat '"+textOutput+"'",
	) {
		parsed, err := Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		want := &metastore.Table{Name: metastore.TableName{Database: e.database, Table: fmt.Sprint("p", i)}, Storage: parsed.Storage, Parameters: parsed.Parameters}
		want.Storage.Columns = []metastore.Column{{Name: "a", Type: "string"}, {Name: "b", Type: "string"}}
		e.check(t, fmt.Sprintf("CREATE TABLE %s (a string, b string) %s", want.Name, text), want)
	}
}

func (e engineTest) acceptsCreateTable(t *testing.T) {
	const awkward = "it's \\ \"${env:HOME}\" \\% é;\x01\t--"
	for _, name := range []format.Name{format.ORC, format.Text, format.RCFile} {
		want := &metastore.Table{
			Name: metastore.TableName{Database: e.database, Table: string(name)}, Type: metastore.ExternalTable, Storage: StoredAs(name),
			PartitionKeys: []metastore.Column{{Name: "date", Type: "date", Comment: "when"}},
			Parameters:    pairs{"comment": awkward, "my key": awkward + "\r\n"},
		}
		s := &want.Storage
		s.Location = "file:" + t.TempDir() + "/it's"
		s.Columns = []metastore.Column{
			{Name: "order", Type: "decimal(10,2)", Comment: awkward},
			{Name: "unit price", Type: "varchar(9)"},
			{Name: "nested", Type: "map<string,array<struct<from:int,to:timestamp>>>"},
		}
		if name != format.ORC {
			s.SerDeParameters["escape.delim"], s.SerDeParameters["field.delim"] = `\`, "\x01"
			s.Buckets, s.BucketColumns, s.SortColumns = 2, []string{"order"}, []metastore.SortColumn{{Name: "unit price"}}
		}
		got := e.check(t, CreateTable(want), want)
		// So is the statement for a table as it is stored, with all that the engine added.
		got.Name.Table += "_again"
		want.Name = got.Name
		if again := e.check(t, CreateTable(got), want); again.Type != metastore.ExternalTable {
			t.Errorf("%s is a %s", again.Name, again.Type)
		}
	}
}
