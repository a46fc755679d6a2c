package postgres

import (
	"context"
	"fmt"
	"strings"

	"ladle/internal/db"
)

const begin = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; "

// rewrittenQuery finds locked tables whose files are newer than the snapshot, and would read as empty.
const rewrittenQuery = `SELECT relation::regclass FROM pg_locks LEFT JOIN pg_class c ON c.oid = relation
WHERE pid = pg_backend_pid() AND locktype = 'relation' AND (c.oid IS NULL OR relfilenode NOT IN (0, pg_relation_filenode(c.oid)))`

// Begin has every reader lock the tables at once, as any query would. TRUNCATE and
// ALTER TABLE, which snapshots do not hide, then wait until the import is over.
func (s *session) Begin(ctx context.Context, relations []*db.Relation, o db.SnapshotOptions) (others []db.Session, why string, err error) {
	others, why = db.Recruit(ctx, o.Readers-1, s.sibling)
	locks, planned := lockStatements(relations)
	join := begin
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
		if err := db.Exec(ctx, s, begin+locks+"SELECT 1"); err != nil || !planned {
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
