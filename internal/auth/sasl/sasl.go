// Package sasl is the client's side of the SASL mechanisms that Hadoop and Hive use.
package sasl

import (
	"fmt"
	"slices"
	"strings"
)

// A Mechanism is one attempt to log in.
type Mechanism interface {
	Name() string
	// Step answers the server's challenge. The first is empty unless the server has spoken.
	Step(challenge []byte) (response []byte, err error)
	// Done reports whether the exchange is over, and the server has proved itself as far as it can.
	Done() bool
	// Layer protects what follows the login. It is nil if nothing does.
	Layer() Layer
}

// A Layer signs or encrypts whole messages, which must arrive in order.
type Layer interface {
	Wrap(message []byte) ([]byte, error)
	Unwrap(wrapped []byte) ([]byte, error)
}

// A Level is how much of a connection is protected.
type Level int

// The levels, weakest first.
const (
	Authentication Level = iota
	Integrity
	Privacy
)

var levelNames = []string{"authentication", "integrity", "privacy"}

func (l Level) String() string { return levelNames[l] }

// Protection is what a setting such as hadoop.rpc.protection asks for. The zero value asks for nothing.
type Protection struct {
	Key    string
	Levels []Level // in order of preference
}

// ParseProtection reads the value of a setting.
func ParseProtection(key, value string) (Protection, error) {
	p := Protection{Key: key}
	for _, name := range strings.Fields(strings.ReplaceAll(value, ",", " ")) {
		level := slices.Index(levelNames, strings.ToLower(name))
		if level < 0 {
			return p, fmt.Errorf("%s is %q: write authentication, integrity or privacy", key, value)
		}
		p.Levels = append(p.Levels, Level(level))
	}
	return p, nil
}

// Least is the weakest level that p accepts.
func (p Protection) Least() Level {
	if len(p.Levels) == 0 {
		return Authentication
	}
	return slices.Min(p.Levels)
}

func (p Protection) String() string { return fmt.Sprintf("%s asks for %s", p.Key, p.Least()) }

// choose takes a level that was asked for, or else a stronger one.
func (p Protection) choose(offered []Level) (Level, error) {
	for _, level := range slices.Concat(p.Levels, []Level{Authentication, Integrity, Privacy}) {
		if level >= p.Least() && slices.Contains(offered, level) {
			return level, nil
		}
	}
	return 0, fmt.Errorf("%s, and the server offers only %v: use the cluster's own configuration", p, offered)
}

// maxMessage is the largest wrapped message that a client can say it takes.
const maxMessage = 1<<24 - 1

type plain struct{ user, password string }

// Plain sends a password as it is (RFC 4616).
func Plain(user, password string) Mechanism { return plain{user, password} }

func (plain) Name() string { return "PLAIN" }
func (plain) Done() bool   { return true }
func (plain) Layer() Layer { return nil }

func (p plain) Step([]byte) ([]byte, error) {
	return []byte("\x00" + p.user + "\x00" + p.password), nil
}
