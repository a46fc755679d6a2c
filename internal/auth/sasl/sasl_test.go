package sasl

import (
	"fmt"
	"strings"
	"testing"

	"ladle/internal/auth/token"
)

func TestNoWeakerLevelIsChosen(t *testing.T) {
	for _, c := range []struct{ wanted, offered, chosen string }{
		{"", "auth-conf,auth", "qop=auth"},
		{"Privacy, authentication", "auth,auth-conf", `qop=auth-conf,cipher="rc4"`},
		{"integrity", "auth,auth-conf", `qop=auth-conf,cipher="rc4"`},
		{"integrity,privacy", "auth", "key asks for integrity, and the server offers only [authentication]: use the cluster's own configuration"},
	} {
		p, err := ParseProtection("key", c.wanted)
		if err != nil {
			t.Fatal(err)
		}
		response, err := Digest(token.Token{}, "p", "h", p).Step(fmt.Appendf(nil, `realm="r",nonce="n",qop=%q,cipher="3des,rc4"`, c.offered))
		if got := strings.TrimSuffix(fmt.Sprint(string(response), err), "<nil>"); !strings.HasSuffix(got, c.chosen) {
			t.Errorf("%q of %q gave %s", c.wanted, c.offered, got)
		}
	}
}

func TestDigestLayerNoticesChanges(t *testing.T) {
	for _, level := range []Level{Integrity, Privacy} {
		d := &digest{secret: hash("secret"), level: level}
		pair := func() (server, client Layer) { return &digestLayer{out: d.direction("server-to-client")}, d.Layer() }
		server, client := pair()
		wrapped, _ := server.Wrap([]byte("a reply"))
		if got, err := client.Unwrap(wrapped); string(got) != "a reply" || strings.Contains(string(wrapped), "reply") != (level == Integrity) {
			t.Errorf("%s: %q gave %q, %v", level, wrapped, got, err)
		}
		if _, err := client.Unwrap(wrapped); err == nil {
			t.Errorf("%s: a message was taken twice", level)
		}
		for i := range wrapped {
			_, client := pair()
			wrapped[i] ^= 1
			if _, err := client.Unwrap(wrapped); err == nil {
				t.Errorf("%s: byte %d can be changed", level, i)
			}
			wrapped[i] ^= 1
		}
	}
}

func FuzzDigest(f *testing.F) {
	f.Add([]byte(`realm="r",nonce="n",qop="auth-conf",cipher="rc4"`), []byte("rspauth=00"))
	f.Fuzz(func(t *testing.T, challenge, proof []byte) {
		d := Digest(token.Token{Password: []byte("secret")}, "p", "h", Protection{})
		_, _ = d.Step(challenge)
		if _, _ = d.Step(proof); d.Done() {
			t.Errorf("%q passed for the server's proof", proof)
		}
	})
}
