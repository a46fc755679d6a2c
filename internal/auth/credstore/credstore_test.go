package credstore

import (
	"errors"
	"slices"
	"testing"
)

// entry is a secret key whose object has one field, a byte array, and so cannot be unsealed.
const entry = "\x00\x00\x00\x03\x00\x01a12345678\xac\xed\x00\x05" +
	"\x73\x72\x00\x01C12345678\x02\x00\x01[\x00\x0dencodedParams\x74\x00\x02[B\x78\x70" +
	"\x75\x72\x00\x02[B12345678\x02\x00\x00\x78\x70\x00\x00\x00\x01x"

func signed(entries []byte) []byte {
	body := slices.Concat([]byte(magic), entries)
	return append(body, checksum(body, DefaultPassword)...)
}

func TestFaultsAreTold(t *testing.T) {
	store := signed([]byte("\x00\x00\x00\x01" + entry))
	for _, c := range []struct {
		store           []byte
		password, alias string
		want            error
	}{
		{store, DefaultPassword, "b", nil}, {store, DefaultPassword, "A", errDamaged}, {store, "other", "b", ErrPassword},
		{signed([]byte("\x00\x00\x00\x02" + entry)), DefaultPassword, "b", errDamaged},
	} {
		if secret, err := Lookup(c.store, c.password, c.alias); secret != "" || !errors.Is(err, c.want) {
			t.Errorf("alias %s gave %q, %v, want %v", c.alias, secret, err, c.want)
		}
	}
}

func FuzzLookup(f *testing.F) {
	f.Add([]byte("\x00\x00\x00\x01" + entry))
	f.Fuzz(func(t *testing.T, entries []byte) {
		if secret, _ := Lookup(signed(entries), DefaultPassword, "a"); secret != "" {
			t.Errorf("%x holds the secret %q", entries, secret)
		}
	})
}
