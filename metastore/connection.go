package metastore

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	hms "github.com/beltran/gohive/hive_metastore"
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
	in := w.protocol(socket)
	c := &connection{socket, hms.NewThriftHiveMetastoreClient(thrift.NewTStandardClient(in, &nullStrings{TProtocol: in}))}
	// Without set_ugi the server would make directories as itself. It also shows that this is a metastore.
	err = c.run(ctx, timeout, func(ctx context.Context, api *hms.ThriftHiveMetastoreClient) error {
		_, err := api.SetUgi(ctx, user, nil)
		return err
	})
	if err != nil {
		socket.Close()
		return nil, greetingError(address, err)
	}
	return c, nil
}

func greetingError(address string, err error) error {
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
	return fmt.Errorf("thrift://%s %s: check the port (usually %s, while 10000 is HiveServer2), and that the server does not require Kerberos, TLS or framing",
		address, how, defaultPort)
}

func (w wire) protocol(socket net.Conn) thrift.TProtocol {
	// A strict read rejects another service's bytes at once, and does not take them for a length.
	conf := &thrift.TConfiguration{TBinaryStrictRead: new(true), MaxFrameSize: thrift.DEFAULT_MAX_MESSAGE_SIZE}
	var transport thrift.TTransport = thrift.NewStreamTransportRW(socket)
	if w.framed {
		transport = thrift.NewTFramedTransportConf(transport, conf)
	}
	if w.compact {
		return thrift.NewTCompactProtocolConf(transport, conf)
	}
	return thrift.NewTBinaryProtocolConf(transport, conf)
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
