// Package credstore reads the JCEKS files that "hadoop credential create" writes.
package credstore

import (
	"bytes"
	"crypto/cipher"
	"crypto/des"
	"crypto/md5"
	"crypto/sha1"
	"encoding/asn1"
	"errors"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// DefaultPassword is that of a store whose maker gave none.
const DefaultPassword = "none"

// ErrPassword means that a store's checksum is wrong, which a wrong password also causes.
var ErrPassword = errors.New("its password is wrong, or it is damaged")

var errDamaged = errors.New("it is damaged")

const (
	magic = "\xce\xce\xce\xce\x00\x00\x00\x02"
	// The kinds of entry.
	privateKey, certificate, secretKey = 1, 2, 3
	// maxRounds is Java's own limit on the work of making a key.
	maxRounds = 5_000_000
)

// Lookup returns the secret that a store holds under an alias, in any letter case, or "" if it has none.
func Lookup(store []byte, password, alias string) (string, error) {
	if !bytes.HasPrefix(store, []byte(magic)) || len(store) < len(magic)+sha1.Size {
		return "", errors.New("it is not a JCEKS file, such as hadoop credential create writes")
	}
	body := store[:len(store)-sha1.Size]
	if !bytes.Equal(checksum(body, password), store[len(body):]) {
		return "", ErrPassword
	}
	r := reader{String: body[len(magic):]}
	skipCertificate := func() { _, _ = r.text(), r.bytes() }
	for n := r.number(4); n > 0 && !r.failed; n-- {
		kind, name, _ := r.number(4), r.text(), r.take(8) // and its date
		switch kind {
		case privateKey:
			r.bytes()
			for n := r.number(4); n > 0 && !r.failed; n-- {
				skipCertificate()
			}
		case certificate:
			skipCertificate()
		case secretKey:
			if sealed := r.fields(); strings.EqualFold(name, alias) {
				return unseal(sealed, password)
			}
		default:
			r.check(false)
		}
	}
	if r.failed {
		return "", errDamaged
	}
	return "", nil
}

func checksum(body []byte, password string) []byte {
	wide, _ := unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewEncoder().Bytes([]byte(password)) // it replaces what is not text
	sum := sha1.Sum(slices.Concat(wide, []byte("Mighty Aphrodite"), body))
	return sum[:]
}

// unseal decrypts a SealedObject by Java's PBEWithMD5AndTripleDES.
func unseal(sealed map[string]any, password string) (string, error) {
	encoded, _ := sealed["encodedParams"].([]byte)
	content, _ := sealed["encryptedContent"].([]byte)
	var parameters struct {
		Salt   []byte
		Rounds int
	}
	_, err := asn1.Unmarshal(encoded, &parameters)
	if err != nil || len(parameters.Salt) != 8 || parameters.Rounds < 1 || parameters.Rounds > maxRounds || len(content)%des.BlockSize != 0 {
		return "", errDamaged
	}
	var derived []byte
	for digest := range slices.Chunk(parameters.Salt, 4) {
		for range parameters.Rounds {
			sum := md5.Sum(append(digest, password...))
			digest = sum[:]
		}
		derived = append(derived, digest...)
	}
	block, err := des.NewTripleDESCipher(derived[:24])
	if err != nil {
		return "", err
	}
	plain := make([]byte, len(content))
	cipher.NewCBCDecrypter(block, derived[24:]).CryptBlocks(plain, content)
	r := reader{String: plain}
	key := r.fields()
	for _, name := range []string{"key", "encoded"} {
		if secret, ok := key[name].([]byte); ok && !r.failed {
			return string(secret), nil
		}
	}
	return "", errDamaged
}
