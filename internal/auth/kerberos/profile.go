package kerberos

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"ladle/internal/smallfile"
)

// maxFiles is far above real use, and ends a circle of includes.
const maxFiles = 200

// A profile is the settings of krb5.conf, each under its section, groups and name.
// The library's own reader follows no includes, and rejects values that MIT's defaults hold.
type profile struct {
	values map[string][]string
	files  int
}

func profileKey(path ...string) string { return strings.Join(path, "\n") }

// readProfile reads a list of files, as in KRB5_CONFIG. With none, DNS may still know the realm.
func readProfile(paths string) (*profile, error) {
	p := &profile{values: map[string][]string{}}
	for _, path := range filepath.SplitList(paths) {
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := p.readFile(path); err != nil {
			return nil, fmt.Errorf("Kerberos configuration %s: %w", path, err) //nolint:staticcheck // a name
		}
	}
	return p, nil
}

func (p *profile) readFile(path string) error {
	if p.files++; p.files > maxFiles {
		return fmt.Errorf("more than %d files are included; does one include itself?", maxFiles)
	}
	data, err := smallfile.Read(path)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if err != nil {
		return err
	}
	return p.parse(string(data), p.include)
}

var includedName = regexp.MustCompile(`^([\w-]+|[^.].*\.conf)$`)

func (p *profile) include(directive, path string) error {
	if directive == "include" {
		return p.readFile(path)
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if err == nil && !entry.IsDir() && includedName.MatchString(entry.Name()) {
			err = p.readFile(filepath.Join(path, entry.Name()))
		}
	}
	return err
}

// maxNesting is far above the three levels that any setting has.
const maxNesting = 16

func (p *profile) parse(text string, include func(directive, path string) error) error {
	var groups []string // the section first
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n") {
		line = strings.TrimSpace(line)
		name, value, assigns := strings.Cut(line, "=")
		name, value = strings.TrimRight(name, "* \t"), strings.TrimSpace(value)
		switch words := strings.Fields(line); {
		case line == "" || line[0] == '#' || line[0] == ';' || line == "{":
		case len(words) > 1 && !assigns && (words[0] == "include" || words[0] == "includedir"):
			if err := include(words[0], strings.TrimSpace(line[len(words[0]):])); err != nil {
				return err
			}
		case line[0] == '[':
			section, _, _ := strings.Cut(line[1:], "]")
			groups = []string{strings.ToLower(section)}
		case line[0] == '}' && len(groups) > 1:
			groups = groups[:len(groups)-1]
		case !assigns || groups == nil || len(groups) > maxNesting:
			return fmt.Errorf("line %d is not a [section], or a name = value within one", i+1)
		case value == "" && groups[0] == "realms" && len(groups) == 1, strings.HasPrefix(value, "{"):
			groups = append(groups, name)
		case value != "":
			// Each setting that Ladle reads is one word, which people follow with comments.
			key := profileKey(append(slices.Clone(groups), name)...)
			p.values[key] = append(p.values[key], strings.Trim(strings.Fields(value)[0], `"`))
		}
	}
	return nil
}

func (p *profile) get(path ...string) string { return cmp.Or(p.values[profileKey(path...)]...) }

func (p *profile) defaultRealm() string { return p.get("libdefaults", "default_realm") }

// realmOf finds a host in [domain_realm], or gives "".
func (p *profile) realmOf(host string) string {
	realm := p.get("domain_realm", host)
	for _, domain, more := strings.Cut(host, "."); more && realm == ""; _, domain, more = strings.Cut(domain, ".") {
		realm = cmp.Or(p.get("domain_realm", "."+domain), p.get("domain_realm", domain))
	}
	return realm
}

// aesTypes are the kinds of key with which a connection can be protected.
var aesTypes = []int32{
	etypeID.AES256_CTS_HMAC_SHA1_96, etypeID.AES128_CTS_HMAC_SHA1_96, etypeID.AES256_CTS_HMAC_SHA384_192, etypeID.AES128_CTS_HMAC_SHA256_128,
}

// libraryConfig is what the library needs in order to talk to one realm.
func (p *profile) libraryConfig(realm string) *config.Config {
	c := config.New()
	c.LibDefaults.DefaultRealm = realm
	c.LibDefaults.DefaultTGSEnctypeIDs = aesTypes
	c.LibDefaults.UDPPreferenceLimit = 2 // TCP first, as the library cuts a large UDP reply short
	lookup := strings.ToLower(cmp.Or(p.get("libdefaults", "dns_lookup_kdc"), p.get("libdefaults", "dns_fallback")))
	c.LibDefaults.DNSLookupKDC = !slices.Contains([]string{"false", "no", "n", "nil", "off", "0"}, lookup)
	var kdcs []string
	for _, kdc := range p.values[profileKey("realms", realm, "kdc")] {
		kdc = strings.TrimPrefix(strings.TrimPrefix(kdc, "tcp/"), "udp/")
		if _, _, err := net.SplitHostPort(kdc); err != nil {
			kdc = net.JoinHostPort(strings.Trim(kdc, "[]"), "88")
		}
		kdcs = append(kdcs, kdc)
	}
	c.Realms = []config.Realm{{Realm: realm, KDC: kdcs}}
	return c
}
