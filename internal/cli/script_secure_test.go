//go:build secure

package cli

import (
	"crypto/md5"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"ladle/internal/testenv"
)

// TestSecureScripts gives scripts:
//
//	secure SQL  point the environment at the kerberized cluster, whose files are in $CLUSTER and $KEYTABS, and
//	            at a database that has run SQL, whose URL is $URL; set $NAME to a fresh name
//	kinit USER  log in
func TestSecureScripts(t *testing.T) {
	type securedKey struct{}
	shared := func(ts *testscript.TestScript) map[any]any { return ts.Value(stateKey{}).(map[any]any) }
	runScripts(t, "secure", scriptCommands{
		"secure": func(ts *testscript.TestScript, _ bool, args []string) {
			t := shared(ts)[testKey{}].(testing.TB)
			s, d := testenv.Secure(t), testenv.Postgres(t)
			shared(ts)[securedKey{}] = s
			d.Exec(t, args[0])
			for name, value := range s.Env {
				ts.Setenv(name, value)
			}
			ts.Setenv("CLUSTER", s.File(""))
			ts.Setenv("KEYTABS", strings.TrimSuffix(s.Keytab(""), "/.keytab"))
			ts.Setenv("URL", d.URL+"?user="+d.User)
			ts.Setenv("PASSWORD", d.Password)
			ts.Setenv("NAME", testenv.Name(t))
		},
		"kinit": func(ts *testscript.TestScript, _ bool, args []string) {
			shared(ts)[securedKey{}].(*testenv.Secured).Kinit(args...)
		},
	})
}

// A proxy to the source holds the load halfway while the cluster is disturbed.
func TestSecureLoadOutlivesFaults(t *testing.T) {
	for _, order := range []string{"fail over", "stop a DataNode"} {
		t.Run(order, func(t *testing.T) {
			s, d, name := testenv.Secure(t).Kinit("etl"), testenv.Postgres(t), testenv.Name(t)
			defer s.Order("start the DataNodes")
			const rows = 60_000
			d.Exec(t, fmt.Sprintf("CREATE TABLE a AS SELECT n, repeat(md5(n::text), 4) AS s FROM generate_series(1, %d) n", rows))
			proxy := testenv.NewProxy(t, d.Addr)
			ladle := func(words ...string) *exec.Cmd {
				command := exec.Command("ladle", words...)
				command.Env = []string{"WORK=" + t.TempDir(), passwordVariable + "=" + d.Password}
				for name, value := range s.Env {
					command.Env = append(command.Env, name+"="+value)
				}
				return command
			}
			stalled, ended := proxy.StallAfter(6<<20), make(chan struct{})
			var log []byte
			var err error
			go func() {
				defer close(ended)
				log, err = ladle("import", "--connect", strings.Replace(d.URL, d.Addr, proxy.Addr, 1), "--username", d.User, "--table", "a", "-m", "1",
					"--hive-import", "--hive-table", name, "-D", "dfs.blocksize=1m", "-D", "dfs.replication=3").CombinedOutput()
			}()
			select {
			case <-stalled:
				s.Order(order)
				proxy.Resume()
				<-ended
			case <-ended:
				t.Error("the load ended before the fault")
			}
			if err != nil {
				t.Fatalf("%v\n%s", err, log)
			}
			t.Logf("%s", log)
			got, err := ladle("cat", name).Output()
			lines := strings.Split(strings.TrimSpace(string(got)), "\n")
			if err != nil || len(lines) < rows {
				t.Fatalf("%d lines came back: %v", len(lines), err)
			}
			for i, line := range lines[len(lines)-rows:] {
				if digest := fmt.Sprintf("%x", md5.Sum(fmt.Append(nil, i+1))); !strings.Contains(line, strings.Repeat(digest, 4)) {
					t.Fatalf("row %d is %s", i+1, line)
				}
			}
		})
	}
}
