package wire

import (
	"context"
	"errors"
	"time"
)

// ErrUploadCut is how a write of Upload fails. The reply says why.
var ErrUploadCut = errors.New("the database stopped taking rows")

// Upload continues the request under way. While upload writes, listen reads the
// reply on another goroutine, since a server that cannot talk stops listening.
// Only listen may use c. When it returns, the context of upload ends.
func (c *Conn) Upload(upload func(ctx context.Context, write func([]byte) error) error, listen func() error) error {
	s := c.socket
	timeout := s.timeout // which starts when the server has everything
	s.timeout = 0
	defer func() {
		s.timeout = timeout
		_ = s.SetReadDeadline(time.Time{})
	}()
	ctx, stop := context.WithCancelCause(c.ctx)
	reply := make(chan error)
	go func() {
		err := listen()
		stop(ErrUploadCut)
		reply <- err
	}()
	err := upload(ctx, func(data []byte) error {
		if _, err := c.conn.Write(data); err != nil {
			return ErrUploadCut
		}
		return nil
	})
	if timeout > 0 {
		_ = s.SetReadDeadline(time.Now().Add(timeout)) // it fails only once the connection is closed
	}
	if answer := <-reply; err == nil || errors.Is(err, ErrUploadCut) && answer != nil {
		return answer
	}
	return err
}
