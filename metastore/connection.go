package metastore

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"os"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	hms "github.com/beltran/gohive/hive_metastore"

	"ladle/internal/auth/sasl"
)

// greetingTimeout bounds connecting and the first call, which does no work on
// the server. It outlasts a garbage collection there.
const greetingTimeout = 10 * time.Second

// A call is one request and its reply.
type call func(ctx context.Context, api *hms.ThriftHiveMetastoreClient) error

// A connection carries one call at a time.
type connection struct {
	socket net.Conn
	api    *hms.ThriftHiveMetastoreClient
}

func connect(ctx context.Context, address, user string, w wire) (*connection, error) {
	timeout := min(w.timeout, greetingTimeout)
	socket, err := (&net.Dialer{Timeout: timeout}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("cannot reach the metastore at thrift://%s: %w", address, plainNetError(err))
	}
	c := &connection{socket: socket}
	if err := c.open(ctx, address, user, w, timeout); err != nil {
		socket.Close()
		return nil, greetingError(address, err)
	}
	return c, nil
}

// open stacks the layers that w asks for on the socket, and makes a first call, which shows that this is a metastore.
func (c *connection) open(ctx context.Context, address, user string, w wire, timeout time.Duration) (err error) {
	host, _, _ := net.SplitHostPort(address)
	var mechanism sasl.Mechanism
	if w.login != nil {
		if mechanism, err = w.login(ctx, host); err != nil {
			return loginError{err}
		}
	}
	return c.run(ctx, timeout, func(ctx context.Context, _ *hms.ThriftHiveMetastoreClient) error {
		transport, err := w.transport(c.socket, address, mechanism)
		if err != nil {
			return err
		}
		in := w.protocol(transport)
		c.api = hms.NewThriftHiveMetastoreClient(thrift.NewTStandardClient(in, &nullStrings{TProtocol: in}))
		if mechanism == nil && w.httpPath == "" {
			// Without this the server would make directories as itself.
			_, err = c.api.SetUgi(ctx, user, nil)
		} else {
			_, err = c.api.GetMetaConf(ctx, "hive.metastore.try.direct.sql")
		}
		return err
	})
}

// A strict read rejects another service's bytes at once, and does not take them for a length.
var thriftConf = &thrift.TConfiguration{TBinaryStrictRead: new(true), MaxFrameSize: thrift.DEFAULT_MAX_MESSAGE_SIZE}

func (w wire) transport(socket net.Conn, address string, mechanism sasl.Mechanism) (thrift.TTransport, error) {
	if w.tls != nil {
		config := w.tls.Clone()
		config.ServerName, _, _ = net.SplitHostPort(address)
		secured := tls.Client(socket, config)
		if err := secured.Handshake(); err != nil {
			return nil, tlsError(err)
		}
		socket = secured
	}
	switch {
	case w.httpPath != "":
		return w.overHTTP(socket, address), nil
	case mechanism != nil:
		return overSASL(socket, mechanism)
	case w.framed:
		return thrift.NewTFramedTransportConf(thrift.NewStreamTransportRW(socket), thriftConf), nil
	}
	return thrift.NewStreamTransportRW(socket), nil
}

func (w wire) protocol(transport thrift.TTransport) thrift.TProtocol {
	if w.compact {
		return thrift.NewTCompactProtocolConf(transport, thriftConf)
	}
	return thrift.NewTBinaryProtocolConf(transport, thriftConf)
}

// A messages is a transport that sends each request whole, and reads replies from in.
type messages struct {
	*thrift.TMemoryBuffer // the request so far
	send                  func(request []byte) error
	in                    io.Reader
}

func newMessages(in io.Reader, send func([]byte) error) thrift.TTransport {
	return struct{ thrift.TTransport }{&messages{thrift.NewTMemoryBuffer(), send, in}} // hides the buffer's ReadByte
}

func (m *messages) Read(p []byte) (int, error) { return m.in.Read(p) }
func (m *messages) RemainingBytes() uint64     { return math.MaxUint64 }

func (m *messages) Flush(context.Context) error {
	defer m.Reset()
	return m.send(m.Bytes())
}

// A loginError says all there is to say about why a server was not logged in to.
type loginError struct{ error }

func greetingError(address string, err error) error {
	if failure, ok := errors.AsType[loginError](err); ok {
		return fmt.Errorf("log in to the metastore at thrift://%s: %w", address, failure.error)
	}
	if refusal, ok := errors.AsType[thrift.TApplicationException](err); ok && refusal.TypeId() == thrift.UNKNOWN_METHOD {
		return fmt.Errorf("thrift://%s is another Thrift service, such as HiveServer2: the Hive Metastore usually has port %s", address, defaultPort)
	}
	if isReply(err) {
		return fmt.Errorf("the metastore at thrift://%s refused the connection: %s", address, serverMessage(err))
	}
	how := "does not answer as a Hive Metastore"
	if errors.Is(err, os.ErrDeadlineExceeded) {
		how = "accepts connections but does not answer"
	}
	return fmt.Errorf("thrift://%s %s: check the port (usually %s, while 10000 is HiveServer2), and that hive-site.xml agrees with the server on Kerberos, passwords, TLS, HTTP and framing",
		address, how, defaultPort)
}

func (c *connection) run(ctx context.Context, timeout time.Duration, f call) error {
	if err := c.socket.SetDeadline(time.Now().Add(timeout)); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { c.socket.Close() })()
	// Given a context with a deadline, Thrift would spin on the socket's timeout until then.
	return f(context.WithoutCancel(ctx), c.api)
}

// isReply reports whether err is an exception that the server sent, which leaves the connection sound.
func isReply(err error) bool {
	e, ok := errors.AsType[thrift.TException](err)
	return ok && e.TExceptionType() == thrift.TExceptionTypeCompiled
}

// plainNetError drops the operation and addresses that package net puts before a cause.
func plainNetError(err error) error {
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Err
	}
	return err
}

// nullStrings leaves empty string fields off the wire. The generated code has
// no null string, and the server tells the two apart: an empty location is an
// error, and an empty comment makes a column a changed one.
type nullStrings struct {
	thrift.TProtocol
	pending bool // a string field has begun, but its header is not yet written
	id      int16
}

func (p *nullStrings) WriteFieldBegin(ctx context.Context, name string, kind thrift.TType, id int16) error {
	if p.pending, p.id = kind == thrift.STRING, id; p.pending {
		return nil
	}
	return p.TProtocol.WriteFieldBegin(ctx, name, kind, id)
}

func (p *nullStrings) WriteString(ctx context.Context, value string) error {
	return p.WriteBinary(ctx, []byte(value))
}

func (p *nullStrings) WriteBinary(ctx context.Context, value []byte) error {
	if p.pending {
		p.pending = false
		if len(value) == 0 {
			return nil
		}
		if err := p.TProtocol.WriteFieldBegin(ctx, "", thrift.STRING, p.id); err != nil {
			return err
		}
	}
	return p.TProtocol.WriteBinary(ctx, value)
}
