//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"

	"github.com/jackc/pgx/v5/pgconn"
)

// nobody is the user and group that the databases run as under root.
const nobody = 65534

func giveToDatabases(path string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	return os.Chown(path, nobody, nobody)
}

// writeSecret writes a file that only the databases can read.
func writeSecret(path string, data []byte) error {
	return errors.Join(os.WriteFile(path, data, 0o600), giveToDatabases(path))
}

func (s *stack) databaseCommand(name string, args ...string) *exec.Cmd {
	cmd := s.command(name, args...)
	if os.Geteuid() == 0 {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return cmd
}

// newDatabaseHome installs a database and makes its home, where the file
// "account" holds the text from which it will create adminUser.
func (s *stack) newDatabaseHome(name string, p pkg, account string) (home, error) {
	if _, err := s.services["CA_FILE"](); err != nil {
		return home{}, err
	}
	if err := s.install(p); err != nil {
		return home{}, err
	}
	h, err := s.newHome(name)
	if err != nil {
		return home{}, err
	}
	return h, errors.Join(giveToDatabases(h.dir), writeSecret(h.path("account"), []byte(account)))
}

func (s *stack) startPostgres() (string, error) { return s.startPostgresAs("postgres") }
func (s *stack) startMariaDB() (string, error)  { return s.startMariaDBAs("mariadb") }
func (s *stack) startMySQL() (string, error)    { return s.startMySQLAs("mysql") }

func (s *stack) startPostgresAs(name string, options ...string) (string, error) {
	h, err := s.newDatabaseHome(name, postgres, s.password)
	if err != nil {
		return "", err
	}
	// As in most real databases, text does not sort in byte order.
	err = finish(s.databaseCommand(postgres.path("bin/initdb"), "--pgdata", h.path("data"), "--no-sync",
		"--username", adminUser, "--pwfile", h.path("account"), "--auth", "scram-sha-256",
		"--encoding", "UTF8", "--locale", "C.UTF-8", "--locale-provider", "icu", "--icu-locale", "en-US"))
	if err != nil {
		return "", err
	}
	return s.servePostgres(h, options...)
}

func (s *stack) servePostgres(h home, options ...string) (string, error) {
	cmd := s.databaseCommand(postgres.path("bin/postgres"), "-D", h.path("data"), "-p", h.port,
		"--listen_addresses=127.0.0.1", "--unix_socket_directories=", "--timezone=UTC",
		"--ssl=on", "--ssl_cert_file="+s.certFile(), "--ssl_key_file="+s.keyFile(),
		"--max_connections=500", "--shared_buffers=2GB", "--max_wal_size=4GB",
		"--fsync=off", "--full_page_writes=off", "--synchronous_commit=off")
	cmd.Args = append(cmd.Args, options...)
	// Its children lead process groups of their own, and it holds System V memory.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGQUIT) }
	if _, err := s.serve(h, cmd); err != nil {
		return "", err
	}
	return h.addr(), s.await(func() error { return s.execPostgres(h.addr(), "postgres", "SELECT 1") })
}

func (s *stack) execPostgres(addr, database, script string) error {
	conn, err := pgconn.Connect(s.ctx, fmt.Sprintf("postgres://%s:%s@%s/%s?sslmode=disable", adminUser, s.password, addr, database))
	if err != nil {
		return err
	}
	defer conn.Close(s.ctx)
	return conn.Exec(s.ctx, script).Close()
}

func (s *stack) startMariaDBAs(name string, options ...string) (string, error) {
	h, err := s.newDatabaseHome(name, mariadb, s.createMySQLAdmin())
	if err != nil {
		return "", err
	}
	base := []string{"--no-defaults", "--basedir=" + mariadb.path("usr"), "--datadir=" + h.path("data")}
	setup := s.databaseCommand(mariadb.path("usr/bin/mariadb-install-db"),
		append(base, "--skip-test-db", "--skip-name-resolve")...)
	server := s.databaseCommand(mariadb.path("usr/sbin/mariadbd"), slices.Concat(base, s.mysqlOptions(h), options)...)
	setup.Env = append(os.Environ(), "LD_LIBRARY_PATH="+mariadb.path("usr/lib/x86_64-linux-gnu")+":"+mariadb.path("usr/lib/aarch64-linux-gnu"))
	server.Env = setup.Env
	if err := finish(setup); err != nil {
		return "", err
	}
	return s.serve(h, server)
}

func (s *stack) startMySQLAs(name string, options ...string) (string, error) {
	h, err := s.newDatabaseHome(name, mysql, s.createMySQLAdmin()+"DROP USER root@localhost;\n")
	if err != nil {
		return "", err
	}
	base := []string{"--no-defaults", "--datadir=" + h.path("data"), "--mysqlx=OFF", "--sync-binlog=0"}
	if err := finish(s.databaseCommand(mysql.path("bin/mysqld"), append(base, "--initialize-insecure")...)); err != nil {
		return "", err
	}
	return s.serve(h, s.databaseCommand(mysql.path("bin/mysqld"), slices.Concat(base, s.mysqlOptions(h), options)...))
}

func (s *stack) createMySQLAdmin() string {
	return fmt.Sprintf("CREATE USER %[1]s IDENTIFIED BY '%[2]s';\nGRANT ALL ON *.* TO %[1]s WITH GRANT OPTION;\n", adminUser, s.password)
}

// mysqlOptions suit both MySQL and MariaDB.
func (s *stack) mysqlOptions(h home) []string {
	return []string{
		"--bind-address=127.0.0.1", "--port=" + h.port, "--socket=" + h.path("socket"), "--skip-name-resolve",
		"--init-file=" + h.path("account"), "--tmpdir=" + h.dir,
		"--ssl-ca=" + s.caFile(), "--ssl-cert=" + s.certFile(), "--ssl-key=" + s.keyFile(),
		"--default-time-zone=+05:30", "--character-set-server=utf8mb4", "--local-infile=1",
		"--max-connections=500", "--max-allowed-packet=256M",
		"--innodb-buffer-pool-size=3G", "--innodb-flush-log-at-trx-commit=0", "--innodb-doublewrite=0",
	}
}
