package cli

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

// faults befall the real process, and its real connections and files.
var faults = map[string]func(){
	"kill": func() {
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		select {}
	},
	"cut": func() {
		for fd := range 1024 {
			_ = syscall.Shutdown(fd, syscall.SHUT_RDWR) // most are no sockets
		}
	},
	// The kernel refuses every further byte of a file, as it does when a disk is full.
	"full": func() { _ = syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{}) },
}

const struckLine = "The fault struck."

// A saboteur takes each line that --verbose would show for a step, and lets a fault strike at one.
type saboteur struct {
	*console
	fault     func()
	from      string // the first step that counts begins so
	counting  atomic.Bool
	countdown atomic.Int64
}

func (*saboteur) Enabled(context.Context, slog.Level) bool { return true }

func (s *saboteur) Handle(ctx context.Context, r slog.Record) error {
	if strings.HasPrefix(r.Message, s.from) {
		s.counting.Store(true)
	}
	if s.counting.Load() && s.countdown.Add(-1) == -1 {
		s.emit(s.log, "log", r, struckLine)
		s.fault()
	}
	return s.console.Handle(ctx, r)
}

// sabotaged is the program under the fault $FAULT, at step $STEP from $FROM on, or at the time $AFTER.
func sabotaged() {
	c := &command{console: newConsole(os.Stdout, os.Stderr), etc: filepath.Join(os.Getenv("WORK"), "etc")}
	s := &saboteur{console: c.console, fault: faults[os.Getenv("FAULT")], from: os.Getenv("FROM")}
	step, _ := strconv.ParseInt(os.Getenv("STEP"), 10, 64)
	s.countdown.Store(step)
	if after, err := time.ParseDuration(os.Getenv("AFTER")); err == nil {
		time.AfterFunc(after, s.fault)
	}
	slog.SetDefault(slog.New(s))
	err := c.run(context.Background(), append([]string{"ladle"}, os.Args[1:]...))
	if c.close(); err != nil {
		c.console.fail(err)
		os.Exit(1)
	}
}
