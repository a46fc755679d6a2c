package hdfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"path"
	"slices"
	"strings"

	"ladle/internal/auth"
	"ladle/internal/auth/kerberos"
	"ladle/internal/auth/sasl"
	"ladle/internal/auth/token"
	"ladle/internal/hadoopconf"
	"ladle/internal/hadooprpc"
)

// chooseLogin prefers a delegation token for this file system to Kerberos, as Hadoop does.
func chooseLogin(ctx context.Context, conf *hadoopconf.Conf, authority string, nameNodes []string) (hadooprpc.Login, error) {
	id := conf.Identity()
	protection, err := id.Protection()
	login := hadooprpc.Login{User: id.User(), Protection: protection, AllowSimple: isSet(conf, "ipc.client.fallback-to-simple-auth-allowed")}
	if err := cmp.Or(id.Check(), err); err != nil {
		return login, err
	}
	if !id.Secured() {
		if login.User == "" {
			return login, errors.New("HDFS needs a user name, and this account has none: set HADOOP_USER_NAME")
		}
		return login, nil
	}
	tokens, err := id.Tokens(token.HDFS)
	if login.Token = pickToken(ctx, tokens, authority, nameNodes); login.Token != nil || err != nil {
		return login, err
	}
	credentials, err := id.Kerberos()
	if err != nil && len(tokens) > 0 {
		err = fmt.Errorf("%s holds no token for hdfs://%s, only %v, and %w", token.FileVariable, authority, tokens, err)
	}
	login.Kerberos = func(ctx context.Context, service, host string) (sasl.SecurityContext, error) {
		principal, err := nameNodePrincipal(conf, service, host)
		if err != nil {
			return nil, err
		}
		return credentials.Begin(ctx, principal)
	}
	return login, err
}

// pickToken finds a token by its service, which is a name service, or an address by name or by number.
func pickToken(ctx context.Context, tokens []token.Token, authority string, nameNodes []string) *token.Token {
	if len(tokens) == 0 {
		return nil
	}
	find := func(service string) int {
		return slices.IndexFunc(tokens, func(t token.Token) bool { return strings.EqualFold(t.Service, service) })
	}
	if i := find("ha-hdfs:" + authority); i >= 0 {
		return &tokens[i]
	}
	for _, address := range nameNodes {
		host, port, _ := net.SplitHostPort(address)
		numbers, _ := net.DefaultResolver.LookupHost(ctx, host) // connecting reports an unknown host
		for _, spelling := range append(numbers, host) {
			if i := find(net.JoinHostPort(spelling, port)); i >= 0 {
				return &tokens[i]
			}
		}
	}
	return nil
}

// nameNodePrincipal completes the name that a NameNode gives itself. Like Hadoop,
// it takes any name unless a pattern is set.
func nameNodePrincipal(conf *hadoopconf.Conf, service, host string) (kerberos.Principal, error) {
	const key = "dfs.namenode.kerberos.principal"
	p := kerberos.Principal{Parts: []string{service, host}, Realm: kerberos.ParsePrincipal(conf.Get(key), host).Realm}
	pattern := cmp.Or(conf.Get(key+".pattern"), "*")
	if !matches(pattern, p.String()) {
		return p, fmt.Errorf("it calls itself %s, which does not match %s.pattern", p, key)
	}
	return p, nil
}

// matches applies one of Hadoop's globs, in which * also spans a slash, and {a,b} is a choice.
func matches(pattern, name string) bool {
	if before, rest, ok := strings.Cut(pattern, "{"); ok {
		choices, after, _ := strings.Cut(rest, "}")
		return slices.ContainsFunc(strings.Split(choices, ","), func(choice string) bool { return matches(before+choice+after, name) })
	}
	matched, _ := path.Match(strings.ReplaceAll(pattern, "/", " "), strings.ReplaceAll(name, "/", " ")) // a bad pattern matches nothing
	return matched
}

var encryptedTransfer = sasl.Protection{Key: "dfs.encrypt.data.transfer", Levels: []sasl.Level{sasl.Privacy}}

func dataProtection(conf *hadoopconf.Conf) (sasl.Protection, error) {
	if isSet(conf, encryptedTransfer.Key) {
		return encryptedTransfer, nil
	}
	const key = "dfs.data.transfer.protection"
	p, err := sasl.ParseProtection(key, conf.Get(key))
	switch {
	case err != nil || conf.Identity().Secured():
		return p, err
	case p.Least() > sasl.Authentication:
		return p, fmt.Errorf("%s, which needs Kerberos, but %s is not kerberos", p, auth.MethodKey)
	}
	return sasl.Protection{}, nil
}
