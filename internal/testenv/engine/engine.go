// Package engine is the client of tools/servers/java/EngineServer.java, which
// keeps Spark or Hive running and describes the protocol.
package engine

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"sync"
)

// Null is the cell that stands for NULL.
const Null = "\x00NULL"

// A Session is one connection, with settings of its own.
type Session struct {
	mu   sync.Mutex
	conn net.Conn
	in   *bufio.Reader
	err  error // the first transport error; later reads return zero values
}

// Dial opens a session in the engine at addr.
func Dial(addr string) (*Session, error) {
	conn, err := net.Dial("tcp", addr)
	if err != nil {
		return nil, err
	}
	return &Session{conn: conn, in: bufio.NewReader(conn)}, nil
}

// Close ends the session.
func (s *Session) Close() error { return s.conn.Close() }

// Query runs one statement and returns its rows as text.
func (s *Session) Query(sql string) ([][]string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	request := binary.BigEndian.AppendUint32(nil, uint32(len(sql)))
	if _, err := s.conn.Write(append(request, sql...)); err != nil {
		return nil, err
	}
	count := s.readInt()
	if count < 0 {
		return nil, errors.New(s.readText())
	}
	var rows [][]string
	for range count {
		row := make([]string, s.readInt())
		for i := range row {
			row[i] = s.readText()
		}
		rows = append(rows, row)
	}
	return rows, s.err
}

func (s *Session) readInt() int {
	return int(int32(binary.BigEndian.Uint32(s.read(4))))
}

func (s *Session) readText() string {
	size := s.readInt()
	if size < 0 {
		return Null
	}
	return string(s.read(size))
}

func (s *Session) read(size int) []byte {
	buf := make([]byte, size)
	if s.err == nil {
		_, s.err = io.ReadFull(s.in, buf)
	}
	return buf
}
