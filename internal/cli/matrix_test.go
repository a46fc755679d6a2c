//go:build servers && cluster

package cli

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"ladle/internal/testenv"
)

// A job is a kind of run. Each of its runs brings rows (id, n, p) that have the run's own number n.
type job struct {
	name   string
	create []string // flags of the first run
	flags  []string
	// replaces reports whether run n takes an old row away.
	replaces func(old row, n int) bool
	export   bool
}

type row struct{ id, n, p int }

// rowsOf gives run n half of the ids, and one of the partitions, of the run before.
func rowsOf(n int) (rows []row) {
	for id := 2 * n; id < 2*n+4; id++ {
		rows = append(rows, row{id, n, id / 2})
	}
	return rows
}

var (
	never       = func(row, int) bool { return false }
	always      = func(row, int) bool { return true }
	overlapping = func(old row, n int) bool { return old.id >= 2*n }
	byP         = []string{"--partition-by", "p"}
	fullACID    = []string{"--hcatalog-storage-stanza", "stored as orc tblproperties ('transactional'='true')"}
)

var kindsOfRun = []job{
	{name: "append", replaces: never},
	{name: "overwrite", flags: []string{"--overwrite"}, replaces: always},
	{name: "partitions", create: byP, flags: []string{"--overwrite"}, replaces: overlapping},
	{name: "recreate", create: byP, flags: append([]string{"--drop-and-create-hcatalog-table"}, byP...), replaces: always},
	{name: "acid", create: append(fullACID, byP...), replaces: never},
	{name: "merge", flags: []string{"--merge-key", "id"}, replaces: overlapping},
	{name: "export", flags: []string{"--update-key", "id", "--update-mode", "allowinsert"}, replaces: overlapping, export: true},
}

// A trial runs one job again and again on one target, and knows what that must hold.
type trial struct {
	*testing.T
	job
	source                *testenv.Database
	dir, metastore, table string
	n                     int
	held                  []row
}

func newTrial(t *testing.T, j job) *trial {
	tr := &trial{T: t, job: j, source: testenv.Postgres(t), dir: t.TempDir(), metastore: testenv.Metastore3(t)}
	name := testenv.Name(t)
	tr.table = name + ".t"
	tr.source.Exec(t, "create table t (id int primary key, n int, p int)")
	tr.must(tr.command("ladle", "create-hive-database", name, "--location", "file://"+tr.dir+"/db"))
	if !j.export {
		tr.must(tr.load("ladle", append(j.create, "--create-hcatalog-table")...))
		tr.held = rowsOf(0)
	}
	return tr
}

func (tr *trial) command(program string, words ...string) *exec.Cmd {
	command := exec.Command(program, append(words, "--metastore", tr.metastore)...)
	command.Env = []string{"WORK=" + tr.dir, "HOME=" + tr.dir + "/home", "LADLE_PASSWORD=" + tr.source.Password}
	command.Stdout, command.Stderr = new(bytes.Buffer), new(bytes.Buffer)
	return command
}

func (tr *trial) must(command *exec.Cmd) string {
	tr.Helper()
	if err := command.Run(); err != nil {
		tr.Fatalf("%v: %v: %s", command.Args[1], err, command.Stderr)
	}
	return command.Stdout.(*bytes.Buffer).String()
}

func (tr *trial) connected(program, tool string, flags ...string) *exec.Cmd {
	return tr.command(program, append([]string{tool, "--connect", tr.source.URL, "--username", tr.source.User}, flags...)...)
}

func (tr *trial) load(program string, flags ...string) *exec.Cmd {
	query := fmt.Sprintf("select id, %d as n, id / 2 as p from generate_series(%d, %d) id", tr.n, 2*tr.n, 2*tr.n+3)
	return tr.connected(program, "import", append([]string{"--query", query, "-m", "1", "--hcatalog-table", tr.table}, flags...)...)
}

