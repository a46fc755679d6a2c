//go:build yarn

package yarn_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func TestAKilledContainerIsTriedAgainAtTheSameMoment(t *testing.T) {
	s := newOrders(t)
	hive, database := s.hiveDatabase()
	load := func(table string, flags ...string) []string {
		hive.Exec(t, "CREATE EXTERNAL TABLE "+table+" (id int, note string, total decimal(9,2), placed timestamp) PARTITIONED BY (region string) STORED AS ORC")
		return s.importing(slices.Concat(database, []string{"--table", "orders", "--hcatalog-table", table}, flags)...)
	}
	s.start(load("here")...).succeeds()

	open := s.shutGate()
	r := s.start(s.onYARN(load("there", "--where", gated))...)
	r.awaitReaders(tasks)
	r.await("the progress shows the tasks' rows", func() bool { return r.last("progress").Rows > 0 && r.last("progress").Fraction > 0 })
	s.source.Exec(t, "DELETE FROM orders WHERE id % 10 = 0; UPDATE orders SET note = 'later' WHERE id % 10 = 1")
	var containers []int
	for _, n := range nodes(t) {
		found, _ := n.containers(t, r.application())
		containers = append(containers, found...)
	}
	if err := syscall.Kill(-containers[0], syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	r.awaitReaders(tasks + 1)
	open()
	r.succeeds()

	s.expectSame(s.hiveRows(hive, "there"), s.hiveRows(hive, "here"), tableRows)
	if got := r.last("summary").Rows; got != tableRows {
		t.Errorf("the summary counts %d rows, want %d", got, tableRows)
	}
	s.expectTidy()
}

// A suspended NodeManager is lost to the cluster, while its tasks live on as zombies and go on to finish their files.
func TestALostNodeAddsNoRows(t *testing.T) {
	s := newOrders(t)
	hive, database := s.hiveDatabase()
	load := func(table string, flags ...string) []string {
		hive.Exec(t, "CREATE TABLE "+table+" (id int, note string, total decimal(9,2), placed timestamp, region string) STORED AS ORC TBLPROPERTIES ('transactional'='true')")
		return s.importing(slices.Concat(database, []string{"--table", "orders", "--hcatalog-table", table}, flags)...)
	}
	s.start(load("here")...).succeeds()

	// The master and two tasks fill a node, so at least one task is on the other.
	open := s.shutGate()
	r := s.start(s.onYARN(load("there", "--where", gated, "-D", "yarn.app.mapreduce.am.resource.mb=1024",
		// The master waits this long for the lost node to stop its containers.
		"-D", "yarn.rpc.nm-command-timeout=15000", "-D", "yarn.client.nodemanager-connect.max-wait-ms=1"))...)
	r.awaitReaders(tasks)
	kept, lost := nodes(t)[0], nodes(t)[1]
	if _, master := lost.containers(t, r.application()); master {
		kept, lost = lost, kept
	}
	lost.signal(t, syscall.SIGSTOP)
	t.Cleanup(func() {
		lost.signal(t, syscall.SIGCONT)
		eventually(t, "the node is back", func() bool { return activeNodes(t) == 2 })
	})
	r.await("the node is given up", func() bool { return activeNodes(t) == 1 })
	r.await("its tasks are given up", func() bool {
		log := kept.glob("logs/" + r.application() + "/*_000001/syslog")[0]
		return strings.Contains(string(must(os.ReadFile(log))(t)), "unusable node")
	})
	open()
	r.succeeds()

	s.expectSame(s.hiveRows(hive, "there"), s.hiveRows(hive, "here"), tableRows)
	s.expectTidy()
}

func TestSpeculationAddsNoRows(t *testing.T) {
	s := newOrders(t)
	// A time with no zone is in the submitter's, for the tasks too.
	const recent = "placed > '2024-01-02 00:00'"
	load := func(dir, where string, flags ...string) []string {
		return s.importing(append(flags, "--table", "orders", "--target-dir", s.dir+"/"+dir, "--as-parquetfile", "--where", where)...)
	}
	s.start(load("here", recent)...).succeeds()

	open := s.shutGate()
	r := s.start(s.onYARN(load("there", recent+" AND "+gated,
		"-D", "mapreduce.map.speculative=true", "-D", "mapreduce.job.speculative.retry-after-speculate=100",
		"-D", "yarn.app.mapreduce.am.job.task.estimator.class=YarnMaster$Impatient"))...)
	r.awaitReaders(2 * tasks)
	open()
	r.succeeds()

	s.expectSame(s.directoryRows("there"), s.directoryRows("here"), tableRows-29*60)
	if got, want := fmt.Sprint(listHDFS(t, s.dir+"/there")), "[_SUCCESS part-m-00000.parquet part-m-00001.parquet part-m-00002.parquet]"; got != want {
		t.Errorf("the directory holds %s, want %s", got, want)
	}
	s.expectTidy()
}

func TestABadValueEndsTheJobAndIsNamed(t *testing.T) {
	s := newOrders(t)
	s.source.Exec(t, "UPDATE orders SET placed = 'infinity' WHERE id = 4711")
	r := s.start(s.onYARN(s.importing("--table", "orders", "--target-dir", s.dir+"/there", "--as-orcfile"))...)
	r.fails(`column "placed", row id=4711`, "--map-column-java")
	if got := describe(t, r.last("application").ID).FinalStatus; got == "UNDEFINED" {
		t.Error("the application is still running")
	}
	if left := listHDFS(t, s.dir); left != nil {
		t.Errorf("left behind: %v", left)
	}
}

func TestAQueueThatIsNotThereIsNamed(t *testing.T) {
	s := newOrders(t)
	s.start(s.onYARN(s.importing("--table", "orders", "--target-dir", s.dir+"/there", "-D", "mapreduce.job.queuename=nightly"))...).
		fails("did not submit the job", "unknown queue: nightly")
	s.expectTidy()
}
