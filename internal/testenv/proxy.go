package testenv

import (
	"bytes"
	"net"
	"sync"
	"sync/atomic"
	"testing"
)

// A Proxy passes TCP connections to a server and disturbs them on request.
// A fault is armed before the traffic that trips it, and happens once; the
// proxy goes on accepting connections afterwards. Faults that match a request
// need a connection without TLS.
type Proxy struct {
	Addr string // where clients connect

	mu          sync.Mutex
	links       []*link
	cutAfter    countdown
	stallAfter  countdown
	stalled     chan struct{} // closed when the stall begins
	resumed     chan struct{} // closed when it ends; nil if none was asked for
	cutBefore   []byte
	dropReplyTo []byte
}

// A link is one proxied connection.
type link struct {
	client, server net.Conn
	dropReply      atomic.Bool
}

func (l *link) cut() {
	l.client.Close()
	l.server.Close()
}

// A countdown trips once, on the first byte past its allowance.
type countdown struct {
	armed bool
	left  int
}

// take returns how many of n bytes may pass, and whether the rest tripped it.
func (c *countdown) take(n int) (allowed int, tripped bool) {
	if !c.armed || n <= c.left {
		c.left -= n
		return n, false
	}
	c.armed = false
	return c.left, true
}

// NewProxy starts a loopback proxy to the host:port addr, stopped when the test ends.
func NewProxy(t testing.TB, addr string) *Proxy {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	p := &Proxy{Addr: listener.Addr().String()}
	var accepting sync.WaitGroup
	accepting.Go(func() { p.accept(listener, addr) })
	t.Cleanup(func() {
		listener.Close()
		accepting.Wait()
		p.Cut()
		p.Resume()
	})
	return p
}

// CutAfter lets n more bytes through from the server, counted over all
// connections, and cuts the connection that carries the next one.
func (p *Proxy) CutAfter(n int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cutAfter = countdown{armed: true, left: n}
}

// StallAfter lets n more bytes through from the server, counted over all
// connections, and holds back the rest, on every connection, until Resume. The
// channel is closed once a byte is being held.
func (p *Proxy) StallAfter(n int) (stalled <-chan struct{}) {
	p.Resume()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stallAfter = countdown{armed: true, left: n}
	p.stalled, p.resumed = make(chan struct{}), make(chan struct{})
	return p.stalled
}

// Resume ends a stall, or calls off one that has not begun.
func (p *Proxy) Resume() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.resumed != nil {
		close(p.resumed)
	}
	p.stallAfter, p.resumed = countdown{}, nil
}

// Cut closes every open connection.
func (p *Proxy) Cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, l := range p.links {
		l.cut()
	}
	p.links = nil
}

// DropReplyTo delivers the next request that contains substring, waits for the
// server to begin its reply, and cuts that connection instead of passing it on.
func (p *Proxy) DropReplyTo(substring string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.dropReplyTo = []byte(substring)
}

// CutBefore cuts the connection that carries the next request that contains
// substring, so that the request does not reach the server.
func (p *Proxy) CutBefore(substring string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cutBefore = []byte(substring)
}

func (p *Proxy) accept(listener net.Listener, addr string) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		server, err := net.Dial("tcp", addr)
		if err != nil {
			client.Close()
			continue
		}
		l := &link{client: client, server: server}
		p.mu.Lock()
		p.links = append(p.links, l)
		p.mu.Unlock()
		go p.passRequests(l)
		go p.passReplies(l)
	}
}

func (p *Proxy) passRequests(l *link) {
	defer l.cut()
	// A substring may straddle two reads, so the end of the last one is kept.
	const overlap = 4 << 10
	buf := make([]byte, 64<<10)
	kept := 0
	for {
		n, err := l.client.Read(buf[kept:])
		if err != nil {
			return
		}
		seen := buf[:kept+n]
		if p.match(&p.cutBefore, seen, kept) {
			return
		}
		if p.match(&p.dropReplyTo, seen, kept) {
			l.dropReply.Store(true)
		}
		if _, err := l.server.Write(seen[kept:]); err != nil {
			return
		}
		kept = copy(buf, seen[max(0, len(seen)-overlap):])
	}
}

// match reports whether the pattern ends in seen[fresh:], and if so disarms it.
func (p *Proxy) match(pattern *[]byte, seen []byte, fresh int) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(*pattern) == 0 || !bytes.Contains(seen[max(0, fresh-len(*pattern)+1):], *pattern) {
		return false
	}
	*pattern = nil
	return true
}

func (p *Proxy) passReplies(l *link) {
	defer l.cut()
	buf := make([]byte, 64<<10)
	for {
		n, err := l.server.Read(buf)
		if err != nil || l.dropReply.Load() {
			return
		}
		for reply := buf[:n]; len(reply) > 0; {
			allowed, cut, resumed := p.admit(len(reply))
			if _, err := l.client.Write(reply[:allowed]); err != nil || cut {
				return
			}
			if resumed != nil {
				<-resumed
			}
			reply = reply[allowed:]
		}
	}
}

// admit decides how many of n reply bytes pass now, and whether the connection
// is then cut or waits for resumed.
func (p *Proxy) admit(n int) (allowed int, cut bool, resumed <-chan struct{}) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.resumed != nil && !p.stallAfter.armed {
		return 0, false, p.resumed
	}
	n, stall := p.stallAfter.take(n)
	if stall {
		close(p.stalled)
		resumed = p.resumed
	}
	allowed, cut = p.cutAfter.take(n)
	return allowed, cut, resumed
}
