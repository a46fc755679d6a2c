// Package hadooprpc is a connection to any server of Hadoop's RPC protocol, with its login and its protection.
package hadooprpc

import (
	"context"
	"crypto/rand"
	"io"
	"net"
	"slices"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"ladle/internal/auth/sasl"
)

// A Conn carries one call at a time. After an error that is no Exception it can only be closed.
type Conn struct {
	socket   net.Conn
	in       io.Reader
	layer    sasl.Layer // nil if nothing is wrapped
	protocol string
	clientID []byte
	calls    int64
}

// The ids of the packets that are not calls.
const (
	contextID = -3
	saslID    = -33
)

// Dial connects and logs in, within the timeout. The protocol is a Java interface's full name.
func Dial(ctx context.Context, address, protocol string, login Login, timeout time.Duration) (*Conn, error) {
	socket, err := (&net.Dialer{Timeout: timeout}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	c := &Conn{socket: socket, in: socket, protocol: protocol, clientID: []byte(rand.Text()[:16])}
	if err := c.within(ctx, timeout, func() error { return c.greet(ctx, login, timeout) }); err != nil {
		socket.Close()
		return nil, err
	}
	return c, nil
}

func (c *Conn) within(ctx context.Context, timeout time.Duration, talk func() error) error {
	if err := c.socket.SetDeadline(time.Now().Add(timeout)); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { c.socket.Close() })()
	err := talk()
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (c *Conn) header(id int64) []byte {
	const protobufEngine, finalPacket = 2, 0
	return slices.Concat(Number(1, protobufEngine), Number(2, finalPacket), Number(3, protowire.EncodeZigZag(id)), Field(4, c.clientID))
}

func (c *Conn) send(p Packet) error {
	data := p.Bytes()
	if c.layer != nil {
		wrapped, err := c.layer.Wrap(data)
		if err != nil {
			return err
		}
		return c.sendSASL(stateWrap, Field(3, wrapped))
	}
	_, err := c.socket.Write(data)
	return err
}

// Exchange sends a whole request, and returns the reply, which may report an exception.
func (c *Conn) Exchange(ctx context.Context, request Packet, timeout time.Duration) (reply Packet, err error) {
	err = c.within(ctx, timeout, func() error {
		err := c.send(request)
		if err == nil {
			reply, err = ReadPacket(c.in)
		}
		return err
	})
	return reply, err
}

// Call runs a method. The server's own failure is an *Exception.
func (c *Conn) Call(ctx context.Context, method string, arguments []byte, timeout time.Duration) (Message, error) {
	c.calls++
	request := Packet{c.header(c.calls), slices.Concat(Field(1, method), Field(2, c.protocol), Number(3, 1)), arguments}
	reply, err := c.Exchange(ctx, request, timeout)
	if err != nil {
		return nil, err
	}
	if e := reply.Exception(); e != nil {
		return nil, e
	}
	return reply.Result(), nil
}

// Close ends the connection.
func (c *Conn) Close() error { return c.socket.Close() }
