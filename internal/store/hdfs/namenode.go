package hdfs

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"ladle/internal/auth/kerberos"
	"ladle/internal/hadooprpc"
)

const (
	clientProtocol = "org.apache.hadoop.hdfs.protocol.ClientProtocol"
	// greetingTimeout bounds connecting, and the first call, which does no work.
	greetingTimeout = 10 * time.Second
	// The pause between attempts doubles. It starts short, since closing a file
	// often waits a millisecond or two for the DataNodes' reports.
	firstPause = time.Millisecond
	lastPause  = time.Second
)

// A nameNode is the connection to whichever NameNode is active. Like Hadoop's own
// client, and unlike the library, it sends a call again when a connection breaks,
// a standby answers or the NameNode says "not yet". That is safe for writes too: a
// NameNode, or the one that takes over from it, knows a repeated call by its id
// and replays the answer.
type nameNode struct {
	settings settings

	turn    chan struct{}   // holds a token during an attempt, and guards the rest
	conn    *hadooprpc.Conn // nil if broken
	current int             // the NameNode in use, or to try next
	// confirmed says that the addresses are known to be right. Until then a failure is reported at once.
	confirmed bool
}

func (n *nameNode) call(ctx context.Context, method string, request hadooprpc.Packet) (hadooprpc.Packet, error) {
	var giveUp time.Time
	for pause := firstPause; ; pause = min(2*pause, lastPause) {
		reply, mayPass, err := n.askActive(ctx, request)
		if err == nil && !notYet(method, reply) {
			return reply, nil
		}
		if giveUp.IsZero() {
			giveUp = time.Now().Add(n.settings.failoverPatience)
		}
		if !mayPass || time.Now().After(giveUp) {
			return reply, err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func notYet(method string, reply hadooprpc.Packet) bool {
	if e := reply.Exception(); e != nil {
		return e.IsA("RetriableException", "NotReplicatedYetException")
	}
	return method == "complete" && reply.Result().Number(1) == 0
}

var standbyClasses = []string{"StandbyException", "ObserverRetryOnActiveException"}

// askActive tries each NameNode in turn, and says whether waiting might help.
func (n *nameNode) askActive(ctx context.Context, request hadooprpc.Packet) (_ hadooprpc.Packet, mayPass bool, _ error) {
	select {
	case n.turn <- struct{}{}:
		defer func() { <-n.turn }()
	case <-ctx.Done():
	}
	var failures []string
	var refused bool
	for range n.settings.nameNodes {
		if ctx.Err() != nil {
			return nil, false, context.Cause(ctx)
		}
		address := n.settings.nameNodes[n.current]
		reply, err := n.ask(ctx, address, request)
		if err == nil {
			n.confirmed = true
			return reply, true, nil
		}
		n.hangUp()
		if ctx.Err() != nil {
			return nil, false, context.Cause(ctx)
		}
		e, _ := errors.AsType[*hadooprpc.Exception](err)
		if e.IsA(standbyClasses...) && len(n.settings.nameNodes) > 1 {
			n.confirmed = true // a failover may be under way
		}
		_, badLogin := errors.AsType[hadooprpc.LoginError](err)
		refused = refused || badLogin && !errors.Is(err, kerberos.ErrUnreachable) || e.IsA("InvalidToken")
		if cause := describe(err); len(failures) == 0 || !badLogin || !strings.HasSuffix(failures[0], cause) {
			failures = append(failures, fmt.Sprintf("NameNode %s: %s", address, cause))
		}
		n.current = (n.current + 1) % len(n.settings.nameNodes)
	}
	return nil, n.confirmed && !refused, errors.New(strings.Join(failures, "; "))
}

func (n *nameNode) ask(ctx context.Context, address string, request hadooprpc.Packet) (reply hadooprpc.Packet, err error) {
	timeout := n.settings.nameNodeTimeout
	if !n.confirmed {
		timeout = min(timeout, greetingTimeout)
	}
	if n.conn == nil {
		if n.conn, err = hadooprpc.Dial(ctx, address, clientProtocol, n.settings.login, min(timeout, greetingTimeout)); err != nil {
			return nil, err
		}
	}
	if reply, err = n.conn.Exchange(ctx, request, timeout); err != nil {
		return nil, err
	}
	return reply, refusal(reply)
}

// refusal tells whether a reply turns away the client rather than the call.
func refusal(reply hadooprpc.Packet) error {
	switch e := reply.Exception(); {
	case e == nil:
	case e.Fatal || e.IsA(standbyClasses...):
		return e
	case e.IsA("RpcNoSuchProtocolException") || strings.HasPrefix(e.Message, "Unknown protocol"):
		return hadooprpc.ErrNotHadoop
	}
	return nil
}

func (n *nameNode) hangUp() {
	if n.conn != nil {
		n.conn.Close()
		n.conn = nil
	}
}

func (n *nameNode) close() {
	n.turn <- struct{}{}
	defer func() { <-n.turn }()
	n.hangUp()
}
