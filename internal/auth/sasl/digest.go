package sasl

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/rand"
	"crypto/rc4"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"ladle/internal/auth/token"
)

type digest struct {
	user, password, uri string
	protection          Protection

	secret []byte // H(A1)
	proof  string // what the server must send
	level  Level
	done   bool
}

// Digest logs in with a token, by DIGEST-MD5 (RFC 2831). The server names itself by a protocol and a host.
func Digest(t token.Token, protocol, host string, p Protection) Mechanism {
	encode := base64.StdEncoding.EncodeToString
	return &digest{user: encode(t.Identifier), password: encode(t.Password), uri: protocol + "/" + host, protection: p}
}

func (d *digest) Name() string { return "DIGEST-MD5" }
func (d *digest) Done() bool   { return d.done }

var (
	directivePattern = regexp.MustCompile(`([\w-]+)=(?:"([^"]*)"|([^,]*))`)
	qops             = []string{"auth", "auth-int", "auth-conf"} // by level
)

func (d *digest) Step(challenge []byte) ([]byte, error) {
	said := map[string]string{}
	for _, m := range directivePattern.FindAllStringSubmatch(string(challenge), -1) {
		said[m[1]] = m[2] + m[3]
	}
	switch {
	case d.secret == nil && len(challenge) == 0:
		return nil, nil
	case d.secret == nil:
		return d.respond(said)
	case !hmac.Equal([]byte(said["rspauth"]), []byte(d.proof)):
		return nil, errors.New("the server does not know the token's secret")
	}
	d.done = true
	return nil, nil
}

func (d *digest) respond(said map[string]string) (response []byte, err error) {
	var offered []Level
	for level, qop := range qops {
		if slices.Contains(strings.Split(said["qop"], ","), qop) || said["qop"] == "" && level == 0 {
			offered = append(offered, Level(level))
		}
	}
	if d.level, err = d.protection.choose(offered); err != nil {
		return nil, err
	}
	qop, nonce, ownNonce := qops[d.level], said["nonce"], rand.Text()
	d.secret = hash("%s:%s:%s", hash("%s:%s:%s", d.user, said["realm"], d.password), nonce, ownNonce)
	sign := func(method string) string {
		request := method + ":" + d.uri
		if d.level > Authentication {
			request += ":" + strings.Repeat("0", 32)
		}
		return fmt.Sprintf("%x", hash("%x:%s:00000001:%s:%s:%x", d.secret, nonce, ownNonce, qop, hash("%s", request)))
	}
	d.proof = sign("")
	response = fmt.Appendf(nil, `charset=utf-8,username=%q,realm=%q,nonce=%q,nc=00000001,cnonce=%q,digest-uri=%q,maxbuf=%d,response=%s,qop=%s`,
		d.user, said["realm"], nonce, ownNonce, d.uri, maxMessage, sign("AUTHENTICATE"), qop)
	if d.level == Privacy {
		if !slices.Contains(strings.Split(said["cipher"], ","), "rc4") {
			return nil, fmt.Errorf("for a token's login the server offers the ciphers %q, and Ladle has only rc4: log in with Kerberos", said["cipher"])
		}
		response = append(response, `,cipher="rc4"`...)
	}
	return response, nil
}

func hash(format string, parts ...any) []byte {
	sum := md5.Sum(fmt.Appendf(nil, format, parts...))
	return sum[:]
}

func (d *digest) Layer() Layer {
	if d.level == Authentication {
		return nil
	}
	return &digestLayer{out: d.direction("client-to-server"), in: d.direction("server-to-client")}
}

// A direction is the keys and the count of the messages that go one way.
type direction struct {
	signingKey []byte
	cipher     *rc4.Cipher // nil if messages are only signed
	count      uint32
}

func (d *digest) direction(name string) direction {
	way := direction{signingKey: hash("%sDigest session key to %s signing key magic constant", d.secret, name)}
	if d.level == Privacy {
		way.cipher, _ = rc4.NewCipher(hash("%sDigest H(A1) to %s sealing key magic constant", d.secret, name)) // 16 bytes are a valid key
	}
	return way
}

// A wrapped message ends in a signature, which is encrypted with it, and a trailer, which is not.
const signatureSize, trailerSize = 10, 6

func (d *direction) seal(message []byte) []byte {
	count := binary.BigEndian.AppendUint32(nil, d.count)
	d.count++
	mac := hmac.New(md5.New, d.signingKey)
	mac.Write(count)
	mac.Write(message)
	return slices.Concat(mac.Sum(nil)[:signatureSize], []byte{0, 1}, count)
}

func (d *direction) crypt(wrapped []byte) {
	if body := wrapped[:len(wrapped)-trailerSize]; d.cipher != nil {
		d.cipher.XORKeyStream(body, body)
	}
}

type digestLayer struct{ out, in direction }

func (l *digestLayer) Wrap(message []byte) ([]byte, error) {
	wrapped := slices.Concat(message, l.out.seal(message))
	l.out.crypt(wrapped)
	return wrapped, nil
}

func (l *digestLayer) Unwrap(wrapped []byte) ([]byte, error) {
	if size := len(wrapped) - signatureSize - trailerSize; size >= 0 {
		wrapped = slices.Clone(wrapped)
		if l.in.crypt(wrapped); hmac.Equal(wrapped[size:], l.in.seal(wrapped[:size])) {
			return wrapped[:size], nil
		}
	}
	return nil, errors.New("a message was changed on its way")
}
