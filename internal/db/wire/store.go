package wire

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"os"
	"strings"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"software.sslmate.com/src/go-pkcs12"
)

// A Store is a file of certificates and keys: PEM, DER, PKCS #12 or JKS.
type Store struct {
	Path     string // or a file: URL, or PEM text
	Password string
}

const pemMark = "-----BEGIN "

var jksMagic = []byte{0xfe, 0xed, 0xfe, 0xed}

func (s Store) name() string {
	if strings.Contains(s.Path, pemMark) {
		return "the URL"
	}
	return s.Path
}

// Authorities returns the certificates in s, as roots to trust.
func (s Store) Authorities() (*x509.CertPool, error) {
	text, err := s.pem()
	pool := x509.NewCertPool()
	if err == nil && !pool.AppendCertsFromPEM(text) {
		err = errors.New("it holds no certificate")
	}
	return pool, err
}

func (s Store) identity(keyFile string) (tls.Certificate, error) {
	text, err := s.pem()
	key := text
	if err == nil && keyFile != "" {
		key, err = Store{Path: keyFile, Password: s.Password}.pem()
	}
	if err != nil {
		return tls.Certificate{}, err
	}
	if bytes.Contains(key, []byte("ENCRYPTED")) {
		return tls.Certificate{}, errors.New("its key is encrypted: put the key and the certificate in a PKCS #12 file")
	}
	return tls.X509KeyPair(text, key)
}

// pem returns the contents of s as PEM, with a key's own certificates first.
func (s Store) pem() ([]byte, error) {
	if strings.Contains(s.Path, pemMark) {
		return []byte(s.Path), nil
	}
	data, err := os.ReadFile(strings.TrimPrefix(strings.TrimPrefix(s.Path, "file://"), "file:"))
	if err != nil || bytes.Contains(data, []byte(pemMark)) {
		return bytes.TrimPrefix(data, []byte("\ufeff")), err
	}
	if bytes.HasPrefix(data, jksMagic) {
		return fromJKS(data, []byte(s.Password))
	}
	if _, err := x509.ParseCertificate(data); err == nil {
		return encode("CERTIFICATE", data), nil
	}
	if _, err := x509.ParsePKCS8PrivateKey(data); err == nil {
		return encode("PRIVATE KEY", data), nil
	}
	return fromPKCS12(data, s.Password)
}

func encode(kind string, der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})
}

func fromPKCS12(data []byte, password string) (text []byte, err error) {
	key, leaf, certificates, err := pkcs12.DecodeChain(data, password)
	if err == nil {
		var der []byte
		der, err = x509.MarshalPKCS8PrivateKey(key)
		text = append(encode("PRIVATE KEY", der), encode("CERTIFICATE", leaf.Raw)...)
	} else {
		certificates, err = pkcs12.DecodeTrustStore(data, password)
	}
	for _, c := range certificates {
		text = append(text, encode("CERTIFICATE", c.Raw)...)
	}
	return text, err
}

func fromJKS(data, password []byte) ([]byte, error) {
	store := keystore.New(keystore.WithOrderedAliases())
	if err := store.Load(bytes.NewReader(data), password); err != nil {
		return nil, errors.New("its password is wrong or missing, or it is damaged")
	}
	var own, trusted []byte
	for _, alias := range store.Aliases() {
		if entry, err := store.GetTrustedCertificateEntry(alias); err == nil {
			trusted = append(trusted, encode("CERTIFICATE", entry.Certificate.Content)...)
		} else if entry, err := store.GetPrivateKeyEntry(alias, password); err == nil && own == nil {
			own = encode("PRIVATE KEY", entry.PrivateKey)
			for _, c := range entry.CertificateChain {
				own = append(own, encode("CERTIFICATE", c.Content)...)
			}
		}
	}
	return append(own, trusted...), nil
}
