//go:build servers

package cli

import (
	"bytes"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ladle/internal/auth/token"
	"ladle/internal/testenv"
)

// marker is the part of a password that survives any escaping.
const marker = "mArKeR"

// A planting is one way of giving a password.
type planting struct {
	flags, env []string
	stdin      string
}

// plantings writes its files in dir.
func plantings(t *testing.T, dir, address, user, password string) map[string]planting {
	file := func(name, format string, args ...any) string {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, fmt.Appendf(nil, format, args...), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	login := func(more ...string) []string {
		return append([]string{"--connect", address, "--username", user}, more...)
	}
	tokens := token.File{Secrets: map[string][]byte{"shop": []byte(password)}}
	return map[string]planting{
		"flag":        {flags: login("--password", password)},
		"flag with =": {flags: login("--password=" + password)},
		"prompt":      {flags: login("-P"), stdin: password + "\n"},
		"file":        {flags: login("--password-file", "file://"+file("password", "%s\n", password))},
		"variable":    {flags: login(), env: []string{passwordVariable + "=" + password}},
		"options":     {flags: login("--options-file", file("options", "--password\n%s\n", password))},
		"parameters":  {flags: login("--connection-param-file", file("parameters", "password=%s\n", password))},
		"URL's query": {flags: []string{"--connect", address + "?user=" + user + "&password=" + url.QueryEscape(password)}},
		"URL's user":  {flags: []string{"--connect", strings.Replace(address, "//", "//"+url.UserPassword(user, password).String()+"@", 1)}},
		"alias in -D": {flags: login("--password-alias", "shop", "-D", "shop="+password)},
		"alias in a site file": {flags: login("--password-alias", "shop", "-conf",
			file("site.xml", "<configuration><property><name>shop</name><value>%s</value></property></configuration>", password),
			"-fs", "file:///", "--metastore", "embedded")},
		"alias in a token file": {
			flags: login("--password-alias", "shop", "-D", "hadoop.security.credential.provider.path=user:///"),
			env:   []string{token.FileVariable + "=" + file("tokens", "%s", tokens.Bytes())},
		},
		"other services' settings": {
			flags: login("--password", password, "-D", "fs.s3a.secret.key="+password, "-D", "hive.metastore.truststore.password="+password),
			env:   []string{"LADLE_METASTORE_PASSWORD=" + password, "HADOOP_CREDSTORE_PASSWORD=" + password, "HMS_JWT=" + password},
		},
	}
}

// The embedded catalog and the job store are files under home, as are the tables.
func TestNoPasswordIsShownOrStored(t *testing.T) {
	const password = "p@ss/" + marker + "+1"
	d, user := testenv.Postgres(t), testenv.Name(t)
	d.Exec(t, fmt.Sprintf("CREATE ROLE %s LOGIN PASSWORD '%s'; CREATE TABLE a (id int PRIMARY KEY); INSERT INTO a VALUES (1); GRANT ALL ON a TO %[1]s", user, password))
	wrong := plantings(t, t.TempDir(), d.URL, user, password+"-wrong")
	for name, right := range plantings(t, t.TempDir(), d.URL, user, password) {
		t.Run(name, func(t *testing.T) {
			home := t.TempDir()
			run := func(p planting, line string) (succeeded bool) {
				command := exec.Command("ladle", slices.Concat(strings.Fields(line), p.flags)...)
				command.Dir, command.Env, command.Stdin = home, append([]string{"WORK=" + home, "HOME=" + home}, p.env...), strings.NewReader(p.stdin)
				output, err := command.CombinedOutput()
				if t.Logf("ladle %s\n%s", line, output); bytes.Contains(output, []byte(marker)) {
					t.Errorf("%s shows the password", line)
				}
				return err == nil
			}
			const load = "import --verbose --table a --hive-import"
			if !run(right, load) || !run(right, load+" --dry-run --json") || !run(right, "doctor --verbose") {
				t.Error("the right password failed")
			}
			if run(wrong[name], load) || run(right, "import --verbose --table missing") || run(right, "import --tabel a") {
				t.Error("a mistake succeeded")
			}
			// A way that cannot be saved by reference may be refused.
			if run(right, "job --create j -- import --table a --target-dir out --incremental append --check-column id") {
				run(planting{env: right.env, stdin: password + "\n"}, "job --exec j --verbose")
				run(planting{}, "job --show j")
				run(planting{}, "job --history j")
			}
			wantNoMarkerBeneath(t, home)
		})
	}
}

func wantNoMarkerBeneath(t *testing.T, dir string) {
	var sawTable bool
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		if sawTable = sawTable || bytes.Contains(content, []byte("ladle.commit")); bytes.Contains(content, []byte(marker)) {
			t.Errorf("%s holds the password", path)
		}
		return err
	})
	if err != nil || !sawTable {
		t.Errorf("the table's properties were not among the files searched: %v", err)
	}
}
