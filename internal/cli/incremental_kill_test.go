//go:build servers

package cli

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"ladle/internal/testenv"
)

// write inserts rows, and updates its own, in transactions that stay open while others commit.
func (n nightly) write(ctx context.Context, writer int, r *rand.Rand) error {
	for ctx.Err() == nil {
		tx, err := n.SQL.Begin()
		if err != nil {
			return err
		}
		for step := r.IntN(3); step >= 0 && err == nil; step-- {
			_, err = tx.Exec(fmt.Sprintf("insert into events (v) values (%d)", r.IntN(1000)))
			if err == nil {
				_, err = tx.Exec(fmt.Sprintf(n.dialect(
					"insert into states (id, v) values (%d, %d) on conflict (id) do update set v = excluded.v, c = now()",
					"insert into states (id, v) values (%d, %d) on duplicate key update v = values(v), c = now()"), 100*writer+r.IntN(40), r.IntN(1000)))
			}
			time.Sleep(time.Duration(r.IntN(20+200*writer)) * time.Millisecond)
		}
		if err != nil || r.IntN(10) == 0 {
			_ = tx.Rollback()
		} else {
			err = tx.Commit()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// The seed fixes what is written and when runs are killed. How those interleave is up to the machine, and must not matter.
func TestKilledRunsAmongWritersLoadEachRowOnce(t *testing.T) {
	const seed, writers, rounds = 6, 3, 8
	eachNightly(t, func(n nightly) {
		stamp := n.dialect("timestamptz(0) default now()", "timestamp default now()")
		n.sql("create table events (id %s primary key, v int, c %s); create table states (id int primary key, v int, c %[2]s)",
			n.dialect("serial", "int auto_increment"), stamp)
		jobs := [][2]string{{"by_id", "events"}, {"by_time", "events"}, {"merged", "states"}}
		n.create("by_id", "events", "--incremental append --check-column id")
		n.create("by_time", "events", "--incremental append --check-column c --hcatalog-partition-keys p --hcatalog-partition-values x")
		n.create("merged", "states", "--incremental lastmodified --check-column c --merge-key id")

		ctx, stop := context.WithCancel(n.t.Context())
		var group sync.WaitGroup
		defer group.Wait()
		defer stop()
		for writer := range writers {
			group.Go(func() {
				if err := n.write(ctx, writer, rand.New(rand.NewPCG(seed, uint64(writer)))); err != nil {
					n.t.Error(err)
				}
			})
		}
		r := rand.New(rand.NewPCG(seed, writers))
		for _, job := range jobs {
			var took time.Duration
			for round := range rounds {
				run, start := n.command("job", "--exec", job[0], "--", "--wait", []string{"0", "300ms"}[r.IntN(2)]), time.Now()
				var output strings.Builder
				if run.Stderr = &output; run.Start() != nil {
					n.t.Fatal("ladle does not start")
				}
				// The commit comes late in a run, so that is where most kills aim.
				if moment := 0.4 + 0.7*r.Float64(); round%3 > 0 {
					defer time.AfterFunc(time.Duration(moment*float64(took)), func() { _ = run.Process.Kill() }).Stop()
				}
				if err := run.Wait(); err == nil {
					took = time.Since(start)
				} else if run.ProcessState.Exited() {
					n.t.Fatalf("job %s: %v: %s", job[0], err, &output)
				}
			}
		}
		stop()
		group.Wait()
		for _, job := range jobs {
			n.ladle("job", "--exec", job[0], "--", "--wait", "0")
			n.exec(job[0], 0)
			n.expectCopy(job[0], "select id, v from "+job[1])
			n.t.Log(n.ladle("job", "--history", job[0]))
		}
	})
}

// Each round kills a run a little further into its talk with the metastore, until one gets to the end.
func TestTheMarkCommitsWithTheTable(t *testing.T) {
	testenv.EachMetastore(t, func(t *testing.T, uri string) {
		t.Parallel()
		n, database := newNightly(t, testenv.Postgres(t)), testenv.Name(t)
		proxy := testenv.NewProxy(t, strings.TrimPrefix(uri, "thrift://"))
		n.sql("create table t (id int, v int)")
		n.ladle("create-hive-database", database, "--location", "file://"+n.dir+"/db", "--metastore", uri)
		stanza := "stored as orc"
		if strings.HasSuffix(t.Name(), "hive3") {
			stanza += " tblproperties ('transactional'='true')"
		}
		n.ladle("job", "--create", "j", "--", "import", "--connect", n.URL, "--username", n.User, "--table", "t", "-m", "1", "--metastore", uri,
			"--hcatalog-table", database+".t", "--create-hcatalog-table", "--hcatalog-storage-stanza", stanza, "--incremental", "append", "--check-column", "id")
		n.exec("j", 0)
		const stride = 900 // bytes, which is less than a reply that holds the table
		rounds := 0
		for finished := false; !finished; rounds++ {
			n.sql("insert into t values (%d, 0)", rounds)
			run, stalled := n.command("job", "--exec", "j", "--", "--metastore", "thrift://"+proxy.Addr), proxy.StallAfter(stride*(rounds+2))
			if err := run.Start(); err != nil {
				t.Fatal(err)
			}
			ended := make(chan error, 1)
			go func() { ended <- run.Wait() }()
			select {
			case <-stalled:
				_ = run.Process.Kill()
				<-ended
			case err := <-ended:
				if finished = true; err != nil {
					t.Fatal(err)
				}
			}
			proxy.Cut()
			proxy.Resume()
			n.ladle("job", "--exec", "j")
		}
		if got := strings.Count(n.ladle("cat", database+".t", "--metastore", uri, "--json"), `"id"`); got != rounds || rounds < 3 {
			t.Errorf("the table has %d rows after %d rounds", got, rounds)
		}
	})
}
