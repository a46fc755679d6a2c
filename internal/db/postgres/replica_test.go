//go:build servers && cluster

package postgres_test

import (
	"errors"
	"fmt"
	"testing"

	"ladle/internal/db"
	"ladle/internal/db/dbtest"
	"ladle/internal/testenv"
)

// pair has the standby's replay wait so many milliseconds for readers, or for ever if -1.
func pair(t *testing.T, delay int) (primary, standby dbtest.DB) {
	primary, standby = dbtest.Replicated(t, "postgres")
	standby.Exec(t, fmt.Sprint("ALTER SYSTEM SET max_standby_streaming_delay = ", delay))
	standby.Exec(t, "SELECT pg_reload_conf()")
	standby.Await(t, delay, "SELECT setting::int FROM pg_settings WHERE name = 'max_standby_streaming_delay'")
	return primary, standby
}

func TestStandby(t *testing.T) {
	primary, standby := pair(t, 0)
	primary.Exec(t, "CREATE TABLE t WITH (autovacuum_enabled = off) AS SELECT generate_series(1, 5000) AS id")
	standby.Await(t, 1, "SELECT count(*) FROM pg_class WHERE relname = 't'")
	table, elsewhere := db.Selection{Table: "t"}, db.SnapshotOptions{Readers: 4, Elsewhere: true}

	// A task finds the holder's server, although the URL names the primary first.
	both := primary.Via(primary.Addr + "," + standby.Addr)
	holder := both.With("targetServerType=secondary").BeginWith(t, elsewhere, table)
	token, chunks := holder.Share(t)
	proxy := testenv.NewProxy(t, standby.Addr)
	local := standby.Via(proxy.Addr).Begin(t, 2, table)
	primary.Exec(t, "INSERT INTO t VALUES (0)")
	standby.Await(t, 5001, "SELECT count(*) FROM t")
	dbtest.Equal(t, "joined", len(dbtest.Must(both.Join(t, holder, token).Some(t.Context(), 0, chunks...))(t).Rows), 5000)
	dbtest.Equal(t, "confirm", holder.Confirm(t.Context()), nil)

	// Readers take turns. The second can be replaced, but the first is the proof of the snapshot.
	dbtest.Must(local.Some(t.Context(), 0, db.Chunk{}))(t)
	for _, replaced := range []bool{true, false} {
		proxy.CutAfter(100)
		_, err := local.Some(t.Context(), 0, db.Chunk{})
		dbtest.Equal(t, "replaced", []any{err != nil, errors.Is(err, db.ErrReaderLost)}, []any{true, replaced})
	}

	primary.Exec(t, "DELETE FROM t")
	primary.Exec(t, "VACUUM t")
	standby.Await(t, 0, "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'ladle' AND backend_xmin IS NOT NULL")
	dbtest.Fails(t, holder.Confirm(t.Context()), "hot_standby_feedback")
}

func TestStandbyUnderWrites(t *testing.T) {
	primary, standby := pair(t, -1)
	dbtest.CheckReplica(t, primary, standby)
}
