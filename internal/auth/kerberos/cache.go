package kerberos

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/crypto/cryptobyte"

	"ladle/internal/smallfile"
)

const loginAdvice = "run kinit, or give --principal and --keytab"

// cachePath finds the file that kinit writes.
func cachePath(name string, p *profile) (string, error) {
	uid := strconv.Itoa(os.Getuid())
	name = cmp.Or(name, strings.NewReplacer("%{uid}", uid, "%{euid}", uid, "%{USERID}", uid, "%{TEMP}", "/tmp").
		Replace(cmp.Or(p.get("libdefaults", "default_ccache_name"), "/tmp/krb5cc_%{uid}")))
	kind, path, hasKind := strings.Cut(name, ":")
	switch {
	case !hasKind || strings.Contains(kind, "/"):
		return name, nil
	case kind == "FILE":
		return path, nil
	case kind == "DIR" && strings.HasPrefix(path, ":"):
		return path[1:], nil
	case kind == "DIR":
		primary, _ := smallfile.Read(filepath.Join(path, "primary")) // without one, the cache has its default name
		return filepath.Join(path, cmp.Or(strings.TrimSpace(string(primary)), "tkt")), nil
	}
	return "", fmt.Errorf("the Kerberos ticket cache is of the kind %s, which Ladle cannot read: export KRB5CCNAME=FILE:/tmp/krb5cc_%s and %s", kind, uid, loginAdvice)
}

func readCache(path string) (*ticket, error) {
	data, err := smallfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no Kerberos ticket in %s: %s", path, loginAdvice)
	}
	var t *ticket
	if err == nil {
		t, err = parseCache(data)
	}
	if err != nil {
		return nil, fmt.Errorf("the Kerberos ticket cache %s: %w: %s", path, err, loginAdvice)
	}
	return t, nil
}

// A cacheReader takes apart version 4 of MIT's file format. After a fault it gives zeros.
// The library's reader crashes on a file that is cut short, as one is while kinit writes it.
type cacheReader struct {
	cryptobyte.String
	failed bool
}

func (r *cacheReader) check(ok bool) {
	if !ok {
		r.String, r.failed = nil, true
	}
}

func (r *cacheReader) number() (n uint32) {
	r.check(r.ReadUint32(&n))
	return n
}

func (r *cacheReader) short() (n uint16) {
	r.check(r.ReadUint16(&n))
	return n
}

func (r *cacheReader) data() (b []byte) {
	r.check(r.ReadBytes(&b, int(r.number())))
	return b
}

func (r *cacheReader) time() time.Time { return time.Unix(int64(r.number()), 0) }

func (r *cacheReader) principal() (p Principal) {
	r.number() // the kind of name
	count := r.number()
	p.Realm = string(r.data())
	for ; count > 0 && !r.failed; count-- {
		p.Parts = append(p.Parts, string(r.data()))
	}
	return p
}

// parseCache returns the ticket-granting ticket of the cache's owner.
func parseCache(data []byte) (*ticket, error) {
	r := cacheReader{String: data}
	r.check(r.short() == 0x0504 && r.Skip(int(r.short())))
	owner := r.principal()
	var found *ticket
	for !r.Empty() {
		t := &ticket{client: r.principal()}
		server := r.principal()
		t.key.KeyType, t.key.KeyValue = int32(r.short()), r.data()
		_, _, t.end, t.renewUntil = r.time(), r.time(), r.time(), r.time()
		r.check(r.Skip(1 + 4)) // the flags
		for range 2 {          // addresses, then authorization data
			for count := r.number(); count > 0 && !r.failed; count-- {
				_, _ = r.short(), r.data()
			}
		}
		encoded, _ := r.data(), r.data()
		if !r.failed && server.String() == granter(owner.Realm, owner.Realm).String() && len(t.client.Parts) > 0 {
			r.check(t.Unmarshal(encoded) == nil)
			found = t
		}
	}
	switch {
	case r.failed:
		return nil, errors.New("it is damaged, or is no ticket cache")
	case found == nil:
		return nil, errors.New("it holds no ticket-granting ticket")
	}
	return found, nil
}
