package cli

import (
	"database/sql"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	_ "modernc.org/sqlite"
)

// TestMain puts the real program on the PATH under each of its names.
func TestMain(m *testing.M) {
	program := func() { os.Exit(execute(os.Args, filepath.Join(os.Getenv("WORK"), "etc"))) }
	testscript.Main(m, map[string]func(){"ladle": program, "sqoop": program, "sqoop-import": program, "ladle-sabotaged": sabotaged})
}

func TestLocalScripts(t *testing.T) { runScripts(t, "local", nil) }

type scriptCommands = map[string]func(ts *testscript.TestScript, negated bool, args []string)

// runScripts runs the cases in one folder of testdata. Besides testscript's own commands, they have:
//
//	sqlite FILE SQL  run statements, or those in a file, on a SQLite database
//	tree DIR         print the files beneath a directory, hidden ones too
func runScripts(t *testing.T, folder string, more scriptCommands) {
	commands := scriptCommands{"sqlite": runSQLite, "tree": printTree}
	maps.Copy(commands, more)
	testscript.Run(t, testscript.Params{
		UpdateScripts: *update, Dir: filepath.Join("..", "..", "testdata", folder), Cmds: commands, RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Values[stateKey{}] = map[any]any{testKey{}: env.T()}
			env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
			env.Setenv("TZ", "UTC")
			checkout, err := filepath.Abs("../..")
			env.Setenv("CHECKOUT", checkout)
			return err
		},
	})
}

type (
	stateKey struct{} // of a map that a script's commands share
	testKey  struct{}
)

// sqlText is the argument itself, or the content of the .sql file that it names.
func sqlText(ts *testscript.TestScript, arg string) string {
	if strings.HasSuffix(arg, ".sql") {
		return ts.ReadFile(arg)
	}
	return arg
}

func runSQLite(ts *testscript.TestScript, _ bool, args []string) {
	database, err := sql.Open("sqlite", ts.MkAbs(args[0]))
	ts.Check(err)
	defer database.Close()
	_, err = database.Exec(sqlText(ts, args[1]))
	ts.Check(err)
}

func printTree(ts *testscript.TestScript, _ bool, args []string) {
	var names []string
	ts.Check(fs.WalkDir(os.DirFS(ts.MkAbs(args[0])), ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && (!d.IsDir() || strings.HasPrefix(d.Name(), ".ladle")) {
			names = append(names, name)
		}
		return err
	}))
	fmt.Fprintln(ts.Stdout(), strings.Join(names, " "))
}
