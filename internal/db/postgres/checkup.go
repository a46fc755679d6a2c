package postgres

import (
	"context"

	"ladle/internal/db"
)

func (s *session) Login() (user, password string) { return s.user, s.password }

func (s *session) Check(ctx context.Context) (db.Checkup, error) {
	rows, err := db.Query(ctx, s, "SELECT split_part(current_setting('server_version'), ' ', 1), pg_is_in_recovery()")
	if err != nil {
		return db.Checkup{}, err
	}
	c := db.Checkup{Version: "PostgreSQL " + rows[0][0], Replica: rows[0][1] == "t"}
	others, why, err := s.Begin(ctx, nil, db.SnapshotOptions{Readers: 2})
	if code(err) != "" {
		c.Problem, c.Fix = err.Error(), "allow the account pg_export_snapshot(), or import with -m 1"
		return c, nil
	} else if why != "" {
		c.Problem, c.Fix = why, "allow the account a connection for each reader"
	}
	_ = db.CloseAll(others) // closing a session cannot fail
	return c, err
}
