//go:build servers

package cli

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"ladle/internal/testenv"
)

func TestServerScripts(t *testing.T) { runScripts(t, "servers", serverCommands()) }

// The cluster tag adds to these, and makes "mysql" MySQL itself.
var (
	databases = map[string]func(testing.TB) *testenv.Database{"postgres": testenv.Postgres, "mysql": testenv.MariaDB}
	engines   = map[string]func(testing.TB) *testenv.Engine{"spark": testenv.Spark}
)

// The keys under which a script keeps what it last opened.
type (
	databaseKey struct{}
	engineKey   struct{}
)

func state(ts *testscript.TestScript) map[any]any { return ts.Value(stateKey{}).(map[any]any) }

func testOf(ts *testscript.TestScript) testing.TB { return state(ts)[testKey{}].(testing.TB) }

// serverCommands gives scripts:
//
//	database KIND  make a database, set $URL, $ACCOUNT and $PASSWORD, and write the options file "db"
//	sql SQL        run statements, or those in a file, in that database
//	engine NAME    configure the engine's metastore, and name a Hive database that is not yet there $DB
//	hql SQL...     run statements in that engine, in $DB, and print the last one's rows
func serverCommands() scriptCommands {
	return scriptCommands{
		"database": func(ts *testscript.TestScript, _ bool, args []string) {
			d := databases[args[0]](testOf(ts))
			state(ts)[databaseKey{}] = d
			ts.Setenv("URL", d.URL)
			ts.Setenv("ACCOUNT", d.User)
			ts.Setenv("PASSWORD", d.Password)
			writeScriptFile(ts, "db", "--connect\n%s\n--username\n%s\n--password\n%s\n", d.URL, d.User, d.Password)
		},
		"sql": func(ts *testscript.TestScript, _ bool, args []string) {
			state(ts)[databaseKey{}].(*testenv.Database).Exec(testOf(ts), sqlText(ts, args[0]))
		},
		"engine": func(ts *testscript.TestScript, _ bool, args []string) {
			e := engines[args[0]](testOf(ts))
			state(ts)[engineKey{}] = e
			ts.Setenv("DB", testenv.Name(testOf(ts)))
			ts.Setenv("HIVE_CONF_DIR", ts.MkAbs("."))
			writeScriptFile(ts, "hive-site.xml",
				"<configuration><property><name>hive.metastore.uris</name><value>%s</value></property></configuration>", e.Metastore)
		},
		"hql": func(ts *testscript.TestScript, _ bool, args []string) {
			e := state(ts)[engineKey{}].(*testenv.Engine)
			var rows [][]string
			for _, statement := range append([]string{"use $DB"}, args...) {
				rows = e.Query(testOf(ts), os.Expand(statement, ts.Getenv))
			}
			for _, row := range rows {
				fmt.Fprintln(ts.Stdout(), strings.NewReplacer(testenv.Null, "<NULL>", "\n", `\n`, "\r", `\r`, "\x01", `\001`).Replace(strings.Join(row, "|")))
			}
		},
	}
}

func writeScriptFile(ts *testscript.TestScript, name, format string, args ...any) {
	ts.Check(os.WriteFile(ts.MkAbs(name), fmt.Appendf(nil, format, args...), 0o600))
}
