package sasl

import (
	"encoding/binary"
	"errors"
)

// A SecurityContext is a Kerberos exchange with one server.
type SecurityContext interface {
	// Request is the client's proof, and Accept checks the server's.
	Request() []byte
	Accept(reply []byte) error
	Wrap(message []byte, encrypt bool) ([]byte, error)
	// Unwrap fails for a message that is only signed, if it must be encrypted.
	Unwrap(wrapped []byte, encrypted bool) ([]byte, error)
}

type gssapi struct {
	context    SecurityContext
	protection Protection
	steps      int
	level      Level
}

// GSSAPI logs in with Kerberos (RFC 4752).
func GSSAPI(c SecurityContext, p Protection) Mechanism { return &gssapi{context: c, protection: p} }

func (g *gssapi) Name() string { return "GSSAPI" }
func (g *gssapi) Done() bool   { return g.steps == 3 }

func (g *gssapi) Step(challenge []byte) (response []byte, err error) {
	switch g.steps {
	case 0:
		response = g.context.Request()
	case 1:
		err = g.context.Accept(challenge)
	case 2:
		response, err = g.agree(challenge)
	default:
		err = errors.New("the server went on after the login was over")
	}
	if err == nil {
		g.steps++
	}
	return response, err
}

// agree picks among the levels, which are bits of the offer's first byte.
func (g *gssapi) agree(challenge []byte) ([]byte, error) {
	offer, err := g.context.Unwrap(challenge, false)
	if err != nil {
		return nil, err
	}
	var offered []Level
	for level := range Privacy + 1 {
		if len(offer) == 4 && offer[0]>>level&1 == 1 {
			offered = append(offered, level)
		}
	}
	if g.level, err = g.protection.choose(offered); err != nil {
		return nil, err
	}
	choice := uint32(1) << g.level << 24
	if g.level > Authentication {
		choice |= maxMessage
	}
	return g.context.Wrap(binary.BigEndian.AppendUint32(nil, choice), false)
}

func (g *gssapi) Layer() Layer {
	if g.level == Authentication {
		return nil
	}
	return g
}

func (g *gssapi) Wrap(message []byte) ([]byte, error) {
	return g.context.Wrap(message, g.level == Privacy)
}

func (g *gssapi) Unwrap(wrapped []byte) ([]byte, error) {
	return g.context.Unwrap(wrapped, g.level == Privacy)
}
