//go:build servers

package cli

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"ladle/internal/testenv"
)

// A site is a source, and a metastore with one loaded table, each behind a proxy.
type site struct {
	t                 *testing.T
	dir, table        string
	source            *testenv.Database
	database, catalog *testenv.Proxy
}

func newSite(t *testing.T, metastore string) *site {
	s := &site{t: t, dir: t.TempDir(), source: testenv.Postgres(t)}
	s.database, s.catalog = testenv.NewProxy(t, s.source.Addr), testenv.NewProxy(t, strings.TrimPrefix(metastore, "thrift://"))
	s.source.Exec(t, "create table t as select id, md5(id::text) as s from generate_series(1, 50000) id")
	name := testenv.Name(t)
	s.table = name + ".t"
	s.must(s.command("create-hive-database", name, "--location", "file://"+s.dir))
	s.must(s.load("--create-hcatalog-table", "--where", "id <= 10"))
	return s
}

func (s *site) command(words ...string) *exec.Cmd {
	command := exec.Command("ladle", append(words, "--metastore", "thrift://"+s.catalog.Addr)...)
	command.Env = []string{"WORK=" + s.dir, "HOME=" + s.dir + "/home"}
	command.Stdout, command.Stderr = new(bytes.Buffer), new(bytes.Buffer)
	return command
}

func (s *site) load(flags ...string) *exec.Cmd {
	return s.command(append([]string{
		"import", "--connect", "jdbc:postgresql://" + s.database.Addr + "/" + s.source.Name, "--username", s.source.User,
		"--password", s.source.Password, "--table", "t", "--hcatalog-table", s.table,
	}, flags...)...)
}

func (s *site) must(command *exec.Cmd) string {
	s.t.Helper()
	if err := command.Run(); err != nil {
		s.t.Fatalf("%v: %s", err, command.Stderr)
	}
	return command.Stdout.(*bytes.Buffer).String()
}

// expect checks the rows that a reader finds, the count that the metastore vouches for, and that nothing is left staged.
func (s *site) expect(rows int, stated string) {
	s.t.Helper()
	if got := strings.Count(s.must(s.command("cat", s.table, "--json")), "\n"); got != rows {
		s.t.Errorf("the table has %d rows, want %d", got, rows)
	}
	if got := s.must(s.command("describe", s.table, "--json")); !strings.Contains(got, `"numRows":"`+stated+`"`) || !strings.Contains(got, "BASIC_STATS") {
		s.t.Errorf("the table does not vouch for %s rows: %s", stated, got)
	}
	if left := s.workFiles(); left != nil {
		s.t.Errorf("left behind: %v", left)
	}
}

func (s *site) workFiles() []string {
	beside, _ := fs.Glob(os.DirFS(s.dir), ".ladle*")
	inside, _ := fs.Glob(os.DirFS(s.dir), "*/.ladle*")
	return slices.Concat(beside, inside)
}

// interrupt starts a load, and calls fault while it is in the middle of the rows.
func (s *site) interrupt(fault func(*os.Process), flags ...string) *exec.Cmd {
	stalled, command := s.database.StallAfter(1<<20), s.load(flags...)
	if err := command.Start(); err != nil {
		s.t.Fatal(err)
	}
	<-stalled
	fault(command.Process)
	s.database.Resume()
	_ = command.Wait() // the caller looks at the exit status
	return command
}

func TestAFailedRunLeavesTheTableAsItWas(t *testing.T) {
	s := newSite(t, testenv.Metastore(t))
	for _, mode := range []string{"--overwrite", "--drop-and-create-hcatalog-table"} {
		for cause, fault := range map[string]func(*os.Process){
			"terminated": func(p *os.Process) { _ = p.Signal(syscall.SIGTERM) },
			"reading t":  func(*os.Process) { s.database.Cut() },
		} {
			run := s.interrupt(fault, mode)
			if message := run.Stderr.(*bytes.Buffer).String(); run.ProcessState.ExitCode() != 1 || !strings.Contains(message, cause) {
				t.Errorf("%s, %s: %v: %s", mode, cause, run.ProcessState, message)
			}
			s.expect(10, "10")
		}
	}

	s.interrupt(func(p *os.Process) { _ = p.Kill() }, "--overwrite")
	if s.workFiles() == nil {
		t.Fatal("the killed run had staged nothing")
	}
	s.must(s.load("--where", "id <= 5"))
	s.expect(15, "15")
}

func TestATableThatChangesDuringTheRunIsNotLoaded(t *testing.T) {
	s := newSite(t, testenv.Metastore(t))
	spark := testenv.Spark(t)
	run := s.interrupt(func(*os.Process) { spark.Exec(t, "alter table "+s.table+" add columns (late int)") })
	if message := run.Stderr.(*bytes.Buffer).String(); !strings.Contains(message, "altered while the rows were being read") {
		t.Errorf("%v: %s", run.ProcessState, message)
	}
	if got := spark.Query(t, "select count(*) from "+s.table); got[0][0] != "10" || s.workFiles() != nil {
		t.Errorf("the table has %s rows, and %v is left", got[0][0], s.workFiles())
	}
}

func TestALostMetastoreCallIsSettledByReadingBack(t *testing.T) {
	testenv.EachMetastore(t, func(t *testing.T, uri string) {
		s := newSite(t, uri)
		// Only the write that is the point of no return holds the new count.
		for _, c := range []struct {
			arm        func(string)
			request    string
			flags      string
			rows       int
			stated     string
			shouldFail bool
		}{
			{s.catalog.DropReplyTo, "12345", "--where=id<=12335", 12345, "12345", false},
			{s.catalog.CutBefore, "23456", "--where=id<=23456 --overwrite", 23456, "23456", false},
			{s.catalog.DropReplyTo, "create_table", "--where=id<=7 --drop-and-create-hcatalog-table", 7, "7", false},
			{s.catalog.DropReplyTo, "drop_table", "--where=id<=8 --drop-and-create-hcatalog-table", 7, "7", true},
			{s.catalog.DropReplyTo, "alter_table", "--where=id<=9", 7, "7", true},
		} {
			c.arm(c.request)
			run := s.load(strings.Fields(c.flags)...)
			if err := run.Run(); (err != nil) != c.shouldFail {
				t.Errorf("%s: %v: %s", c.flags, err, run.Stderr)
			}
			s.expect(c.rows, c.stated)
		}
	})
}
