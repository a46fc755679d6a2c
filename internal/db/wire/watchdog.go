package wire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"ladle/internal/db"
)

// DefaultLockTimeout bounds a wait for someone else's lock, unless the URL sets another limit.
const DefaultLockTimeout = 10 * time.Minute

const (
	mostStrikes  = 3
	longestPause = time.Minute
)

// A Watchdog tells a long query from a hung one. A server may rightly be silent for hours as
// it sorts, so no fixed limit would do: another connection asks what the session is doing.
type Watchdog struct {
	Patience    time.Duration // before the first question, and for each answer
	LockTimeout time.Duration // 0 for none
	// Ask says whether the session is doing nothing that could be waited for, and what lock it wants, if any.
	Ask func(ctx context.Context) (idle bool, lock string, err error)
}

// Guard has w watch the silences of a connection that has no read timeout.
func (c *Conn) Guard(w Watchdog) {
	w.Patience = cmp.Or(w.Patience, DefaultTimeout)
	c.socket.await = func(p []byte) (int, error) { return w.read(c.ctx, c.socket, p) }
}

// A verdict is the watchdog's reason for giving up.
type verdict struct{ error }

func (w Watchdog) read(ctx context.Context, s *socket, p []byte) (int, error) {
	var strikes int
	var blocked time.Duration
	for pause := min(w.Patience, cmp.Or(w.LockTimeout, w.Patience)); ; {
		n, err := s.readWithin(p, pause)
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return n, err
		}
		stuck, lock := w.examine(ctx)
		if stuck != "" {
			if strikes++; strikes == mostStrikes {
				return 0, verdict{db.Lost{Err: fmt.Errorf("the database at %s has gone silent, and %s", s.RemoteAddr(), stuck)}}
			}
			pause = w.Patience
			continue
		}
		if strikes = 0; lock == "" {
			blocked, pause = 0, min(2*pause, longestPause)
			continue
		}
		if blocked == 0 {
			slog.Warn(fmt.Sprintf("Waiting for %s on the database at %s.", lock, s.RemoteAddr()))
		}
		if blocked += pause; w.LockTimeout > 0 && blocked >= w.LockTimeout {
			return 0, verdict{fmt.Errorf("waited %v for %s on the database at %s: run again, or raise lockTimeout in the URL", w.LockTimeout, lock, s.RemoteAddr())}
		}
	}
}

// examine takes a refusal, such as of one connection too many, as a sign of life.
func (w Watchdog) examine(ctx context.Context) (stuck, lock string) {
	ctx, cancel := context.WithTimeout(ctx, w.Patience)
	defer cancel()
	switch idle, lock, err := w.Ask(ctx); {
	case err != nil && ctx.Err() != nil:
		return "does not answer a new connection either", ""
	case err == nil && idle:
		return "says that it is not working on the query: check the network between", ""
	default:
		return "", lock
	}
}
