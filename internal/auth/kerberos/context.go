package kerberos

import (
	"bytes"
	"crypto/hmac"
	"encoding/asn1"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/crypto/etype"
	"github.com/jcmturner/gokrb5/v8/gssapi"
	"github.com/jcmturner/gokrb5/v8/iana/chksumtype"
	"github.com/jcmturner/gokrb5/v8/iana/flags"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"
)

// A Context is the initiator's side of Kerberos in GSS-API (RFC 4121). The
// library's neither checks the server's proof nor encrypts.
type Context struct {
	ticket        *ticket
	authenticator types.Authenticator
	request       []byte

	key            types.EncryptionKey
	cipher         etype.EType
	keyFlag        byte
	sent, received uint64 // sequence numbers
}

// The first token of each side starts with Kerberos's object identifier and its own type.
const (
	mechanism   = "\x06\x09\x2a\x86\x48\x86\xf7\x12\x01\x02\x02"
	requestMark = mechanism + "\x01\x00"
	replyMark   = mechanism + "\x02\x00"
)

func newContext(t *ticket) (*Context, error) {
	c := &Context{ticket: t}
	var err error
	if c.authenticator, err = types.NewAuthenticator(t.client.Realm, t.client.name()); err != nil {
		return nil, err
	}
	if err := c.authenticator.GenerateSeqNumberAndSubKey(t.key.KeyType, len(t.key.KeyValue)); err != nil {
		return nil, err
	}
	c.sent = uint64(c.authenticator.SeqNumber)
	// This "checksum" holds empty channel bindings, and the services wanted.
	const services = gssapi.ContextFlagMutual | gssapi.ContextFlagSequence | gssapi.ContextFlagConf | gssapi.ContextFlagInteg
	c.authenticator.Cksum = types.Checksum{CksumType: chksumtype.GSSAPI, Checksum: []byte{0: 16, 20: services, 23: 0}}
	request, err := messages.NewAPReq(t.Ticket, t.key, c.authenticator)
	if err != nil {
		return nil, err
	}
	types.SetFlag(&request.APOptions, flags.APOptionMutualRequired)
	encoded, err := request.Marshal()
	if err != nil {
		return nil, err
	}
	c.request, err = asn1.Marshal(asn1.RawValue{Class: asn1.ClassApplication, IsCompound: true, Bytes: append([]byte(requestMark), encoded...)})
	return c, errors.Join(err, c.useKey(c.authenticator.SubKey))
}

func (c *Context) useKey(key types.EncryptionKey) (err error) {
	if !slices.Contains(aesTypes, key.KeyType) {
		return errors.New("the Kerberos session key is RC4 or DES, and Ladle needs AES: give the service's principal AES keys")
	}
	c.key = key
	c.cipher, err = crypto.GetEtype(key.KeyType)
	return err
}

// Request is the token that opens the exchange.
func (c *Context) Request() []byte { return c.request }

var errImpostor = errors.New("the server did not prove that it is the service named in its Kerberos principal")

// Accept checks the server's answer to Request.
func (c *Context) Accept(token []byte) error {
	var outer asn1.RawValue
	var reply messages.APRep
	var proof messages.EncAPRepPart
	_, err := asn1.Unmarshal(token, &outer)
	encoded, ok := bytes.CutPrefix(outer.Bytes, []byte(replyMark))
	if err != nil || !ok || reply.Unmarshal(encoded) != nil {
		return errImpostor
	}
	plain, err := c.decrypt(c.ticket.key, reply.EncPart.Cipher, keyusage.AP_REP_ENCPART)
	if err != nil || proof.Unmarshal(plain) != nil || proof.CTime.Unix() != c.authenticator.CTime.Unix() || proof.Cusec != c.authenticator.Cusec {
		return errImpostor
	}
	c.received = uint64(uint32(proof.SequenceNumber))
	if len(proof.Subkey.KeyValue) == 0 {
		return nil
	}
	c.keyFlag = flagAcceptorKey
	return c.useKey(proof.Subkey)
}

// A wrapped message starts with a header: a type, flags, a filler, a count of
// extra bytes, how far the rest is rotated, and a sequence number.
const (
	headerSize      = 16
	flagFromServer  = 1
	flagEncrypted   = 2
	flagAcceptorKey = 4
)

func header(flags byte, sequence uint64) []byte {
	return binary.BigEndian.AppendUint64([]byte{5, 4, flags, 0xff, 0, 0, 0, 0}, sequence)
}

// Wrap signs a message, and may encrypt it.
func (c *Context) Wrap(message []byte, encrypt bool) ([]byte, error) {
	head := header(c.keyFlag, c.sent)
	c.sent++
	if encrypt {
		head[2] |= flagEncrypted
		_, sealed, err := c.cipher.EncryptMessage(c.key.KeyValue, slices.Concat(message, head), keyusage.GSSAPI_INITIATOR_SEAL)
		return append(head, sealed...), err
	}
	signature, err := c.cipher.GetChecksumHash(c.key.KeyValue, slices.Concat(message, head), keyusage.GSSAPI_INITIATOR_SEAL)
	head[5] = byte(len(signature))
	return slices.Concat(head, message, signature), err
}

var errTampered = errors.New("a message was changed on its way")

// Unwrap checks the server's next message, and that it was encrypted if it must be.
func (c *Context) Unwrap(wrapped []byte, mustBeEncrypted bool) ([]byte, error) {
	if len(wrapped) <= headerSize {
		return nil, errTampered
	}
	head := header(wrapped[2]&flagEncrypted|flagFromServer|c.keyFlag, c.received)
	c.received++
	body, extra := wrapped[headerSize:], int(binary.BigEndian.Uint16(wrapped[4:]))
	rotation := int(binary.BigEndian.Uint16(wrapped[6:])) % len(body)
	body = slices.Concat(body[rotation:], body[:rotation])
	if head[2]&flagEncrypted != 0 {
		copy(head[4:6], wrapped[4:])
		plain, err := c.decrypt(c.key, body, keyusage.GSSAPI_ACCEPTOR_SEAL)
		if size := len(plain) - extra - headerSize; err == nil && size >= 0 && bytes.HasSuffix(plain, head) {
			return plain[:size], nil
		}
	} else if size := len(body) - extra; size >= 0 && !mustBeEncrypted {
		signature, err := c.cipher.GetChecksumHash(c.key.KeyValue, slices.Concat(body[:size], head), keyusage.GSSAPI_ACCEPTOR_SEAL)
		if err == nil && hmac.Equal(signature, body[size:]) {
			return body[:size], nil
		}
	}
	return nil, errTampered
}

// decrypt guards the library, which crashes on a text too short to hold its own checksum.
func (c *Context) decrypt(key types.EncryptionKey, sealed []byte, usage uint32) ([]byte, error) {
	if len(sealed) < c.cipher.GetConfounderByteSize()+headerSize+c.cipher.GetHMACBitLength()/8 {
		return nil, errTampered
	}
	return crypto.DecryptMessage(sealed, key, usage)
}
