package mysql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"ladle/internal/db"
)

const (
	start = "START TRANSACTION WITH CONSISTENT SNAPSHOT"
	// The server cannot share a snapshot, so readers start theirs while nothing can
	// commit. This many tries at finding such a moment cost about a tenth of a second.
	quietAttempts = 10
)

func (s *session) Begin(ctx context.Context, relations []*db.Relation, o db.SnapshotOptions) (others []db.Session, why string, err error) {
	if o.Readers > 1 {
		if others, why, err = s.beginTogether(ctx, relations, o); err != nil {
			return nil, "", err
		}
	}
	if len(others) == 0 {
		err = db.Exec(ctx, s, start)
	}
	// Having touched a table, a transaction makes TRUNCATE and ALTER TABLE wait. A further
	// reader that found one of those waiting would queue behind it for ever.
	touches := make([]string, len(relations))
	for i, r := range relations {
		touches[i] = s.syntax.Select(r, db.Chunk{Where: "FALSE"}) + " LIMIT 0"
	}
	if err == nil {
		err = db.Exec(ctx, s, touches...)
	}
	if err != nil {
		return nil, "", errors.Join(err, db.CloseAll(others))
	}
	others, failure := db.Prepare(ctx, others, slices.Concat([]string{"SET lock_wait_timeout = 1"}, touches, []string{"SET lock_wait_timeout = DEFAULT"})...)
	return others, cmp.Or(failure, why), ctx.Err()
}

// beginTogether starts one snapshot on this session and others. If it returns no others, it has started none.
func (s *session) beginTogether(ctx context.Context, relations []*db.Relation, o db.SnapshotOptions) (others []db.Session, why string, err error) {
	needs, err := db.Depend(ctx, s, relations...)
	if why = obstacle(needs, relations, o.Relaxed); why != "" || err != nil {
		return nil, why, err
	}
	if o.Relaxed {
		others, why = db.Recruit(ctx, o.Readers-1, s.sibling)
		others, err = s.startAll(ctx, others)
		return others, why, err
	}
	others, why = db.Recruit(ctx, o.Readers, s.sibling) // one of them only holds the locks
	if len(others) < 2 {
		return nil, why, db.CloseAll(others)
	}
	locker, others := others[0], others[1:]
	lockErr := s.lock(ctx, locker, needs)
	if lockErr == nil {
		if others, err = s.startAll(ctx, others); err == nil {
			lockErr = db.Exec(ctx, locker, "UNLOCK TABLES") // which shows that the locks lasted
		}
	}
	if err = errors.Join(err, locker.Close()); err == nil && lockErr == nil {
		return others, why, nil
	}
	for attempt := 1; err == nil && attempt <= quietAttempts; attempt++ {
		var quiet bool
		if others, quiet, err = s.startIfQuiet(ctx, others); quiet {
			return others, why, nil
		}
		time.Sleep(time.Duration(attempt) * time.Millisecond)
	}
	why = fmt.Sprintf("readers cannot start at one moment, since the server is busy and the tables could not be locked (%v); --relaxed-isolation does without", lockErr)
	return nil, why, errors.Join(err, db.CloseAll(others))
}

// obstacle says why more readers would be wrong or idle, or is empty.
func obstacle(needs db.Dependencies, relations []*db.Relation, relaxed bool) string {
	for _, d := range needs.Definitions {
		if d.Unstable && !relaxed {
			return fmt.Sprintf("the storage engine of %s has no snapshots; --relaxed-isolation does without", d.Table.Name)
		}
	}
	if len(relations) == 1 && len(relations[0].Split) == 0 {
		return db.NoKey
	} else if len(relations) == 1 {
		return needs.Uncut()
	}
	return ""
}

// lock waits for transactions that have written to the tables, and holds up new writes.
func (s *session) lock(ctx context.Context, locker db.Session, needs db.Dependencies) error {
	var tables []string
	for _, d := range needs.Definitions {
		if d.Table != nil {
			tables = append(tables, s.syntax.Table(d.Table)+" READ")
		} else if d.Opaque {
			return errors.New("a stored function may read any of them")
		}
	}
	if len(tables) == 0 {
		return nil
	}
	slices.Sort(tables)
	// Without autocommit InnoDB takes locks of its own, and on MariaDB only those wait for open transactions.
	return db.Exec(ctx, locker, "SET lock_wait_timeout = 1, innodb_lock_wait_timeout = 1, innodb_table_locks = 1, autocommit = 0",
		"LOCK TABLES "+db.Join(slices.Compact(tables), func(table string) string { return table }))
}

// startAll starts a new snapshot on this session and on those of the others that survive it.
func (s *session) startAll(ctx context.Context, others []db.Session) ([]db.Session, error) {
	others, failure := db.Prepare(ctx, others, start)
	err := db.Exec(ctx, s, start)
	if err == nil && failure != "" {
		err = errors.New(failure)
	}
	if err != nil {
		return nil, errors.Join(err, db.CloseAll(others))
	}
	return others, nil
}

// startIfQuiet starts snapshots, and reports whether nothing can have committed between
// them. A commit is counted only some time after it shows, but its thread runs until then.
// So it is enough that no other thread runs afterwards, and that the count has then not moved.
func (s *session) startIfQuiet(ctx context.Context, others []db.Session) (_ []db.Session, quiet bool, err error) {
	const commits = "SHOW GLOBAL STATUS WHERE Variable_name IN ('Handler_commit', 'Com_xa_commit')"
	others, _ = db.Prepare(ctx, others, "ROLLBACK")
	// From MySQL 8 on, an idle event scheduler counts as running.
	idle, err := db.List(ctx, s, "SELECT 1 /*!80003 + (@@event_scheduler = 'ON') */")
	if err == nil {
		err = db.Exec(ctx, s, "ROLLBACK")
	}
	status := func(sql string) (sum uint64) {
		var rows [][]string
		if err == nil {
			rows, err = db.Query(ctx, s, sql)
		}
		for _, row := range rows {
			n, _ := strconv.ParseUint(row[1], 10, 64)
			sum += n
		}
		return sum
	}
	before := status(commits)
	if err == nil {
		others, err = s.startAll(ctx, others)
	}
	running, after := status("SHOW GLOBAL STATUS LIKE 'Threads_running'"), status(commits)
	return others, err == nil && strconv.FormatUint(running, 10) == idle[0] && after == before, err
}
