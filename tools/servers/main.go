//go:build linux

// Servers installs and starts what Ladle's tests need, runs a command that
// finds it all through LADLE_TEST_* variables, and stops everything again.
//
//	go run ./tools/servers [-set servers|cluster|secure|yarn|s3|replicas|bench|lint] COMMAND [ARG...]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
	"time"
)

var basics = []string{"POSTGRES", "MARIADB", "METASTORE2", "SPARK", "PYTHON"}

// sets lists the services of each choice of -set.
var sets = map[string][]string{
	"servers":  basics,
	"cluster":  slices.Concat(basics, []string{"MYSQL", "HDFS", "METASTORE3", "METASTORE4", "HIVE3", "HIVE4", "SQOOP"}, replicaServices, s3Services),
	"secure":   secureServices,
	"yarn":     yarnServices,
	"replicas": replicaServices,
	"s3":       s3Services,
	"bench":    {"POSTGRES", "MARIADB", "MYSQL", "METASTORE2", "METASTORE3", "HDFS", "S3", "SPARK", "SPARK_SUBMIT", "CHDB", "SQOOP"},
	"lint":     {"LINTERS"},
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("servers: ")
	set := flag.String("set", "servers", "what to provide: servers, cluster, secure, yarn, s3, replicas, bench or lint")
	flag.Parse()
	if sets[*set] == nil || flag.NArg() == 0 {
		log.Fatal("usage: servers [-set servers|cluster|secure|yarn|s3|replicas|bench|lint] COMMAND [ARG...]")
	}
	if *set == "bench" {
		compileSparkFully()
	}
	if err := run(sets[*set], flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func run(services, command []string) error {
	for _, tool := range []string{"micromamba", "mvn", "apt-get"} {
		if _, err := exec.LookPath(tool); err != nil {
			return fmt.Errorf("%s is not on the PATH: the servers are installed with micromamba, mvn and apt-get (see docs/testing.md)", tool)
		}
	}
	// Under root the databases run as another user, who must be able to read what is installed.
	syscall.Umask(0o022)
	ctx, cancel := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer cancel()

	s, err := newStack(ctx)
	if err != nil {
		return err
	}
	defer s.stop()
	if err := s.provide(services); err != nil {
		return err
	}

	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Env = append(os.Environ(), s.env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 10 * time.Second
	if err := cmd.Run(); err != nil {
		// A server that died meanwhile is the likely reason.
		return errors.Join(fmt.Errorf("%s: %w", command[0], err), context.Cause(s.ctx))
	}
	return nil
}
