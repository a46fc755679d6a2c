//go:build servers

package jobs

import (
	"testing"

	"ladle/internal/db"
	"ladle/internal/testenv"
)

func TestSharedStores(t *testing.T) {
	test := func(t *testing.T, d *testenv.Database) {
		t.Parallel()
		testStore(t, db.Config{URL: d.URL, User: d.User, Password: d.Password})
	}
	t.Run("postgres", func(t *testing.T) { test(t, testenv.Postgres(t)) })
	testenv.EachMySQL(t, test)
}
