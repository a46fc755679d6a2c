//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
)

var krb5 = conda("krb5", "krb5=1.21.3")

const (
	realm = "LADLE.TEST"
	// trustedRealm stands for a company's directory, whose users the cluster's realm accepts.
	trustedRealm = "CORP.TEST"
)

// startKDC serves both realms, and returns the directory of krb5.conf and the keytabs.
func (s *stack) startKDC() (string, error) {
	if err := s.install(krb5); err != nil {
		return "", err
	}
	s.export("KERBEROS_TOOLS", krb5.path("bin"))
	h, err := s.newHome("kdc")
	if err != nil {
		return "", err
	}
	var clientRealms, serverRealms string
	for _, name := range []string{realm, trustedRealm} {
		clientRealms += fmt.Sprintf("%s = {\n kdc = %s\n}\n", name, h.addr())
		serverRealms += fmt.Sprintf("%s = {\n database_name = %s\n key_stash_file = %[2]s.stash\n max_renewable_life = 7d\n"+
			" default_principal_flags = +preauth\n}\n", name, h.path(name))
	}
	err = writeFiles(h.dir, map[string]string{
		"krb5.conf": "[libdefaults]\n default_realm = " + realm + "\n dns_lookup_kdc = false\n dns_canonicalize_hostname = false\n" +
			"[realms]\n" + clientRealms + "[domain_realm]\n localhost = " + realm + "\n",
		"kdc.conf": fmt.Sprintf("[kdcdefaults]\n kdc_listen = %s\n kdc_tcp_listen = %[1]s\n[logging]\n kdc = STDERR\n[realms]\n%s", h.addr(), serverRealms),
	})
	if err != nil {
		return "", err
	}
	tool := func(name string, args ...string) *exec.Cmd {
		cmd := s.command(krb5.path("sbin/"+name), args...)
		cmd.Dir, cmd.Env = h.dir, append(os.Environ(), "KRB5_CONFIG="+h.path("krb5.conf"), "KRB5_KDC_PROFILE="+h.path("kdc.conf"))
		return cmd
	}
	account := func(keytab, options, principal string) string {
		return fmt.Sprintf("addprinc -pw %s %s %s\nktadd -norandkey -k %s.keytab %[3]s\n", s.password, options, principal, keytab)
	}
	trust := fmt.Sprintf("addprinc -pw %s krbtgt/%s@%s\n", s.password, realm, trustedRealm)
	for name, script := range map[string]string{
		realm: trust + account("hadoop", "", "hadoop/localhost") + account("hadoop", "", "HTTP/localhost") + account("etl", "", "etl") +
			account("brief", `-maxlife "20 seconds"`, "brief") + account("sha2", "-e aes256-cts-hmac-sha384-192:normal", "sha2"),
		trustedRealm: trust + account("ann", "", "Ann"),
	} {
		if err := finish(tool("kdb5_util", "-r", name, "-P", s.password, "create", "-s")); err != nil {
			return "", err
		}
		admin := tool("kadmin.local", "-r", name)
		admin.Stdin = strings.NewReader(script)
		if err := finish(admin); err != nil {
			return "", err
		}
	}
	_, err = s.serve(h, tool("krb5kdc", "-n", "-r", realm, "-r", trustedRealm))
	return h.dir, err
}
