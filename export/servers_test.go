//go:build servers

package export_test

import (
	"testing"

	"ladle/internal/db"
	"ladle/internal/testenv"
)

func TestServersNameTheBadRow(t *testing.T) {
	test := func(t *testing.T, d *testenv.Database) {
		namesTheBadRow(siteOn(t, db.Config{URL: d.URL, User: d.User, Password: d.Password}, d.SQL), layouts[0])
	}
	t.Run("postgres", func(t *testing.T) { test(t, testenv.Postgres(t)) })
	testenv.EachMySQL(t, test)
}
