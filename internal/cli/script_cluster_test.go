//go:build servers && cluster

package cli

import (
	"errors"
	"fmt"
	"os"
	"path"
	"strings"
	"testing"

	"github.com/colinmarc/hdfs/v2"
	"github.com/rogpeppe/go-internal/testscript"

	"ladle/internal/store"
	"ladle/internal/testenv"
)

func init() {
	databases["mysql"] = testenv.MySQL
	engines["hive"], engines["hive3"] = testenv.Hive, testenv.Hive3
}

// TestClusterScripts gives scripts three more commands:
//
//	hdfs           make HDFS the default file system $FS, become a user with a home there, and set $DIR to the path of a fresh directory on it
//	hdfs-ls PATH   print the names in a directory, hidden ones too
//	apache-sqoop   run Sqoop 1.4.7 itself
func TestClusterScripts(t *testing.T) {
	type clientKey struct{}
	commands := serverCommands()
	commands["hdfs"] = func(ts *testscript.TestScript, _ bool, _ []string) {
		dir := store.ParseLocation(testenv.HDFS(testOf(ts)))
		ts.Setenv("DIR", dir.Path)
		ts.Setenv("FS", "hdfs://"+dir.Authority)
		ts.Setenv("HADOOP_CONF_DIR", testenv.HadoopConfDir(testOf(ts)))
		ts.Setenv("HADOOP_USER_NAME", path.Base(dir.Path))
		client, err := hdfs.NewClient(hdfs.ClientOptions{Addresses: []string{dir.Authority}, User: os.Getenv("LADLE_TEST_HDFS_SUPERUSER")})
		ts.Check(err)
		ts.Defer(func() { client.Close() })
		state(ts)[clientKey{}] = client
		home := path.Join("/user", path.Base(dir.Path))
		ts.Check(errors.Join(client.MkdirAll(home, 0o755), client.Chown(home, path.Base(home), "")))
	}
	commands["hdfs-ls"] = func(ts *testscript.TestScript, _ bool, args []string) {
		entries, err := state(ts)[clientKey{}].(*hdfs.Client).ReadDir(args[0])
		ts.Check(err)
		var names []string
		for _, e := range entries {
			names = append(names, e.Name())
		}
		fmt.Fprintln(ts.Stdout(), strings.Join(names, " "))
	}
	commands["apache-sqoop"] = func(ts *testscript.TestScript, _ bool, args []string) {
		fmt.Fprint(ts.Stdout(), testenv.Sqoop(testOf(ts), args...))
	}
	runScripts(t, "cluster", commands)
}
