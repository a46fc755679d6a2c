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

// The server cannot share a snapshot, so readers start theirs while nothing can
// commit: under read locks, or at a moment when the server is provably quiet.
const (
	mostLocks     = 16
	lockAttempts  = 6
	quietAttempts = 10
	// longestWait is how long writers queue behind an attempt to lock.
	longestWait = time.Second
	// patience is how long writers to one table are held up while the lock of another is awaited.
	patience = 100 * time.Millisecond
)

// lockList names the tables to lock, or says why locks cannot help.
func (s *session) lockList(needs db.Dependencies) (tables []string, err error) {
	for _, d := range needs.Definitions {
		if d.Opaque {
			return nil, errors.New("a view or a stored function hides which they are")
		} else if d.Table != nil && !d.Table.View && !slices.Contains(tables, s.syntax.Table(d.Table)) {
			tables = append(tables, s.syntax.Table(d.Table))
		}
	}
	if len(tables) > mostLocks {
		return nil, errors.New("there are too many")
	}
	return tables, nil
}

const (
	// Without autocommit InnoDB takes locks of its own, and on MariaDB only those wait for open transactions.
	// If this process stalls with a lock, wait_timeout has the server drop it.
	beforeLock = "SET lock_wait_timeout = 1, innodb_lock_wait_timeout = 1, innodb_table_locks = 1, autocommit = 0, wait_timeout = 2"
	unlock     = "UNLOCK TABLES; ROLLBACK; SET wait_timeout = 600"
)

// underLocks runs f while nobody can write to tables. Each has a locker of its own: one
// connection that held a lock and waited for another would deadlock with transactions that
// write to both, and the server would roll those back.
func (s *session) underLocks(ctx context.Context, lockers []db.Session, tables []string, f func() error) error {
	for attempt := 1; ; attempt++ {
		held, err := s.lockInOrder(ctx, lockers, tables)
		if err == nil {
			err = f()
		}
		// Unlocking also shows that the locks lasted.
		if lost := execEach(ctx, lockers, unlock); lost != nil {
			return lost
		} else if held == 0 || held == len(tables) || attempt == lockAttempts {
			return err
		}
		// Writers take this table before the others, so do the same.
		tables = slices.Concat(tables[held:held+1], tables[:held], tables[held+1:])
	}
}

func (s *session) lockInOrder(ctx context.Context, lockers []db.Session, tables []string) (held int, err error) {
	deadline := time.Now().Add(longestWait)
	for i, table := range tables {
		wait := time.Until(deadline)
		if wait <= 0 {
			return i, errors.New("locking them all took more than a second")
		} else if i > 0 {
			wait = patience
		}
		timer, stop := context.WithTimeout(context.Background(), wait)
		unwatch := db.Watch(timer, func() {
			_ = db.Exec(ctx, s, "KILL QUERY "+lockers[i].(*session).thread.Load().id) // or else it times out by itself
		})
		err := db.Exec(ctx, lockers[i], script(beforeLock, "LOCK TABLES "+table+" READ"))
		unwatch()
		if stop(); errorNumber(err) == errLockTimeout || errorNumber(err) == errInterrupted {
			return i, fmt.Errorf("a transaction that writes to %s is still open", table)
		} else if err != nil {
			return i, err
		}
	}
	return len(tables), nil
}

// execEach runs sql on all sessions at once, and returns the first failure.
func execEach(ctx context.Context, sessions []db.Session, sql string) error {
	return cmp.Or(db.AtOnce(len(sessions), func(i int) error { return db.Exec(ctx, sessions[i], sql) })...)
}

// startWhenQuiet reports whether it found a moment at which nothing committed.
func (s *session) startWhenQuiet(ctx context.Context, readers []db.Session) (quiet bool, err error) {
	// From MySQL 8 on, an idle event scheduler counts as running.
	idle, err := db.List(ctx, s, "SELECT 1 /*!80003 + (@@event_scheduler = 'ON') */")
	for attempt := 0; err == nil && !quiet && attempt < quietAttempts; attempt++ {
		time.Sleep(time.Duration(attempt) * time.Millisecond)
		quiet, err = s.startIfQuiet(ctx, readers, idle[0])
	}
	if errorNumber(err) != 0 { // the server keeps its counters to itself
		return false, nil
	}
	return quiet, err
}

// A commit is counted only some time after it shows, but its thread runs until then. So
// it is proof enough that no other thread runs afterwards, and that the count has then not moved.
func (s *session) startIfQuiet(ctx context.Context, readers []db.Session, idleThreads string) (bool, error) {
	before, err := s.commitsByOthers(ctx, readers)
	if err == nil {
		err = execEach(ctx, readers, start)
	}
	if err != nil {
		return false, err
	}
	if running, err := status(ctx, s, "GLOBAL", "'Threads_running'"); err != nil || strconv.FormatInt(running, 10) != idleThreads {
		return false, err
	}
	after, err := s.commitsByOthers(ctx, readers)
	return err == nil && after == before, err
}

// commitsByOthers leaves out the readers, since starting a snapshot counts as a commit.
func (s *session) commitsByOthers(ctx context.Context, readers []db.Session) (int64, error) {
	const counters = "'Handler_commit', 'Com_xa_commit'"
	total, err := status(ctx, s, "GLOBAL", counters)
	if err != nil {
		return 0, err
	}
	own := make([]int64, len(readers))
	errs := db.AtOnce(len(readers), func(i int) (err error) {
		own[i], err = status(ctx, readers[i], "SESSION", counters)
		return err
	})
	for _, n := range own {
		total -= n
	}
	return total, cmp.Or(errs...)
}

// status adds up some of the server's counters.
func status(ctx context.Context, s db.Session, scope, names string) (sum int64, err error) {
	rows, err := db.Query(ctx, s, "SHOW "+scope+" STATUS WHERE Variable_name IN ("+names+")")
	if err == nil && len(rows) == 0 {
		err = serverError{errUnknownVariable, "the server has no " + names}
	}
	for _, row := range rows {
		n, _ := strconv.ParseInt(row[1], 10, 64)
		sum += n
	}
	return sum, err
}
