package wire

import (
	"bytes"
	"crypto/x509"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"software.sslmate.com/src/go-pkcs12"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestRoutes(t *testing.T) {
	for mode, want := range map[Mode]string{
		Unstated: "[false true true false]", Disable: "[false false]", Allow: "[false true false true]",
		Prefer: "[true false true false]", Require: "[true true]", VerifyCA: "[true true]", VerifyFull: "[true true]",
	} {
		var secure []bool
		for _, route := range must(TLS{Mode: mode}.Routes([]string{"[::1]:1", "db.example:1"})) {
			secure = append(secure, route.TLS != nil)
		}
		if fmt.Sprint(secure) != want {
			t.Errorf("mode %d: got %v, want %s", mode, secure, want)
		}
	}
}

func TestStores(t *testing.T) {
	server := httptest.NewTLSServer(nil)
	server.Close()
	certificate, key := server.Certificate(), server.TLS.Certificates[0].PrivateKey
	keyDER := must(x509.MarshalPKCS8PrivateKey(key))
	const password = "changeit"
	file := func(data []byte) Store {
		path := filepath.Join(t.TempDir(), "store")
		must(0, os.WriteFile(path, data, 0o600))
		return Store{Path: "file://" + path, Password: password}
	}
	var jks bytes.Buffer
	store, entry := keystore.New(), keystore.Certificate{Type: "X509", Content: certificate.Raw}
	must(0, store.SetTrustedCertificateEntry("a", keystore.TrustedCertificateEntry{Certificate: entry}))
	must(0, store.SetPrivateKeyEntry("b", keystore.PrivateKeyEntry{PrivateKey: keyDER, CertificateChain: []keystore.Certificate{entry}}, []byte(password)))
	must(0, store.Store(&jks, []byte(password)))
	text := bytes.ReplaceAll(encode("CERTIFICATE", certificate.Raw), []byte("\n"), []byte("\r\n"))

	for name, options := range map[string]TLS{
		"PEM": {Roots: file(append([]byte("\ufeff"), text...)), Client: file(text), ClientKey: file(encode("PRIVATE KEY", keyDER)).Path},
		"DER": {Roots: file(certificate.Raw), Client: file(certificate.Raw), ClientKey: file(keyDER).Path},
		"JKS": {Roots: file(jks.Bytes()), Client: file(jks.Bytes())},
		"PKCS12": {
			Roots:  file(must(pkcs12.Modern.EncodeTrustStore([]*x509.Certificate{certificate}, password))),
			Client: file(must(pkcs12.Modern.Encode(key, certificate, nil, password))),
		},
	} {
		routes, err := options.Routes([]string{"localhost:1"})
		if err != nil || len(routes) != 1 || len(routes[0].TLS.Certificates) != 1 || verifyChain([]*x509.Certificate{certificate}, routes[0].TLS.RootCAs) != nil {
			t.Errorf("%s: got %v, %v", name, routes, err)
		}
		options.Roots.Password = "wrong"
		if _, err := options.Routes(nil); (err != nil) != (name == "JKS" || name == "PKCS12") {
			t.Errorf("%s with a wrong password: got %v", name, err)
		}
	}
}
