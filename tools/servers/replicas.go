//go:build linux

package main

import (
	"database/sql"
	"fmt"
	"net"
	"os"

	_ "github.com/go-sql-driver/mysql" // registers "mysql"
)

// Each replica follows a small primary of its own, so that it does not replay every other
// test. A service's value is the primary's address, a comma, and the replica's.
var replicaServices = []string{"POSTGRES_PAIR", "MARIADB_PAIR", "MYSQL_PAIR"}

func (s *stack) defineReplicas() {
	s.define("POSTGRES_PAIR", s.startPostgresPair)
	s.define("MARIADB_PAIR", func() (string, error) {
		return s.startMySQLPair(s.startMariaDBAs, "mariadb",
			"CHANGE MASTER TO MASTER_HOST = '%s', MASTER_PORT = %s, MASTER_USER = '%s', MASTER_PASSWORD = '%s'")
	})
	s.define("MYSQL_PAIR", func() (string, error) {
		return s.startMySQLPair(s.startMySQLAs, "mysql",
			"CHANGE REPLICATION SOURCE TO SOURCE_HOST = '%s', SOURCE_PORT = %s, SOURCE_USER = '%s', SOURCE_PASSWORD = '%s', SOURCE_SSL = 1")
	})
}

func (s *stack) startPostgresPair() (string, error) {
	const small = "--shared_buffers=32MB"
	primary, err := s.startPostgresAs("postgres-primary", small)
	if err != nil {
		return "", err
	}
	h, err := s.newDatabaseHome("postgres-standby", postgres, "")
	if err != nil {
		return "", err
	}
	host, port, _ := net.SplitHostPort(primary)
	backup := s.databaseCommand(postgres.path("bin/pg_basebackup"), "--pgdata", h.path("data"), "--host", host, "--port", port,
		"--username", adminUser, "--write-recovery-conf", "--checkpoint=fast", "--no-sync")
	backup.Env = append(os.Environ(), "PGPASSWORD="+s.password, "PGSSLMODE=disable", "PGGSSENCMODE=disable")
	if err := finish(backup); err != nil {
		return "", err
	}
	standby, err := s.servePostgres(h, small)
	return primary + "," + standby, err
}

func (s *stack) startMySQLPair(start func(name string, options ...string) (string, error), name, follow string) (string, error) {
	const small, lean = "--innodb-buffer-pool-size=32M", "--performance-schema=OFF"
	primary, err := start(name+"-primary", small, lean, "--server-id=1", "--log-bin=binlog")
	if err != nil {
		return "", err
	}
	replica, err := start(name+"-replica", small, lean, "--server-id=2", "--read-only")
	if err != nil {
		return "", err
	}
	host, port, _ := net.SplitHostPort(primary)
	// Each server has made the account for itself, so the log of that must go.
	forget := map[string]string{"mariadb": "RESET MASTER", "mysql": "RESET BINARY LOGS AND GTIDS"}[name]
	if err := s.execMySQL(primary, forget); err != nil {
		return "", err
	}
	return primary + "," + replica, s.execMySQL(replica, fmt.Sprintf(follow, host, port, adminUser, s.password)+"; START REPLICA")
}

func (s *stack) execMySQL(addr, script string) error {
	pool, err := sql.Open("mysql", fmt.Sprintf("%s:%s@tcp(%s)/?multiStatements=true", adminUser, s.password, addr))
	if err != nil {
		return err
	}
	defer pool.Close()
	if err := s.await(pool.Ping); err != nil {
		return err
	}
	_, err = pool.ExecContext(s.ctx, script)
	return err
}
