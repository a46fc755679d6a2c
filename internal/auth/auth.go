// Package auth finds out who this process is to a Hadoop cluster, and what proves it.
package auth

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"ladle/internal/auth/kerberos"
	"ladle/internal/auth/sasl"
	"ladle/internal/auth/token"
)

// The settings behind --principal and --keytab.
const (
	PrincipalKey = "ladle.kerberos.principal"
	KeytabKey    = "ladle.kerberos.keytab"
)

// MethodKey is the setting that says whether a cluster is secured.
const MethodKey = "hadoop.security.authentication"

// Sources is where an identity comes from.
type Sources struct {
	Setting, Getenv func(string) string
	Account         string // on this machine
	Etc             string // the directory of krb5.conf
}

// An Identity reads each kind of credential when it is first needed. It is safe for concurrent use.
type Identity struct {
	from Sources
	// Kerberos is the login with the keytab, or else the ticket cache.
	Kerberos func() (*kerberos.Login, error)
	// TokenFile is what Oozie or YARN handed over, and is empty if there is none.
	TokenFile func() (token.File, error)
}

// New touches no file.
func New(from Sources) *Identity {
	return &Identity{
		from: from,
		Kerberos: sync.OnceValues(func() (*kerberos.Login, error) {
			return kerberos.Open(kerberos.Options{
				Profile: cmp.Or(from.Getenv("KRB5_CONFIG"), filepath.Join(from.Etc, "krb5.conf")),
				Cache:   from.Getenv("KRB5CCNAME"), Keytab: from.Setting(KeytabKey), Principal: from.Setting(PrincipalKey),
			})
		}),
		TokenFile: sync.OnceValues(func() (token.File, error) {
			if path := from.Getenv(token.FileVariable); path != "" {
				return token.ReadFile(path)
			}
			return token.File{}, nil
		}),
	}
}

// Secured reports whether the cluster asks for more than a user's name.
func (id *Identity) Secured() bool { return strings.EqualFold(id.from.Setting(MethodKey), "kerberos") }

// Check refuses the ways of logging in that Ladle lacks.
func (id *Identity) Check() error {
	if method := id.from.Setting(MethodKey); method != "" && !id.Secured() && !strings.EqualFold(method, "simple") {
		return fmt.Errorf("%s is %q, and Ladle knows only simple and kerberos", MethodKey, method)
	}
	if id.from.Getenv("HADOOP_PROXY_USER") != "" {
		return errors.New("HADOOP_PROXY_USER is set, and Ladle cannot act for another user: unset it, and log in as that user")
	}
	return nil
}

// Protection is what hadoop.rpc.protection asks for.
func (id *Identity) Protection() (sasl.Protection, error) {
	const key = "hadoop.rpc.protection"
	return sasl.ParseProtection(key, id.from.Setting(key))
}

// Tokens lists the delegation tokens of a kind. There are none for one who named a keytab.
func (id *Identity) Tokens(kind string) ([]token.Token, error) {
	if id.from.Setting(KeytabKey) != "" {
		return nil, nil
	}
	file, err := id.TokenFile()
	return file.OfKind(kind), err
}

// User is the short name by which the cluster knows this process. Credentials
// that cannot be read are passed over here, and reported by the first login.
func (id *Identity) User() string {
	if id.Secured() {
		rules := id.from.Setting("hadoop.security.auth_to_local")
		if tokens, _ := id.Tokens(token.HDFS); len(tokens) > 0 {
			owner := kerberos.ParsePrincipal(tokens[0].Owner(), "")
			if owner.Realm == "" {
				return owner.Parts[0]
			}
			return shortName(owner, rules, "")
		}
		if login, err := id.Kerberos(); err == nil {
			return shortName(login.Principal, rules, login.DefaultRealm())
		}
	}
	return cmp.Or(id.from.Getenv("HADOOP_USER_NAME"), id.from.Account)
}
