package testenv

import (
	"bufio"
	"io"
	"net"
	"testing"
)

// newEchoProxy returns a proxy to a server that echoes lines, and the lines that reached it.
func newEchoProxy(t *testing.T) (*Proxy, <-chan string) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	received := make(chan string, 10)
	echo := func(conn net.Conn) {
		defer conn.Close()
		for lines := bufio.NewScanner(conn); lines.Scan(); {
			received <- lines.Text()
			if _, err := io.WriteString(conn, lines.Text()+"\n"); err != nil {
				return
			}
		}
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go echo(conn)
		}
	}()
	return NewProxy(t, listener.Addr().String()), received
}

func connect(t *testing.T, p *Proxy) net.Conn {
	t.Helper()
	conn, err := net.Dial("tcp", p.Addr)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return conn
}

// exchange sends a request, if any, and expects the reply.
func exchange(t *testing.T, conn net.Conn, request, reply string) {
	t.Helper()
	if _, err := io.WriteString(conn, request); err != nil {
		t.Fatal(err)
	}
	got := make([]byte, len(reply))
	if _, err := io.ReadFull(conn, got); err != nil || string(got) != reply {
		t.Fatalf("got %q, %v; want %q", got, err, reply)
	}
}

func wantCut(t *testing.T, conn net.Conn) {
	t.Helper()
	if n, err := conn.Read(make([]byte, 1)); err == nil {
		t.Fatalf("read %d more bytes, want a closed connection", n)
	}
}

func TestCutAfterHappensOnceAtTheExactByte(t *testing.T) {
	p, _ := newEchoProxy(t)
	p.CutAfter(6)
	conn := connect(t, p)
	exchange(t, conn, "one\n", "one\n")
	exchange(t, conn, "two\n", "tw")
	wantCut(t, conn)
	exchange(t, connect(t, p), "three\n", "three\n")
}

func TestStallLosesNothing(t *testing.T) {
	p, _ := newEchoProxy(t)
	stalled := p.StallAfter(2)
	conn := connect(t, p)
	exchange(t, conn, "one\n", "on")
	<-stalled
	p.Resume()
	exchange(t, conn, "two\n", "e\ntwo\n")
}

func TestCutEndsAStalledConnection(t *testing.T) {
	p, _ := newEchoProxy(t)
	stalled := p.StallAfter(0)
	conn := connect(t, p)
	exchange(t, conn, "one\n", "")
	<-stalled
	p.Cut()
	wantCut(t, conn)
}

func TestDropReplyToMatchesAcrossWrites(t *testing.T) {
	p, received := newEchoProxy(t)
	p.DropReplyTo("COMMIT")
	conn := connect(t, p)
	exchange(t, conn, "one\nCOM", "one\n")
	exchange(t, conn, "MIT\n", "")
	wantCut(t, conn)
	if first, second := <-received, <-received; second != "COMMIT" {
		t.Errorf("the server got %q and %q, want COMMIT second", first, second)
	}
}

func TestCutBeforeKeepsTheRequestFromTheServer(t *testing.T) {
	p, received := newEchoProxy(t)
	p.CutBefore("COMMIT")
	conn := connect(t, p)
	exchange(t, conn, "COMMIT\n", "")
	wantCut(t, conn)
	exchange(t, connect(t, p), "next\n", "next\n")
	if got := <-received; got != "next" {
		t.Errorf("the server got %q first", got)
	}
}
