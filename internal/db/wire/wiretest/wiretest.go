// Package wiretest plays canned bytes to a decoder.
package wiretest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"testing"

	"ladle/internal/batch"
	"ladle/internal/db/wire"
)

type player struct {
	net.Conn
	reply *bytes.Reader
	data  []byte
	loop  bool
}

func (p *player) Read(b []byte) (int, error) {
	if p.loop && p.reply.Len() == 0 {
		p.reply.Reset(p.data)
	}
	return p.reply.Read(b)
}

func (*player) Write(b []byte) (int, error) { return len(b), nil }
func (*player) RemoteAddr() net.Addr        { return &net.TCPAddr{} }
func (*player) Close() error                { return nil }

// Play returns a connection on which a request is being answered with data, once or for ever.
func Play(t testing.TB, data []byte, loop bool) *wire.Conn {
	conn := wire.New(&player{reply: bytes.NewReader(data), data: data, loop: loop}, 0, func(context.Context) error { return nil })
	if err := conn.Send(context.Background(), nil); err != nil {
		t.Fatal(err)
	}
	return conn
}

// Drain reads to the first error, and checks that every batch is whole.
func Drain(t *testing.T, rows batch.Reader, schema batch.Schema) {
	for out := batch.New(schema); ; {
		if err := rows.Read(out); errors.Is(err, io.EOF) && out.Rows > 0 {
			t.Fatal("rows came with the end")
		} else if err != nil {
			return
		}
		for i, v := range out.Columns {
			if v.Len() != out.Rows {
				t.Fatalf("column %d has %d of %d rows", i, v.Len(), out.Rows)
			}
		}
	}
}
