package metastore

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// Config says how to reach a Hive Metastore.
type Config struct {
	URIs string // thrift://host:port, several separated by commas
	User string // whom the server acts as, and the owner of what it creates
	// Settings looks up a key of hive-site.xml. It may be nil.
	Settings func(key string) string
}

const (
	defaultPort = "9083"
	// defaultTimeout is Hive's own limit on one call.
	defaultTimeout = 10 * time.Minute
)

// unsupported lists the settings that this client cannot honour, unless they have a harmless value.
var unsupported = []struct {
	key, feature string
	harmless     []string
}{
	{"sasl.enabled", "Kerberos (SASL)", []string{"false"}},
	{"client.auth.mode", "a login (SASL or JWT)", []string{"nosasl", "none"}},
	{"authentication", "a login (SASL or JWT)", []string{"nosasl", "none"}},
	{"use.SSL", "TLS", []string{"false"}},
	{"client.thrift.transport.mode", "Thrift over HTTP", []string{"binary"}},
	{"service.discovery.mode", "discovery through ZooKeeper", nil},
	{"catalog.default", "a catalog other than hive", []string{"hive"}},
}

// wire is what both ends must agree on, as Thrift negotiates nothing.
type wire struct {
	framed, compact bool
	timeout         time.Duration
}

// spellings returns a key as Hive 3 and later write it, which wins, and as Hive 2 does.
func spellings(suffix string) []string {
	return []string{"metastore." + suffix, "hive.metastore." + suffix}
}

func (c Config) get(key string) string {
	if c.Settings == nil {
		return ""
	}
	return strings.ToLower(c.Settings(key))
}

func (c Config) setting(suffix string) string {
	keys := spellings(suffix)
	return cmp.Or(c.get(keys[0]), c.get(keys[1]))
}

func (c Config) wire() (wire, error) {
	for _, u := range unsupported {
		for _, key := range spellings(u.key) {
			if value := c.get(key); value != "" && !slices.Contains(u.harmless, value) {
				return wire{}, fmt.Errorf("%s=%s asks for %s, which the metastore client does not support yet", key, value, u.feature)
			}
		}
	}
	timeout, err := parseTimeout(c.setting("client.socket.timeout"))
	return wire{
		framed:  c.setting("thrift.framed.transport.enabled") == "true",
		compact: c.setting("thrift.compact.protocol.enabled") == "true",
		timeout: cmp.Or(timeout, defaultTimeout),
	}, err
}

var timeUnits = map[string]time.Duration{
	"ms": time.Millisecond, "msec": time.Millisecond,
	"": time.Second, "s": time.Second, "sec": time.Second, "second": time.Second, "seconds": time.Second,
	"m": time.Minute, "min": time.Minute, "minute": time.Minute, "minutes": time.Minute,
	"h": time.Hour, "hour": time.Hour, "hours": time.Hour,
	"d": 24 * time.Hour, "day": 24 * time.Hour, "days": 24 * time.Hour,
}

// parseTimeout reads a time as Hive writes it, and gives 0 for none.
func parseTimeout(text string) (time.Duration, error) {
	if text == "" {
		return 0, nil
	}
	unit := strings.TrimLeftFunc(text, unicode.IsDigit)
	count, err := strconv.ParseInt(strings.TrimSuffix(text, unit), 10, 64)
	scale, known := timeUnits[strings.TrimSpace(unit)]
	if err != nil || !known {
		return 0, fmt.Errorf("hive.metastore.client.socket.timeout is %q: write a time such as 600s", text)
	}
	return time.Duration(min(count, int64(math.MaxInt64/scale))) * scale, nil
}

// addresses returns each server as host:port.
func (c Config) addresses() ([]string, error) {
	var addresses []string
	for _, uri := range strings.FieldsFunc(c.URIs, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		u, err := url.Parse(uri)
		switch {
		// These two are not quoted, since they may hold a password.
		case strings.HasPrefix(strings.ToLower(uri), "jdbc:"):
			return nil, errors.New("the metastore address is a JDBC URL, as of HiveServer2 or a database: give the Hive Metastore's own, such as thrift://host:9083")
		case strings.ContainsAny(uri, "@;?"):
			return nil, errors.New("the metastore address takes no user, password or parameters: write thrift://host:9083")
		case !strings.Contains(uri, "/"):
			return nil, fmt.Errorf("the metastore address %q has no scheme: write thrift://%s", uri, uri)
		case err != nil || u.Scheme != "thrift" || u.Hostname() == "":
			return nil, fmt.Errorf("the metastore address %q is not of the form thrift://host:9083", uri)
		}
		addresses = append(addresses, net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), defaultPort)))
	}
	if len(addresses) == 0 {
		return nil, errors.New("no metastore address was given: write thrift://host:9083")
	}
	return addresses, nil
}
