package wire

import (
	"context"
	"errors"
	"net"
	"os"
	"sync/atomic"
	"time"
)

// A server sends a result 8 or 16 KB at a time, and waking up for each piece costs
// both sides more than decoding it. So, within a long result, the kernel is asked
// to wake the reader only for gatherBytes. The end of a result is smaller than
// that, and is picked up after gatherWait.
const (
	gatherBytes = 192 << 10
	gatherWait  = 2 * time.Millisecond
)

// A socket is a TCP connection that reads long results in large pieces.
type socket struct {
	*net.TCPConn
	timeout   time.Duration // for a read; 0 for none
	received  atomic.Int64  // since the last request
	gathering bool
	await     func(p []byte) (int, error) // reads when there is no timeout, if not nil
}

// Dial is how a driver must connect for New to take the connection over.
func Dial(ctx context.Context, _, addr string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
	if err != nil {
		return nil, err
	}
	return &socket{TCPConn: conn.(*net.TCPConn)}, nil
}

func (s *socket) Write(p []byte) (int, error) {
	s.received.Store(0)
	return s.TCPConn.Write(p)
}

func (s *socket) Read(p []byte) (n int, err error) {
	if s.received.Load() >= gatherBytes {
		s.gather(true)
		if n, err = s.readWithin(p, gatherWait); !errors.Is(err, os.ErrDeadlineExceeded) {
			return n, err
		}
	}
	s.gather(false)
	switch {
	case s.timeout > 0:
		n, err = s.readWithin(p, s.timeout)
	case s.await != nil:
		n, err = s.await(p)
	default:
		n, err = s.TCPConn.Read(p)
	}
	s.received.Add(int64(n))
	return n, err
}

func (s *socket) readWithin(p []byte, wait time.Duration) (int, error) {
	if err := s.SetReadDeadline(time.Now().Add(wait)); err != nil {
		return 0, err
	}
	defer s.SetReadDeadline(time.Time{}) //nolint:errcheck // it fails only once the connection is closed
	return s.TCPConn.Read(p)
}

func (s *socket) gather(on bool) {
	if on == s.gathering {
		return
	}
	if s.gathering = on; on {
		setLowWater(s.TCPConn, gatherBytes)
	} else {
		setLowWater(s.TCPConn, 1)
	}
}
