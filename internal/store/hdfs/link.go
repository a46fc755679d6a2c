package hdfs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"
)

const (
	// greetingTimeout bounds connecting, and the first call, which does no work.
	greetingTimeout = 10 * time.Second
	// The pause between attempts doubles. It starts short, since closing a file
	// often waits a millisecond or two for the DataNodes' reports.
	firstPause = time.Millisecond
	lastPause  = time.Second
)

// A link is what the HDFS library takes for its socket to the NameNode. Like
// Hadoop's own client, and unlike the library, it sends a call again when a
// connection breaks, a standby answers or the NameNode says "not yet". That is
// safe for writes too: a NameNode, or the one that takes over from it, knows a
// repeated call by its id and replays the answer.
//
// The library makes one call at a time, and writes each packet whole.
type link struct {
	net.Conn // the live socket, or nil

	life     context.Context // ends the link, even in the middle of a call
	settings settings
	current  int      // the NameNode in use, or to try next
	greeting [][]byte // the two writes that start a connection
	request  packet
	reply    bytes.Reader
}

func (l *link) Write(data []byte) (int, error) {
	if len(l.greeting) < 2 {
		l.greeting = append(l.greeting, bytes.Clone(data))
		return len(data), nil
	}
	request, err := readPacket(bytes.NewReader(data))
	if err != nil || len(request) != 3 {
		return 0, errors.New("the HDFS library wrote something other than one call")
	}
	l.request = request
	return len(data), nil
}

func (l *link) Read(into []byte) (int, error) {
	if request := l.request; request != nil {
		l.request = nil
		reply, err := l.call(request)
		if err != nil {
			return 0, err
		}
		l.settings.confirmed = true
		l.reply.Reset(reply.bytes())
	}
	return l.reply.Read(into)
}

func (l *link) Close() error {
	if l.Conn != nil {
		l.Conn.Close()
		l.Conn = nil
	}
	return nil
}

func (l *link) call(request packet) (packet, error) {
	method := request.amend()
	var giveUp time.Time
	for pause := firstPause; ; pause = min(2*pause, lastPause) {
		reply, err := l.askActive(request.bytes())
		if err == nil && !notYet(method, reply) {
			return reply, nil
		}
		if giveUp.IsZero() {
			giveUp = time.Now().Add(l.settings.failoverPatience)
		}
		if !l.settings.confirmed || time.Now().After(giveUp) {
			return reply, err
		}
		select {
		case <-time.After(pause):
		case <-l.life.Done():
			return nil, net.ErrClosed
		}
	}
}

func notYet(method string, reply packet) bool {
	_, exception, _ := reply.outcome()
	return method == "complete" && reply.isFalse() || isException(exception, "RetriableException", "NotReplicatedYetException")
}

// askActive tries each NameNode in turn.
func (l *link) askActive(request []byte) (packet, error) {
	var failures []string
	for range l.settings.nameNodes {
		address := l.settings.nameNodes[l.current]
		reply, err := l.ask(address, request)
		if err == nil {
			return reply, nil
		}
		if errors.Is(err, errStandby) && len(l.settings.nameNodes) > 1 {
			l.settings.confirmed = true // a failover may be under way
		}
		failures = append(failures, fmt.Sprintf("NameNode %s: %s", address, describe(err)))
		l.Close()
		l.current = (l.current + 1) % len(l.settings.nameNodes)
	}
	return nil, errors.New(strings.Join(failures, "; "))
}

func (l *link) ask(address string, request []byte) (packet, error) {
	timeout := l.settings.nameNodeTimeout
	if !l.settings.confirmed {
		timeout = min(timeout, greetingTimeout)
	}
	if l.Conn == nil {
		socket, err := (&net.Dialer{Timeout: min(timeout, greetingTimeout)}).DialContext(l.life, "tcp", address)
		if err != nil {
			return nil, err
		}
		l.Conn, request = socket, slices.Concat(l.greeting[0], l.greeting[1], request)
	}
	socket := l.Conn
	defer context.AfterFunc(l.life, func() { socket.Close() })()
	if err := socket.SetDeadline(time.Now().Add(timeout)); err != nil {
		return nil, err
	}
	if _, err := socket.Write(request); err != nil {
		return nil, err
	}
	reply, err := readPacket(socket)
	if err != nil {
		return nil, err
	}
	return reply, refusal(reply)
}

var errStandby = errors.New("it is a standby")

// refusal tells whether a reply turns away the client rather than the call.
func refusal(reply packet) error {
	switch status, exception, message := reply.outcome(); {
	case status == statusError && isException(exception, "StandbyException", "ObserverRetryOnActiveException"):
		return errStandby
	case status == statusFatal && strings.Contains(message, "SIMPLE authentication is not enabled"):
		return errors.New("it requires Kerberos, which the HDFS client does not support yet")
	case status == statusFatal:
		return errors.New(firstLine(message))
	case isException(exception, "RpcNoSuchProtocolException") || strings.HasPrefix(message, "Unknown protocol"):
		return errNotHadoop
	}
	return nil
}
