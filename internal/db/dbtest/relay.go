package dbtest

import (
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"
)

// A relay passes connections to a server, and counts the requests on each.
type relay struct {
	addr  string
	mutex sync.Mutex
	links []*link
}

type link struct {
	requests atomic.Int64
	muted    atomic.Bool // its replies vanish
}

func newRelay(t *testing.T, server string) *relay {
	listener := Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	t.Cleanup(func() { listener.Close() })
	r := &relay{addr: listener.Addr().String()}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			l := new(link)
			r.mutex.Lock()
			r.links = append(r.links, l)
			r.mutex.Unlock()
			go l.pass(client, server)
		}
	}()
	return r
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func (l *link) pass(client net.Conn, addr string) {
	defer client.Close()
	server, err := net.Dial("tcp", addr)
	if err != nil {
		return
	}
	defer server.Close()
	go func() {
		defer client.Close()
		_, _ = io.Copy(writerFunc(func(p []byte) (int, error) {
			if l.muted.Load() {
				return len(p), nil
			}
			return client.Write(p)
		}), server)
	}()
	_, _ = io.Copy(writerFunc(func(p []byte) (int, error) {
		l.requests.Add(1)
		return server.Write(p)
	}), client)
}

// muteOpen drops all further replies on the connections made so far.
func (r *relay) muteOpen() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, l := range r.links {
		l.muted.Store(true)
	}
}

func (r *relay) mostRequests() (most int) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, l := range r.links {
		most = max(most, int(l.requests.Load()))
	}
	return most
}
