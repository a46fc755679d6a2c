package sasl

import "io"

// A Stream reads the messages that Next yields, unwrapped, as one run of bytes.
type Stream struct {
	Next  func() ([]byte, error)
	Layer Layer // nil if messages are not wrapped
	rest  []byte
}

var _ io.Reader = (*Stream)(nil)

func (s *Stream) Read(p []byte) (int, error) {
	for len(s.rest) == 0 {
		message, err := s.Next()
		if err == nil && s.Layer != nil {
			message, err = s.Layer.Unwrap(message)
		}
		if err != nil {
			return 0, err
		}
		s.rest = message
	}
	n := copy(p, s.rest)
	s.rest = s.rest[n:]
	return n, nil
}
