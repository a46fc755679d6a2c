package kerberos

import (
	"strings"

	"github.com/jcmturner/gokrb5/v8/iana/nametype"
	"github.com/jcmturner/gokrb5/v8/types"
)

// A Principal is a user or a service, as in hive/host@REALM.
type Principal struct {
	Parts []string
	Realm string // empty if it was not given
}

// ParsePrincipal reads a name in which, as in Hadoop's settings, _HOST stands for host.
func ParsePrincipal(text, host string) Principal {
	name, realm, _ := strings.Cut(text, "@")
	p := Principal{strings.Split(name, "/"), realm}
	if len(p.Parts) == 2 && p.Parts[1] == "_HOST" {
		p.Parts[1] = strings.ToLower(host)
	}
	return p
}

func (p Principal) String() string {
	return strings.TrimSuffix(strings.Join(p.Parts, "/")+"@"+p.Realm, "@")
}

func (p Principal) name() types.PrincipalName {
	return types.PrincipalName{NameType: nametype.KRB_NT_PRINCIPAL, NameString: p.Parts}
}

// granter is the service that gives the users of one realm tickets for another, or for their own.
func granter(target, home string) Principal { return Principal{[]string{"krbtgt", target}, home} }
