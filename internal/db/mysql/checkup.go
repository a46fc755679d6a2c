package mysql

import (
	"context"
	"fmt"
	"strings"

	"ladle/internal/db"
)

func (s *session) Login() (user, password string) { return s.User, s.Password }

func (s *session) Check(ctx context.Context) (db.Checkup, error) {
	rows, err := db.Query(ctx, s, "SELECT 1 AND @@read_only, CURRENT_USER()")
	if err != nil {
		return db.Checkup{}, err
	}
	number, _, _ := strings.Cut(s.version, "-")
	c := db.Checkup{Version: "MySQL " + number, Replica: rows[0][0] == "1"}
	if s.mariaDB() {
		c.Version = "MariaDB " + number
	}
	others, why := db.Recruit(ctx, 2, s.sibling) // a second reader, and one to hold the lock
	if err := db.CloseAll(others); err != nil || why != "" {
		c.Problem, c.Fix = why, "allow the account a connection for each reader, and one more for each table"
		return c, err
	}
	if s.Database == "" {
		return c, nil
	}
	// The right is checked before the name, so nothing real is locked.
	err = db.Exec(ctx, s, "LOCK TABLES `ladle: no such table` READ")
	if errorNumber(err) == errDatabaseDenied {
		at := strings.LastIndex(rows[0][1], "@")
		c.Problem = "the account may not lock tables, so it gets one reader whenever the server is busy"
		c.Fix = fmt.Sprintf("GRANT LOCK TABLES ON %s.* TO %s@%s", s.syntax.Name(s.Database), s.syntax.Text(rows[0][1][:at]), s.syntax.Text(rows[0][1][at+1:]))
	} else if errorNumber(err) == 0 {
		return c, err
	}
	return c, nil
}
