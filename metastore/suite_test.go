package metastore

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"ladle/internal/store"
	"ladle/internal/testenv"
)

// A fixture is a new database in a catalog.
type fixture struct {
	*testing.T
	catalog  Catalog
	database *Database
}

func newFixture(t *testing.T, c Catalog) fixture {
	t.Helper()
	f, name := fixture{T: t, catalog: c}, testenv.Name(t)
	f.must(c.CreateDatabase(t.Context(), Database{Name: name}))
	var err error
	f.database, err = c.Database(t.Context(), name)
	f.must(err)
	return f
}

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// wantError checks that err is one line with these words, and that it matches want unless that is nil.
func wantError(t *testing.T, err, want error, words ...string) {
	t.Helper()
	if err == nil || want != nil && !errors.Is(err, want) || strings.Contains(err.Error(), "\n") || strings.Contains(err.Error(), "Exception") {
		t.Errorf("got error %v, want one plain line matching %v", err, want)
		return
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("error %q lacks %q", err, word)
		}
	}
}

// newTable describes a table that uses every field, and puts a file of five bytes in its directory.
func (f fixture) newTable(name string, parameters map[string]string) *Table {
	t := &Table{
		Name: TableName{f.database.Name, name}, Type: ManagedTable, Owner: "someone", Parameters: cloneParameters(parameters),
		Storage: Storage{
			Columns: []Column{
				{Name: "id", Type: "bigint", Comment: "the key, 鍵"},
				{Name: "price", Type: "decimal(10,2)"},
				{Name: "tags", Type: "map<string,array<struct<a:int>>>"},
			},
			Location:        f.database.Location + "/" + name,
			InputFormat:     "org.apache.hadoop.hive.ql.io.orc.OrcInputFormat",
			OutputFormat:    "org.apache.hadoop.hive.ql.io.orc.OrcOutputFormat",
			SerDe:           "org.apache.hadoop.hive.ql.io.orc.OrcSerde",
			SerDeParameters: map[string]string{"serialization.format": "1", "field.delim": "\x01", "serialization.null.format": ""},
			Buckets:         4,
			BucketColumns:   []string{"id"},
			SortColumns:     []SortColumn{{Name: "price", Descending: true}, {Name: "id"}},
		},
	}
	f.must(os.MkdirAll(filepath.Dir(dataFile(t)), 0o777))
	f.must(os.WriteFile(dataFile(t), []byte("12345"), 0o600))
	return t
}

func dataFile(t *Table) string {
	return store.ParseLocation(t.Storage.Location).Join("part-m-00000").Path
}

// wantTable checks that the catalog holds want, apart from what a server adds, and returns it whole.
func (f fixture) wantTable(want *Table) *Table {
	f.Helper()
	stored, err := f.catalog.Table(f.Context(), want.Name)
	f.must(err)
	got, expected := *stored, *want
	for _, t := range []*Table{&got, &expected} {
		t.Parameters = cloneParameters(t.Parameters)
		delete(t.Parameters, "transient_lastDdlTime")
		// Hive 4 has no managed tables but transactional ones.
		if t.Parameters["TRANSLATED_TO_EXTERNAL"] == "TRUE" && t.Parameters["external.table.purge"] == "TRUE" && t.Type == ExternalTable {
			t.Type = ManagedTable
			maps.DeleteFunc(t.Parameters, func(key, _ string) bool { return strings.Contains(strings.ToLower(key), "external") })
		}
	}
	if !reflect.DeepEqual(got, expected) {
		f.Errorf("the catalog holds\n%+v\nwant\n%+v", got, expected)
	}
	return stored
}

func (f fixture) create(t *Table) *Table {
	f.Helper()
	f.must(f.catalog.CreateTable(f.Context(), t))
	return f.wantTable(t)
}

func runSuite(t *testing.T, c Catalog) {
	for name, test := range map[string]func(fixture){
		"Databases": testDatabases, "Names": testNames, "Missing": testMissing, "Statistics": testStatistics,
		"Types": testTypes, "DropAndRestore": testDropAndRestore, "Concurrent": testConcurrent, "Partitions": testPartitions,
	} {
		t.Run(name, func(t *testing.T) { test(newFixture(t, c)) })
	}
}

func testDatabases(f fixture) {
	if _, err := os.Stat(store.ParseLocation(f.database.Location).Path); err != nil || !strings.HasSuffix(f.database.Location, "/"+f.database.Name+".db") {
		f.Errorf("a database with no location lies at %s: %v", f.database.Location, err)
	}
	want := Database{Name: testenv.Name(f), Comment: "it's here", Location: "file:" + f.TempDir() + "/a b%20c"}
	f.must(f.catalog.CreateDatabase(f.Context(), want))
	got, err := f.catalog.Database(f.Context(), want.Name)
	if err != nil || *got != want {
		f.Fatalf("got %+v, %v, want %+v", got, err, want)
	}
	names, err := f.catalog.Databases(f.Context())
	if err != nil || !slices.IsSorted(names) || !slices.Contains(names, "default") || !slices.Contains(names, want.Name) {
		f.Errorf("the databases are %v, %v", names, err)
	}
	f.database = got
	f.create(f.newTable("t", nil))
}

