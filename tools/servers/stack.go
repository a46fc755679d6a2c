//go:build linux

package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"log"
	mathrand "math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"time"
)

const (
	adminUser    = "ladle"
	startTimeout = 10 * time.Minute // for a dozen JVMs that share two busy cores
)

// A stack is the servers of one run and their scratch directory.
type stack struct {
	ctx      context.Context
	cancel   context.CancelCauseFunc
	dir      string
	password string // of adminUser in every database
	running  sync.WaitGroup

	// Each service starts at its first call, which returns its address or path.
	services map[string]func() (string, error)

	mu    sync.Mutex
	env   []string
	ports map[int]bool
}

func newStack(ctx context.Context) (*stack, error) {
	dir, err := os.MkdirTemp("", "ladle-servers-")
	if err != nil {
		return nil, err
	}
	s := &stack{dir: dir, password: rand.Text(), ports: map[int]bool{}, services: map[string]func() (string, error){}}
	s.ctx, s.cancel = context.WithCancelCause(ctx)
	s.export("USER", adminUser)
	s.export("PASSWORD", s.password)

	s.define("CA_FILE", s.writeCertificates)
	s.define("POSTGRES", s.startPostgres)
	s.define("MARIADB", s.startMariaDB)
	s.define("MYSQL", s.startMySQL)
	s.define("HDFS", s.startHDFS)
	s.define("METASTORE2", func() (string, error) { return s.startMetastore(hive2) })
	s.define("METASTORE3", func() (string, error) { return s.startMetastore(hive3) })
	s.define("METASTORE4", func() (string, error) { return s.startMetastore(hive4) })
	s.define("SPARK", s.startSpark)
	s.define("HIVE3", func() (string, error) { return s.startHive(hive3) })
	s.define("HIVE4", func() (string, error) { return s.startHive(hive4) })
	s.define("SQOOP", s.provideSqoop)
	s.defineSecure()
	s.defineYARN()
	s.defineS3()
	s.defineReplicas()
	s.define("SPARK_SUBMIT", s.provideSparkSubmit)
	s.define("CHDB", func() (string, error) { return chdb.path("bin/python"), s.install(pyspark, chdb) })
	s.define("PYTHON", func() (string, error) { return pyspark.path("bin/python"), s.install(pyspark) })
	s.define("LINTERS", func() (string, error) { return linters.path("bin"), s.install(linters) })
	return s, os.Chmod(dir, 0o755)
}

// define adds a service, whose result is exported under its name.
func (s *stack) define(name string, start func() (string, error)) {
	s.services[name] = sync.OnceValues(func() (string, error) {
		value, err := start()
		if err != nil {
			return "", fmt.Errorf("%s: %w", name, err)
		}
		s.export(name, value)
		return value, nil
	})
}

func (s *stack) export(name, value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.env = append(s.env, "LADLE_TEST_"+name+"="+value)
}

// provide starts the services side by side, and gives up at the first failure.
func (s *stack) provide(names []string) error {
	began := time.Now()
	var starting sync.WaitGroup
	for _, name := range names {
		starting.Go(func() {
			if _, err := s.services[name](); err != nil {
				s.cancel(err)
			}
		})
	}
	starting.Wait()
	if err := context.Cause(s.ctx); err != nil {
		return err
	}
	log.Printf("ready in %.0f s; logs are under %s until the command ends", time.Since(began).Seconds(), s.dir)
	return nil
}

func (s *stack) stop() {
	s.cancel(nil)
	s.running.Wait()
	if err := os.RemoveAll(s.dir); err != nil {
		log.Print(err)
	}
}

// The kernel gives outgoing connections higher ports than these, so none takes a server's before it listens.
const firstPort, lastPort = 20000, 32767

// freePort returns a loopback port that is free now and not promised to another server.
func (s *stack) freePort() (_ string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for range 1000 {
		port := firstPort + mathrand.IntN(lastPort-firstPort)
		var listener net.Listener
		if listener, err = net.Listen("tcp", loopback(strconv.Itoa(port))); err == nil && listener.Close() == nil && !s.ports[port] {
			s.ports[port] = true
			return strconv.Itoa(port), nil
		}
	}
	return "", fmt.Errorf("no port is free: %w", err)
}

func loopback(port string) string { return "127.0.0.1:" + port }

// A home is one server's directory and port.
type home struct{ dir, port string }

func (h home) path(name string) string { return filepath.Join(h.dir, name) }
func (h home) addr() string            { return loopback(h.port) }

func (s *stack) newHome(name string) (home, error) {
	port, err := s.freePort()
	if err != nil {
		return home{}, err
	}
	h := home{dir: filepath.Join(s.dir, name), port: port}
	return h, os.Mkdir(h.dir, 0o755)
}

// command returns a command that ends, with its children, when the stack stops.
// Nothing it writes outlives the stack, so it needs no orderly shutdown.
func (s *stack) command(name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.ctx, name, args...)
	cmd.Dir = s.dir
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

// finish runs a command to its end, and shows its output only if it fails.
func finish(cmd *exec.Cmd) error {
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", filepath.Base(cmd.Path), err, tail(output))
	}
	return nil
}

func tail(output []byte) []byte { return output[max(0, len(output)-4000):] }

// serve starts a server in its home, and returns its address once it listens there.
func (s *stack) serve(h home, cmd *exec.Cmd) (string, error) {
	logFile, err := os.Create(h.path("log"))
	if err != nil {
		return "", err
	}
	defer logFile.Close()
	cmd.Dir, cmd.Stdout, cmd.Stderr = h.dir, logFile, logFile
	if err := cmd.Start(); err != nil {
		return "", err
	}
	s.running.Go(func() {
		_ = cmd.Wait()                          // any exit is a failure
		output, _ := os.ReadFile(h.path("log")) // and is reported even with no log
		s.cancel(fmt.Errorf("%s stopped (%s)\n%s", filepath.Base(h.dir), cmd.ProcessState, tail(output)))
	})
	return h.addr(), s.await(func() error {
		conn, err := net.Dial("tcp", h.addr())
		if err != nil {
			return err
		}
		return conn.Close()
	})
}

// await polls until ready succeeds.
func (s *stack) await(ready func() error) error {
	timeout := time.After(startTimeout)
	for {
		err := ready()
		if err == nil {
			return nil
		}
		select {
		case <-s.ctx.Done():
			return context.Cause(s.ctx)
		case <-timeout:
			return fmt.Errorf("not ready after %v: %w", startTimeout, err)
		case <-time.After(100 * time.Millisecond):
		}
	}
}
