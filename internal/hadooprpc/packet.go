package hadooprpc

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

// A Packet is a length and then protobuf messages, each after its own length. A request
// holds a call header, a method header and the arguments; a reply, a header and the result.
type Packet [][]byte

// maxPacket is Hadoop's own limit on a reply.
const maxPacket = 128 << 20

// ErrNotHadoop means that the other end speaks another protocol.
var ErrNotHadoop = errors.New("it does not answer in Hadoop's RPC protocol")

// ReadPacket reads one packet, and nothing after it.
func ReadPacket(r io.Reader) (Packet, error) {
	var size uint32
	if err := binary.Read(r, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	if size == 0 || size > maxPacket {
		return nil, ErrNotHadoop
	}
	var body bytes.Buffer // grows only as bytes really arrive
	if _, err := io.CopyN(&body, r, int64(size)); err != nil {
		return nil, err
	}
	var p Packet
	for rest := body.Bytes(); len(rest) > 0; {
		message, n := protowire.ConsumeBytes(rest)
		if n < 0 || len(p) == 3 {
			return nil, ErrNotHadoop
		}
		p, rest = append(p, message), rest[n:]
	}
	return p, nil
}

// Bytes is p as it is sent.
func (p Packet) Bytes() []byte {
	var body []byte
	for _, message := range p {
		body = protowire.AppendBytes(body, message)
	}
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...)
}

// Result is a reply's message after its header, if it has one.
func (p Packet) Result() Message {
	if len(p) < 2 {
		return nil
	}
	return p[1]
}

// The statuses of a reply, after success.
const (
	StatusError = 1 // the call failed
	StatusFatal = 2 // the server refuses this client
)

// An Exception is a server's report of a failure.
type Exception struct {
	Class, Message string
	Fatal          bool
}

// Exception is what a reply reports, or nil for success.
func (p Packet) Exception() *Exception {
	header := Message(p[0])
	if header.Number(2) == 0 {
		return nil
	}
	return &Exception{Class: header.Text(4), Message: header.Text(5), Fatal: header.Number(2) == StatusFatal}
}

// Error is the message's first line, without Java's trace.
func (e *Exception) Error() string {
	if line, _, _ := strings.Cut(strings.TrimSpace(e.Message), "\n"); line != "" {
		return fmt.Sprintf("%.500s", line)
	}
	return e.Class
}

// IsA reports whether there is an exception, and its class has one of these simple names.
func (e *Exception) IsA(names ...string) bool {
	return e != nil && slices.Contains(names, e.Class[strings.LastIndexAny(e.Class, ".$")+1:])
}

// A Message is in protobuf's encoding. A field that is missing or damaged reads as zero.
type Message []byte

// values returns each field that has this tag and kind, without its tag.
func (m Message) values(tag protowire.Number, kind protowire.Type) (all [][]byte) {
	for len(m) > 0 {
		foundTag, foundKind, n := protowire.ConsumeField(m)
		if n < 0 {
			break
		}
		if foundTag == tag && foundKind == kind {
			all = append(all, m[protowire.SizeTag(tag):n])
		}
		m = m[n:]
	}
	return all
}

// Number reads a varint field.
func (m Message) Number(tag protowire.Number) (n uint64) {
	for _, value := range m.values(tag, protowire.VarintType) {
		n, _ = protowire.ConsumeVarint(value)
	}
	return n
}

// All reads a repeated field of messages or bytes.
func (m Message) All(tag protowire.Number) (all []Message) {
	for _, value := range m.values(tag, protowire.BytesType) {
		inner, _ := protowire.ConsumeBytes(value)
		all = append(all, inner)
	}
	return all
}

// Field reads a message or bytes.
func (m Message) Field(tag protowire.Number) Message {
	if all := m.All(tag); all != nil {
		return all[len(all)-1]
	}
	return nil
}

// Text reads a string field.
func (m Message) Text(tag protowire.Number) string { return string(m.Field(tag)) }

// Number encodes a varint field. Fields that are joined make a message.
func Number(tag protowire.Number, value uint64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(nil, tag, protowire.VarintType), value)
}

// Field encodes a string, bytes or a message.
func Field[T ~string | ~[]byte](tag protowire.Number, value T) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, tag, protowire.BytesType), []byte(value))
}