// next returns the job's next run.
func (tr *trial) next(program string) *exec.Cmd {
	if tr.n++; !tr.export {
		return tr.load(program, tr.flags...)
	}
	var text string
	for _, r := range rowsOf(tr.n) {
		text += fmt.Sprintf("%d,%d,%d\n", r.id, r.n, r.p)
	}
	if err := os.WriteFile(tr.dir+"/rows", []byte(text), 0o600); err != nil {
		tr.Fatal(err)
	}
	return tr.connected(program, "export", append([]string{"--table", "t", "--export-dir", "file://" + tr.dir + "/rows"}, tr.flags...)...)
}

// judge recovers from a run that has ended, and checks that the target holds just the old rows or just the new.
func (tr *trial) judge(run *exec.Cmd, what string) (committed bool) {
	tr.Helper()
	var text string
	if tr.export {
		text = tr.must(tr.connected("ladle", "eval", "-e", "select * from t"))
	} else {
		tr.must(tr.command("ladle", "recover", tr.table))
		text = tr.must(tr.command("ladle", "cat", tr.table))
	}
	var got []row
	for line := range strings.Lines(strings.ReplaceAll(text, "|", " ")) {
		var r row
		if _, err := fmt.Sscan(line, &r.id, &r.n, &r.p); err == nil {
			got = append(got, r)
		}
	}
	after := append(slices.DeleteFunc(slices.Clone(tr.held), func(old row) bool { return tr.replaces(old, tr.n) }), rowsOf(tr.n)...)
	log := run.Stderr.(*bytes.Buffer).String()
	unsure := !run.ProcessState.Exited() || strings.Contains(log, "will complete or undo it") || strings.Contains(log, "either every row or none")
	switch committed = sameRows(got, after); {
	case !committed && !sameRows(got, tr.held):
		tr.Fatalf("%s leaves %v, after %v\n%s", what, got, tr.held, log)
	case !unsure && committed != run.ProcessState.Success():
		tr.Fatalf("%s ends with %v, and leaves %v\n%s", what, run.ProcessState, got, log)
	}
	if tr.held = got; !tr.export {
		tr.checkTraces(what)
	}
	return committed
}

func sameRows(a, b []row) bool {
	count := func(rows []row) map[row]int {
		counts := map[row]int{}
		for _, r := range rows {
			counts[r]++
		}
		return counts
	}
	return maps.Equal(count(a), count(b))
}

// checkTraces looks for staging that is left, and for a false row count.
func (tr *trial) checkTraces(what string) {
	for _, pattern := range []string{"db/.ladle*", "db/*/.ladle-work*"} {
		if left, _ := fs.Glob(os.DirFS(tr.dir), pattern); left != nil {
			tr.Fatalf("%s leaves %v", what, left)
		}
	}
	described := tr.must(tr.command("ladle", "describe", tr.table, "--json"))
	if strings.Contains(described, "BASIC_STATS") && !strings.Contains(described, `"numRows":"`+strconv.Itoa(len(tr.held))+`"`) {
		tr.Fatalf("%s leaves %d rows in %s", what, len(tr.held), described)
	}
}

func TestEveryFaultAtEveryStepOfACommit(t *testing.T) {
	for _, j := range kindsOfRun {
		t.Run(j.name, func(t *testing.T) {
			t.Parallel()
			tr, from := newTrial(t, j), "Committing to"
			if j.export {
				from = ""
			}
			for fault := range faults {
				outcomes := map[bool]int{}
				for step, struck := 0, true; struck; step++ {
					run := tr.next("ladle-sabotaged")
					run.Env = append(run.Env, "FAULT="+fault, "STEP="+strconv.Itoa(step), "FROM="+from)
					_ = run.Run() // judge looks at the exit status
					struck = strings.Contains(run.Stderr.(*bytes.Buffer).String(), struckLine)
					outcomes[tr.judge(run, fmt.Sprintf("%s at step %d", fault, step))]++
				}
				if t.Logf("%s: %d runs were undone and %d committed", fault, outcomes[false], outcomes[true]); fault == "kill" && len(outcomes) < 2 {
					t.Error("the kills all fell on one side of the point of no return")
				}
			}
		})
	}
}
