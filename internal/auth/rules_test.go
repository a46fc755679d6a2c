package auth

import (
	"testing"

	"ladle/internal/auth/kerberos"
)

func TestShortNames(t *testing.T) {
	const rules = `RULE:[1:$1@$0](hdfs-prod@HOME)s/.*/hdfs/
		RULE:[2:$1@$0](nn@.*)s/.*/hdfs/ RULE:[1:$1@$0](.*@\QCORP.COM\E)s/@\QCORP.COM\E$///L
		RULE:[1:$1](.*\..*\..*)s/\./_/g RULE:[2:$2]s/^([a-z]+).*/$1x/
		DEFAULT RULE:[1:$1]s/^/guest-/`
	for principal, want := range map[string]string{
		"hdfs-prod@HOME": "hdfs", "nn/a.example@HOME": "hdfs", "Ann@CORP.COM": "ann", "a.b.c@HOME": "a_b_c",
		"svc/edge7@HOME": "edgex", "Etl@HOME": "Etl", "bob@AWAY": "guest-bob", "a/b/c@AWAY": "a",
	} {
		if got := shortName(kerberos.ParsePrincipal(principal, ""), rules, "HOME"); got != want {
			t.Errorf("%s is %s, want %s", principal, got, want)
		}
	}
}
