package metastore

import (
	"database/sql"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

func openEmbedded(t *testing.T, dir string) Catalog {
	t.Helper()
	c, err := OpenEmbedded(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Close() })
	return c
}

func TestEmbedded(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "odd ?#%41 name")
	c := openEmbedded(t, dir)
	runSuite(t, c)
	if d, err := c.Database(t.Context(), "default"); err != nil || d.Location != "file:"+dir+"/warehouse" {
		t.Errorf("the default database is %+v, %v", d, err)
	}
	if _, err := os.Stat(filepath.Join(dir, "catalog.db")); err != nil {
		t.Error(err)
	}
}

func TestEmbeddedRefusesWhatItCannotRead(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "catalog.db")
	f := fixture{T: t}
	f.must(openEmbedded(t, dir).Close())
	db, err := sql.Open("sqlite", file)
	f.must(err)
	_, err = db.ExecContext(t.Context(), "PRAGMA user_version = 99")
	f.must(errors.Join(err, db.Close()))
	_, err = OpenEmbedded(t.Context(), dir)
	wantError(t, err, nil, file, "format 99", "upgrade")

	f.must(os.WriteFile(file, []byte("something else altogether"), 0o600))
	_, err = OpenEmbedded(t.Context(), dir)
	wantError(t, err, nil, file, "not a database")
}

// Processes that all find no catalog make one between them, and lose none of each other's changes.
func TestEmbeddedInSeveralProcesses(t *testing.T) {
	const variable, processes, rounds = "LADLE_TEST_CATALOG_DIR", 4, 10
	f, name := fixture{T: t}, TableName{"default", "counter"}
	if dir := os.Getenv(variable); dir != "" {
		c := openEmbedded(t, dir)
		if err := c.CreateTable(t.Context(), &Table{Name: name}); !errors.Is(err, ErrExists) {
			f.must(err)
		}
		for range rounds {
			f.must(AlterParameters(t.Context(), c, name, func(p map[string]string) { p["marks"] += "x" }))
		}
		return
	}
	dir := t.TempDir()
	var children sync.WaitGroup
	for range processes {
		children.Go(func() {
			child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
			child.Env = append(os.Environ(), variable+"="+dir)
			if out, err := child.CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
	children.Wait()
	table, err := openEmbedded(t, dir).Table(t.Context(), name)
	if f.must(err); len(table.Parameters["marks"]) != processes*rounds {
		t.Errorf("%d of %d changes were kept", len(table.Parameters["marks"]), processes*rounds)
	}
}