func testNames(f fixture) {
	ctx, want := f.Context(), f.newTable("orders", nil)
	loud := *want
	loud.Name = TableName{strings.ToUpper(f.database.Name), "ORDERS"}
	loud.Storage.Columns = slices.Clone(want.Storage.Columns)
	loud.Storage.Columns[2].Name = "TAGS"
	f.must(f.catalog.CreateTable(ctx, &loud))
	f.wantTable(want)
	if len(loud.Parameters) > 0 || loud.Storage.Columns[2].Name != "TAGS" {
		f.Errorf("CreateTable changed its argument to %+v", loud)
	}
	wantError(f.T, f.catalog.CreateTable(ctx, want), ErrExists, "table "+want.Name.String())
	wantError(f.T, f.catalog.CreateDatabase(ctx, Database{Name: loud.Name.Database}), ErrExists, "database "+loud.Name.Database)
	f.create(f.newTable("a", nil))
	if names, err := f.catalog.Tables(ctx, loud.Name.Database); err != nil || !slices.Equal(names, []string{"a", "orders"}) {
		f.Errorf("the tables are %v, %v", names, err)
	}
	f.must(AlterParameters(ctx, f.catalog, loud.Name, func(p map[string]string) { p["k"] = "v" }))
	want.Parameters["k"] = "v"
	f.wantTable(want)
	f.must(f.catalog.DropTable(ctx, loud.Name))
}

func testMissing(f fixture) {
	ctx, nowhere := f.Context(), f.newTable("t", nil)
	nowhere.Name.Database = "no_such"
	_, databaseErr := f.catalog.Database(ctx, "no_such")
	_, tablesErr := f.catalog.Tables(ctx, "no_such")
	for _, err := range []error{databaseErr, tablesErr, f.catalog.CreateTable(ctx, nowhere)} {
		wantError(f.T, err, ErrNotFound, "database no_such does not exist")
	}
	for _, name := range []TableName{nowhere.Name, {f.database.Name, "t"}} {
		_, tableErr := f.catalog.Table(ctx, name)
		for _, err := range []error{tableErr, f.catalog.DropTable(ctx, name), AlterParameters(ctx, f.catalog, name, func(map[string]string) {})} {
			wantError(f.T, err, ErrNotFound, "table "+name.String()+" does not exist")
		}
	}
}

func testStatistics(f fixture) {
	// None matches the one file that is there, so any count by the server would show.
	all := []map[string]string{
		{},
		{"numRows": "7", "numFiles": "2", "totalSize": "99", "COLUMN_STATS_ACCURATE": `{"BASIC_STATS":"true"}`},
		{"numFiles": "3", "totalSize": "98"},
		{"numRows": "8", "COLUMN_STATS_ACCURATE": `{"BASIC_STATS":"true"}`},
	}
	for i, statistics := range all {
		t := f.newTable(fmt.Sprint("t", i), statistics)
		t.Parameters["comment"] = "kept"
		f.create(t)
		for _, next := range slices.Concat(all[i+1:], all[:i+1]) {
			replace := func(p map[string]string) {
				maps.DeleteFunc(p, func(key, _ string) bool { return all[1][key] != "" })
				maps.Copy(p, next)
			}
			f.must(AlterParameters(f.Context(), f.catalog, t.Name, replace))
			replace(t.Parameters)
			f.wantTable(t)
		}
	}
}

func testTypes(f fixture) {
	byType := f.newTable("by_type", nil)
	byType.Type = ExternalTable
	f.must(f.catalog.CreateTable(f.Context(), byType))
	byType.Parameters["EXTERNAL"] = "TRUE"
	f.wantTable(byType)

	byParameter := f.newTable("by_parameter", map[string]string{"EXTERNAL": "TRUE"})
	f.must(f.catalog.CreateTable(f.Context(), byParameter))
	byParameter.Type = ExternalTable
	f.wantTable(byParameter)

	plain := f.newTable("plain", nil)
	plain.Storage.Buckets, plain.Storage.BucketColumns, plain.Storage.SortColumns = 0, nil, nil
	f.create(plain)

	partitioned := f.newTable("partitioned", nil)
	partitioned.PartitionKeys = []Column{{Name: "day", Type: "date", Comment: "when"}}
	f.create(partitioned)

	view := f.newTable("a_view", nil)
	view.Type = "VIRTUAL_VIEW"
	wantError(f.T, f.catalog.CreateTable(f.Context(), view), nil, "a_view", "not supported")
}

func testDropAndRestore(f fixture) {
	for name, parameters := range map[string]map[string]string{
		"managed":  {"numRows": "7", "auto.purge": "true"},
		"external": {"EXTERNAL": "TRUE"},
		"purged":   {"EXTERNAL": "TRUE", "external.table.purge": "TRUE"},
	} {
		t := f.newTable(name, parameters)
		t.Type = t.effectiveType()
		stored := f.create(t)
		f.must(f.catalog.DropTable(f.Context(), t.Name))
		_, err := f.catalog.Table(f.Context(), t.Name)
		wantError(f.T, err, ErrNotFound)
		_, err = os.Stat(dataFile(t))
		f.must(err)
		if again := f.create(stored); !reflect.DeepEqual(again, stored) {
			f.Errorf("restored as %+v, want %+v", again, stored)
		}
	}
}

func testConcurrent(f fixture) {
	t := f.newTable("t", nil)
	errs := make([]error, 6)
	var race sync.WaitGroup
	for i := range errs {
		race.Go(func() { errs[i] = f.catalog.CreateTable(f.Context(), t) })
	}
	race.Wait()
	f.wantTable(t)
	for i, err := range errs {
		if i != slices.Index(errs, nil) {
			wantError(f.T, err, ErrExists)
		}
	}
}
