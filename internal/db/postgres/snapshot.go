package postgres

import (
	"context"
	"fmt"
	"strings"

	"ladle/internal/db"
)

// begin starts a transaction that spells values in full, and lifts limits that were meant for short queries.
func (s *session) begin() string {
	sql := "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = hex; "
	for name, since := range map[string]int{"statement_timeout": 0, "idle_in_transaction_session_timeout": 10, "jit": 11, "transaction_timeout": 17} {
		if s.version >= since && !strings.Contains(s.options, name) {
			sql += "SET LOCAL " + name + " = 0; "
		}
	}
	return sql
}

// rewrittenQuery finds locked tables whose files are newer than the snapshot, and would read as empty.
const rewrittenQuery = `SELECT relation::regclass FROM pg_locks LEFT JOIN pg_class c ON c.oid = relation
WHERE pid = pg_backend_pid() AND locktype = 'relation' AND (c.oid IS NULL OR relfilenode NOT IN (0, pg_relation_filenode(c.oid)))`

// Begin has every reader lock the tables at once, as any query would. TRUNCATE and
// ALTER TABLE, which snapshots do not hide, then wait until the import is over.
func (s *session) Begin(ctx context.Context, relations []*db.Relation, o db.SnapshotOptions) (others []db.Session, why string, err error) {
	others, why = db.Recruit(ctx, o.Readers-1, s.sibling)
	locks, planned := lockStatements(relations)
	join := s.begin()
	if err = s.lead(ctx, locks, planned); err == nil && len(others) > 0 && !o.Relaxed {
		var id []string
		id, err = db.List(ctx, s, "SELECT pg_export_snapshot()")
		join += "SET TRANSACTION SNAPSHOT " + syntax.Text(strings.Join(id, "")) + "; "
	}
	if err != nil {
		_ = db.CloseAll(others) // closing a session cannot fail
		return nil, "", err
	}
	// A reader would wait for ever behind an ALTER TABLE that waits for this session.
	others, failure := db.Prepare(ctx, others, join+"SET LOCAL lock_timeout = '1s'; "+locks+"SET LOCAL lock_timeout TO DEFAULT")
	if failure != "" {
		why = failure
	}
	return others, why, ctx.Err()
}

// lockStatements also reports whether it had to plan a query, which fixes the snapshot before it has its locks.
func lockStatements(relations []*db.Relation) (sql string, planned bool) {
	var locks, plans strings.Builder
	for _, r := range relations {
		if r.Table != nil && r.Table.Paged && !r.Table.View {
			locks.WriteString("LOCK TABLE " + syntax.Table(r.Table) + " IN ACCESS SHARE MODE; ")
			if r.Selection.Where == "" {
				continue
			}
		}
		plans.WriteString("EXPLAIN " + syntax.Select(r, db.Chunk{}) + "; ")
	}
	return locks.String() + plans.String(), plans.Len() > 0
}

func (s *session) lead(ctx context.Context, locks string, planned bool) error {
	const attempts = 3
	for attempt := 1; ; attempt++ {
		if err := db.Exec(ctx, s, s.begin()+locks+"SELECT 1"); err != nil || !planned {
			return err
		}
		rewritten, err := db.List(ctx, s, rewrittenQuery)
		if err != nil || len(rewritten) == 0 {
			return err
		} else if attempt == attempts {
			return fmt.Errorf("%s keeps being truncated or rewritten: run again when it is not", rewritten[0])
		}
		if err := db.Exec(ctx, s, "ROLLBACK"); err != nil {
			return err
		}
	}
}
