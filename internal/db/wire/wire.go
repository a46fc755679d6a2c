// Package wire is the network beneath the databases that have a server: hosts,
// TLS, and a buffer in which their messages are decoded where they land.
package wire

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"ladle/internal/db"
)

const (
	bufferBytes      = 256 << 10
	cancelTimeout    = 3 * time.Second
	interruptTimeout = 30 * time.Second
)

var errAbandoned = errors.New("the connection was closed to stop an earlier query")

// A Conn carries one request and its reply at a time. It is not safe for concurrent use.
type Conn struct {
	// Data is what has arrived and is not yet consumed. Its bytes last until the next Fill.
	Data []byte

	conn    net.Conn
	socket  *socket // beneath any TLS
	buffer  []byte
	abort   func()
	ctx     context.Context // of the request under way
	unwatch func()
	broken  error
	aborted atomic.Bool
	hungUp  atomic.Bool // by the server, which may have restarted and given its id to someone else
}

// New takes over a connection that has logged in. The function cancel must stop
// its statement on the server, which may not notice a closed socket for hours.
func New(conn net.Conn, readTimeout time.Duration, cancel func(context.Context) error) *Conn {
	plain := conn
	if secure, ok := conn.(*tls.Conn); ok {
		plain = secure.NetConn()
	}
	c := &Conn{conn: conn}
	if s, ok := plain.(*socket); ok {
		c.socket, s.timeout = s, readTimeout
	}
	c.abort = sync.OnceFunc(func() {
		c.aborted.Store(true)
		if _ = plain.Close(); c.hungUp.Load() {
			return
		}
		ctx, stop := context.WithTimeout(context.Background(), cancelTimeout)
		defer stop()
		_ = cancel(ctx) // nothing more can be done about a server that is out of reach
	})
	return c
}

// Send starts a request, which Done, Abandon or an error must end.
func (c *Conn) Send(ctx context.Context, request []byte) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	} else if c.broken != nil {
		return c.broken
	}
	c.Done()
	c.ctx, c.unwatch = ctx, db.Watch(ctx, c.abort)
	if _, err := c.conn.Write(request); err != nil {
		return c.lost(err)
	}
	return nil
}

// Done says that the whole reply has been read.
func (c *Conn) Done() {
	if c.unwatch != nil {
		c.unwatch()
		c.unwatch = nil
	}
}

// Abandon gives up the request under way, if any, and with it the connection. It returns cause.
func (c *Conn) Abandon(cause error) error {
	if c.unwatch != nil {
		c.abort()
		c.Done()
		c.Data, c.broken = nil, cause
		if cause == nil {
			c.broken = errAbandoned
		}
	}
	return cause
}

// Fill reads until Data holds at least n bytes.
func (c *Conn) Fill(n int) error {
	if n > db.MaxRowBytes {
		return c.Abandon(db.ErrRowTooLarge)
	}
	for len(c.Data) < n {
		if c.broken != nil {
			return c.broken
		}
		// A header's claim counts only once enough has arrived to fill the buffer.
		if len(c.Data) == len(c.buffer) {
			c.buffer = make([]byte, grown(len(c.buffer), n))
		}
		if cap(c.Data) != len(c.buffer) {
			c.Data = c.buffer[:copy(c.buffer, c.Data)]
		}
		got, err := c.conn.Read(c.buffer[len(c.Data):])
		if c.Data = c.buffer[:len(c.Data)+got]; err != nil && len(c.Data) < n {
			return c.lost(err)
		}
	}
	return nil
}

// grown leaves room to spare, so that ever longer rows do not each need a new buffer.
func grown(size, needed int) int {
	if size == 0 {
		return bufferBytes
	}
	return needed + needed/8
}

func (c *Conn) lost(err error) error {
	switch v, judged := errors.AsType[verdict](err); {
	case c.ctx.Err() != nil:
		return c.Abandon(context.Cause(c.ctx))
	case judged:
		return c.Abandon(v.error)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return c.Abandon(db.Lost{Err: fmt.Errorf("the database at %s sent nothing within the socketTimeout of the URL", c.conn.RemoteAddr())})
	}
	return c.HangUp(errors.New(err.Error())) // wrapping io.EOF would pass for the end of the rows
}

// HangUp gives up a connection that the server has ended, and returns what to report.
func (c *Conn) HangUp(cause error) error {
	c.hungUp.Store(true)
	c.abort()
	c.Done()
	c.Data, c.broken = nil, db.Lost{Err: fmt.Errorf("lost the connection to the database at %s: %w", c.conn.RemoteAddr(), cause)}
	return c.broken
}

// Broken reports whether the connection can carry no more requests.
func (c *Conn) Broken() bool { return c.broken != nil || c.aborted.Load() }

// Interrupt ends the request under way but keeps the connection, if the server lets it do
// so soon. The function stop must end the statement, and drain must read the rest of the reply.
func (c *Conn) Interrupt(stop func(context.Context) error, drain func()) {
	if c.unwatch != nil && !c.Broken() {
		ctx, cancel := context.WithTimeout(c.ctx, interruptTimeout)
		defer cancel()
		defer db.Watch(ctx, c.abort)()
		if stop(ctx) == nil {
			drain()
		}
	}
	_ = c.Abandon(nil)
}

// Damaged abandons a reply that breaks the protocol.
func (c *Conn) Damaged() error {
	return c.Abandon(errors.New("the database sent a message that makes no sense"))
}

// Close says goodbye, if nothing is under way, and hangs up.
func (c *Conn) Close(goodbye []byte) {
	if _ = c.Abandon(nil); c.broken == nil {
		c.broken = errors.New("the connection to the database is closed")
		_, _ = c.conn.Write(goodbye) // this only keeps a line out of the server's log
		_ = c.conn.Close()
	}
}
