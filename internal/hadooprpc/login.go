package hadooprpc

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"ladle/internal/auth/sasl"
	"ladle/internal/auth/token"
)

// A Login proves itself by its Token, or else by Kerberos. With neither it only names its User.
type Login struct {
	User  string
	Token *token.Token
	// Kerberos starts an exchange with the service that the server says it is.
	Kerberos   func(ctx context.Context, service, host string) (sasl.SecurityContext, error)
	Protection sasl.Protection
	// AllowSimple lets a server that is not secured be used all the same, unless Protection forbids it.
	AllowSimple bool
}

// A LoginError is a failure to log in that the network did not cause.
type LoginError struct{ error }

func (e LoginError) Unwrap() error { return e.error }

// The states of an RpcSaslProto.
const (
	stateSuccess = iota
	stateNegotiate
	stateInitiate
	stateChallenge
	stateResponse
	stateWrap
)

func (c *Conn) greet(ctx context.Context, login Login, timeout time.Duration) error {
	secured := login.Token != nil || login.Kerberos != nil
	if !secured && login.Protection.Least() > sasl.Authentication {
		return LoginError{fmt.Errorf("%s, which needs Kerberos, but hadoop.security.authentication is not kerberos", login.Protection)}
	}
	greeting := []byte("hrpc\x09\x00\x00")
	if secured {
		greeting[6] = saslID & 0xff
	}
	_, err := c.socket.Write(greeting)
	if err == nil && secured {
		secured, err = c.negotiate(ctx, login, timeout)
	}
	if err != nil {
		return err
	}
	introduction := Field(3, c.protocol)
	if !secured {
		introduction = append(Field(2, Field(1, login.User)), introduction...)
	}
	return c.send(Packet{c.header(contextID), introduction})
}

func (c *Conn) sendSASL(state uint64, fields ...[]byte) error {
	_, err := c.socket.Write(Packet{c.header(saslID), append(Number(2, state), slices.Concat(fields...)...)}.Bytes())
	return err
}

func (c *Conn) readSASL() (Message, error) {
	reply, err := ReadPacket(c.socket)
	if err != nil {
		return nil, err
	}
	if e := reply.Exception(); e != nil {
		return nil, e
	}
	return reply.Result(), nil
}

func (c *Conn) askSASL(state uint64, fields ...[]byte) (Message, error) {
	if err := c.sendSASL(state, fields...); err != nil {
		return nil, err
	}
	return c.readSASL()
}

// negotiate logs in, and reports false for a server that wants no proof.
func (c *Conn) negotiate(ctx context.Context, login Login, timeout time.Duration) (bool, error) {
	offer, err := c.askSASL(stateNegotiate)
	if err != nil {
		return false, err
	}
	method := "KERBEROS"
	if login.Token != nil {
		method = "TOKEN"
	}
	ways := offer.All(4)
	i := slices.IndexFunc(ways, func(way Message) bool { return way.Text(1) == method })
	switch {
	case i < 0 && login.Protection.Least() > sasl.Authentication:
		return false, LoginError{fmt.Errorf("it is not secured, and %s", login.Protection)}
	case i < 0 && !login.AllowSimple:
		return false, LoginError{errors.New("it is not secured, although the configuration says kerberos: if that is right, set ipc.client.fallback-to-simple-auth-allowed=true")}
	case i < 0:
		return false, nil
	}
	service, host := ways[i].Text(3), ways[i].Text(4)
	var mechanism sasl.Mechanism
	if login.Token != nil {
		mechanism = sasl.Digest(*login.Token, service, host, login.Protection)
	} else if exchange, err := login.Kerberos(ctx, service, host); err == nil {
		mechanism = sasl.GSSAPI(exchange, login.Protection)
	} else {
		return false, LoginError{err}
	}
	// The time that a KDC took is not this server's.
	if err := c.socket.SetDeadline(time.Now().Add(timeout)); err != nil {
		return false, err
	}
	chosen := Field(4, slices.Concat(Field(1, method), Field(2, mechanism.Name()), Field(3, service), Field(4, host)))
	return true, c.authenticate(mechanism, ways[i].Field(5), chosen)
}

func (c *Conn) authenticate(mechanism sasl.Mechanism, challenge, chosen []byte) error {
	for state := uint64(stateInitiate); !mechanism.Done() || state != stateSuccess; {
		response, err := mechanism.Step(challenge)
		if err != nil {
			return LoginError{err}
		}
		if state == stateSuccess && !mechanism.Done() {
			return LoginError{errors.New("it ended the login without proving who it is")}
		} else if state == stateSuccess {
			break
		}
		reply, err := c.askSASL(state, Field(3, response), chosen)
		if err != nil {
			return err
		}
		state, challenge, chosen = stateResponse, reply.Field(3), nil
		if reply.Number(2) != stateChallenge {
			state = stateSuccess
		}
	}
	if c.layer = mechanism.Layer(); c.layer != nil {
		c.in = &sasl.Stream{Layer: c.layer, Next: func() ([]byte, error) {
			message, err := c.readSASL()
			return message.Field(3), err
		}}
	}
	return nil
}
