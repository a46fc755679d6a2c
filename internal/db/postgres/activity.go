package postgres

import (
	"context"
	"fmt"

	"ladle/internal/db"
)

// openQuery uses only what every account may see of every other. A transaction has drawn a
// number only once it holds a writer's lock, but now() is the moment at which it began.
// Programs that only read are let off until they write, or parallel imports would wait for each other.
const openQuery = `SELECT DISTINCT l.pid || ':' || virtualtransaction, 'process ' || l.pid || ' of ' || usename
FROM pg_locks l JOIN pg_stat_activity a ON a.pid = l.pid
WHERE datname = current_database() AND l.pid <> pg_backend_pid() AND usesysid IS NOT NULL
	AND (backend_xid IS NOT NULL OR locktype = 'relation' AND mode = 'RowExclusiveLock'
		OR %t AND locktype = 'virtualxid' AND application_name NOT IN ('ladle', 'pg_dump'))`

const preparedQuery = `SELECT transaction, 'the prepared transaction ' || gid FROM pg_prepared_xacts WHERE database = current_database()`

const replicaQuery = `SELECT CASE WHEN pg_is_in_recovery() THEN 'the server is a standby'
	WHEN EXISTS (SELECT 1 FROM pg_subscription_rel) THEN 'the database subscribes to another' END`

// Probes implements db.Watcher.
func (s *session) Probes(ctx context.Context, times bool) ([]db.Probe, string, error) {
	var probes []db.Probe
	for _, sql := range []string{fmt.Sprintf(openQuery, times), preparedQuery} {
		probes = append(probes, func(ctx context.Context) (db.Transactions, error) { return db.ListTransactions(ctx, s, sql) })
	}
	replica, err := db.List(ctx, s, replicaQuery)
	for i := 0; err == nil && i < len(probes); i++ {
		_, err = probes[i](ctx)
	}
	if code(err) != "" {
		return nil, "the server does not show its transactions (" + err.Error() + ")", nil
	} else if err != nil {
		return nil, "", err
	}
	return probes, replica[0], nil
}
