package hdfs

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// A packet of Hadoop's RPC is a length and then protobuf messages, each after its own length.
// A request holds a call header, a method header and the arguments; a reply, a header and the result.
type packet [][]byte

// maxPacket is Hadoop's own limit on a reply.
const maxPacket = 128 << 20

var errNotHadoop = errors.New("it does not answer as a NameNode: give its RPC port, usually 8020 or 9000, not its web port")

func readPacket(r io.Reader) (packet, error) {
	var size uint32
	if err := binary.Read(r, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	if size == 0 || size > maxPacket {
		return nil, errNotHadoop
	}
	var body bytes.Buffer // grows only as bytes really arrive
	if _, err := io.CopyN(&body, r, int64(size)); err != nil {
		return nil, err
	}
	var p packet
	for rest := body.Bytes(); len(rest) > 0; {
		message, n := protowire.ConsumeBytes(rest)
		if n < 0 || len(p) == 3 {
			return nil, errNotHadoop
		}
		p, rest = append(p, message), rest[n:]
	}
	return p, nil
}

func (p packet) bytes() []byte {
	var body []byte
	for _, message := range p {
		body = protowire.AppendBytes(body, message)
	}
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...)
}

// field returns a message's number or string with that tag, or zeros.
func field(message []byte, tag protowire.Number) (uint64, string) {
	for len(message) > 0 {
		found, kind, n := protowire.ConsumeField(message)
		if n < 0 {
			break
		}
		if found == tag {
			value := message[protowire.SizeTag(tag):n]
			if kind == protowire.BytesType {
				text, _ := protowire.ConsumeString(value)
				return 0, text
			}
			number, _ := protowire.ConsumeVarint(value)
			return number, ""
		}
		message = message[n:]
	}
	return 0, ""
}

func numberField(tag protowire.Number, value uint64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(nil, tag, protowire.VarintType), value)
}

func bytesField(tag protowire.Number, value []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, tag, protowire.BytesType), value)
}

// amendments holds, by method, the arguments that the library gives no way to
// set. They go after its own, and in protobuf the last value wins.
var amendments = map[string][]byte{
	// overwriteDest: the NameNode itself refuses a name that is taken.
	"rename2": numberField(3, 0),
	// unmasked: a directory's default ACL outranks the umask, as for Hadoop's own client.
	"create": bytesField(9, numberField(1, fileMode)),
	"mkdirs": bytesField(4, numberField(1, dirMode)),
}

// amend completes a request, and returns its method.
func (p packet) amend() string {
	_, method := field(p[1], 1)
	p[2] = slices.Concat(p[2], amendments[method])
	return method
}

// The statuses of a reply, after success.
const (
	statusError = 1 // the call failed
	statusFatal = 2 // the NameNode refuses this client
)

// outcome reads a reply's header.
func (p packet) outcome() (status uint64, exception, message string) {
	status, _ = field(p[0], 2)
	_, exception = field(p[0], 4)
	_, message = field(p[0], 5)
	return status, exception, message
}

// isFalse reports whether a reply's result is the boolean false.
func (p packet) isFalse() bool { return len(p) == 2 && bytes.Equal(p[1], numberField(1, 0)) }
