package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"ladle/internal/hadooprpc"
	"ladle/internal/store"
)

type dataNode struct {
	address string
	info    hadooprpc.Message // as the NameNode described it
}

func newDataNode(info hadooprpc.Message, byName bool) dataNode {
	id := info.Field(1)
	host := id.Text(1)
	if byName {
		host = id.Text(2)
	}
	return dataNode{net.JoinHostPort(host, strconv.FormatUint(id.Number(4), 10)), info}
}

func (l *link) dialDataNode(_ context.Context, _, address string) (net.Conn, error) {
	// As in Hadoop, each node of a pipeline gives up on the next before the one above gives up on it.
	timeout := l.fs.settings.dataNodeTimeout
	timeout += timeout / 12 * time.Duration(len(l.pipeline))
	socket, err := l.fs.settings.dialDataNode(l.life, address, timeout)
	if err != nil {
		return nil, dataNodeError(address, err)
	}
	return watchedConn{socket, address, timeout, context.AfterFunc(l.life, func() { socket.Close() })}, nil
}

func dialTCP(ctx context.Context, address string, timeout time.Duration) (net.Conn, error) {
	return (&net.Dialer{Timeout: timeout}).DialContext(ctx, "tcp", address)
}

// dataNodeError wraps nothing, as the library takes io.EOF for the end of a block.
func dataNodeError(address string, err error) error {
	if err == nil {
		return nil
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return fmt.Errorf("DataNode %s: %s", address, lookup.Err)
	}
	return fmt.Errorf("DataNode %s: %s", address, describe(err))
}

// A watchedConn fails when a DataNode falls silent.
type watchedConn struct {
	net.Conn
	address string
	timeout time.Duration
	unwatch func() bool
}

func (c watchedConn) Read(p []byte) (n int, err error) {
	if err = c.SetReadDeadline(time.Now().Add(c.timeout)); err == nil {
		n, err = c.Conn.Read(p)
	}
	return n, c.failed(err)
}

func (c watchedConn) Write(p []byte) (n int, err error) {
	if err = c.SetWriteDeadline(time.Now().Add(c.timeout)); err == nil {
		n, err = c.Conn.Write(p)
	}
	return n, c.failed(err)
}

// failed closes the socket after a timeout, or the library would wait again for each packet that it holds.
func (c watchedConn) failed(err error) error {
	if errors.Is(err, os.ErrDeadlineExceeded) {
		c.Close()
	}
	return dataNodeError(c.address, err)
}

func (c watchedConn) Close() error {
	c.unwatch()
	return c.Conn.Close()
}

// suspicion is how long a DataNode that failed is avoided. By then the NameNode has noticed if it is dead.
const suspicion = 11 * time.Minute

// suspects holds the DataNodes that lost a write. It is safe for concurrent use.
type suspects struct {
	mu    sync.Mutex
	nodes []dataNode
	until map[string]time.Time
}

func (s *suspects) add(node dataNode) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.until == nil {
		s.until = map[string]time.Time{}
	}
	if s.until[node.address].IsZero() {
		s.nodes = append(s.nodes, node)
	}
	s.until[node.address] = time.Now().Add(suspicion)
}

func (s *suspects) list() []dataNode {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.nodes), func(node dataNode) bool { return time.Now().After(s.until[node.address]) })
}

// The library says what went wrong only in words.
var (
	pipelinePrefix = regexp.MustCompile(`^write pipeline failed \(.*?\): `)
	ackPattern     = regexp.MustCompile(`Ack error from datanode (\d+)`)
)

// lose explains a broken pipeline, and puts its culprits among the suspects.
func (l *link) lose(err error) error {
	cause := pipelinePrefix.ReplaceAllString(err.Error(), "")
	if strings.Contains(cause, weakDataNode) {
		return err
	}
	culprits := l.silentNodes()
	if culprits != nil {
		cause = "it does not answer"
	} else {
		i := 0
		if m := ackPattern.FindStringSubmatch(cause); m != nil {
			i, _ = strconv.Atoi(m[1])
		}
		culprits = l.pipeline[min(i, len(l.pipeline)):min(i+1, len(l.pipeline))]
	}
	var names []string
	for _, node := range culprits {
		l.fs.suspects.add(node)
		names = append(names, node.address)
	}
	if !strings.HasPrefix(cause, "DataNode ") {
		cause = fmt.Sprintf("DataNode %s: %s", strings.Join(names, " and "), cause)
	}
	if s := l.fs.settings; s.dataProtection.Levels == nil && (s.login.Token != nil || s.login.Kerberos != nil) {
		cause += " (if all of them do this, the cluster sets dfs.data.transfer.protection, and this configuration must too)"
	}
	return fmt.Errorf("%w: %s", store.ErrWriteLost, cause)
}

// silentNodes tries the whole pipeline, as the library does not pass on which node the first could not reach.
func (l *link) silentNodes() (silent []dataNode) {
	timeout := min(l.fs.settings.dataNodeTimeout, greetingTimeout)
	alive := make([]bool, len(l.pipeline))
	var probes sync.WaitGroup
	for i, node := range l.pipeline {
		probes.Go(func() { alive[i] = hangsUpInTurn(l.life, node.address, timeout) })
	}
	probes.Wait()
	for i, node := range l.pipeline {
		if !alive[i] {
			silent = append(silent, node)
		}
	}
	return silent
}

// hangsUpInTurn tells a live DataNode from a frozen one, whose kernel still accepts connections.
func hangsUpInTurn(ctx context.Context, address string, timeout time.Duration) bool {
	socket, err := dialTCP(ctx, address, timeout)
	if err != nil {
		return false
	}
	defer socket.Close()
	defer context.AfterFunc(ctx, func() { socket.Close() })()
	if errors.Join(socket.SetDeadline(time.Now().Add(timeout)), socket.(*net.TCPConn).CloseWrite()) != nil {
		return false
	}
	_, err = io.Copy(io.Discard, socket)
	return !errors.Is(err, os.ErrDeadlineExceeded)
}
