package metastore

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"

	"github.com/apache/thrift/lib/go/thrift"

	"ladle/internal/auth/sasl"
)

// Each message of Thrift's SASL login is one of these bytes, and a frame.
const (
	saslStart = iota + 1
	saslOK
	saslBad
	saslError
	saslComplete
)

// A frame is a length and that many bytes.
func frame(prefix, payload []byte) []byte {
	return append(binary.BigEndian.AppendUint32(prefix, uint32(len(payload))), payload...)
}

func readFrame(in io.Reader) ([]byte, error) {
	var size uint32
	if err := binary.Read(in, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	if size > thrift.DEFAULT_MAX_MESSAGE_SIZE {
		return nil, fmt.Errorf("a message claims to have %d bytes", size)
	}
	var payload bytes.Buffer // grows only as bytes really arrive
	_, err := io.CopyN(&payload, in, int64(size))
	return payload.Bytes(), err
}

// overSASL logs in, and returns a transport that is protected as the login agreed.
func overSASL(socket net.Conn, mechanism sasl.Mechanism) (thrift.TTransport, error) {
	in := bufio.NewReader(socket)
	if err := negotiate(in, socket, mechanism); err != nil {
		return nil, err
	}
	layer := mechanism.Layer()
	replies := &sasl.Stream{Layer: layer, Next: func() ([]byte, error) { return readFrame(in) }}
	return newMessages(replies, func(request []byte) (err error) {
		if layer != nil {
			request, err = layer.Wrap(request)
		}
		if err == nil {
			_, err = socket.Write(frame(nil, request))
		}
		return err
	}), nil
}

func negotiate(in *bufio.Reader, out io.Writer, mechanism sasl.Mechanism) error {
	pending := frame([]byte{saslStart}, []byte(mechanism.Name()))
	var challenge []byte
	for status := byte(saslOK); status == saslOK || !mechanism.Done(); {
		response, err := mechanism.Step(challenge)
		switch {
		case err != nil:
			return loginError{err}
		case status == saslComplete && mechanism.Done():
			return nil
		case status == saslComplete:
			return loginError{errors.New("it ended the login without proving who it is")}
		case mechanism.Done():
			pending = append(pending, saslComplete)
		default:
			pending = append(pending, saslOK)
		}
		if _, err := out.Write(frame(pending, response)); err != nil {
			return err
		}
		pending = nil
		if status, err = in.ReadByte(); err != nil {
			return err
		}
		if status < saslOK || status > saslComplete {
			return errors.New("not SASL")
		}
		if challenge, err = readFrame(in); err != nil {
			return err
		}
		if status == saslBad || status == saslError {
			return loginError{fmt.Errorf("it refused %s: %s", refusedLogins[mechanism.Name()], serverMessage(errors.New(string(challenge))))}
		}
	}
	return nil
}

var refusedLogins = map[string]string{
	"PLAIN":      "the user and password",
	"GSSAPI":     "the Kerberos ticket (check hive.metastore.kerberos.principal)",
	"DIGEST-MD5": "the delegation token, which may have expired",
}
