//go:build linux

package main

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"os"
	"time"

	"software.sslmate.com/src/go-pkcs12"
)

// writeKeyStores saves the servers' certificate as server.p12, and has keytool
// put its authority in trust.jks and trust.p12.
func (s *stack) writeKeyStores(h home) error {
	pair, err := tls.LoadX509KeyPair(s.certFile(), s.keyFile())
	if err != nil {
		return err
	}
	archive, err := pkcs12.Modern2023.Encode(pair.PrivateKey, pair.Leaf, nil, s.password)
	if err != nil {
		return err
	}
	if err := s.install(jdk8); err != nil {
		return err
	}
	for name, kind := range map[string]string{"trust.jks": "JKS", "trust.p12": "PKCS12"} {
		keytool := s.command(jdk8.path("bin/keytool"), "-importcert", "-noprompt", "-file", s.caFile(),
			"-keystore", h.path(name), "-storetype", kind, "-storepass:env", "PASSWORD")
		keytool.Env = append(os.Environ(), "PASSWORD="+s.password)
		if err := finish(keytool); err != nil {
			return err
		}
	}
	return os.WriteFile(h.path("server.p12"), archive, 0o600)
}

// writeJWT saves a signed token for the user etl as jwt, and the key that checks it as jwks.json.
func writeJWT(h home) error {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return err
	}
	encode := base64.RawURLEncoding.EncodeToString
	signed := encode([]byte(`{"alg":"RS256","kid":"test"}`)) + "." +
		encode(fmt.Appendf(nil, `{"sub":"etl","exp":%d}`, time.Now().AddDate(0, 1, 0).Unix()))
	digest := sha256.Sum256([]byte(signed))
	signature, err := rsa.SignPKCS1v15(nil, key, crypto.SHA256, digest[:])
	if err != nil {
		return err
	}
	return writeFiles(h.dir, map[string]string{
		"jwt":       signed + "." + encode(signature),
		"jwks.json": fmt.Sprintf(`{"keys":[{"kty":"RSA","alg":"RS256","kid":"test","e":"AQAB","n":%q}]}`, encode(key.N.Bytes())),
	})
}
