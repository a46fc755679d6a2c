//go:build cluster

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// The script works on a clone, so it tests what is committed.
const script = `
git clone -q "file://$CHECKOUT" clone
make -C clone install PREFIX="$PWD/installed"
(cd clone && GOBIN="$OLDPWD/go/bin" go install ./cmd/ladle)
make -C clone dist PLATFORMS="$PLATFORM"
(cd clone/dist && sha256sum -c SHA256SUMS)
mkdir unpacked && tar -C unpacked --strip-components 1 -xzf clone/dist/*.tar.gz
commit=$(git -C clone rev-parse HEAD)
rm -rf clone

for root in installed go unpacked; do
	ladle() { env -i HOME="$PWD/$root" "$root/bin/ladle" "$@"; }
	ladle version | grep -x "git commit id $commit"
	: > empty.db
	ladle import --connect jdbc:sqlite:empty.db --query "select 42 as n" --metastore embedded --hcatalog-table t --create-hcatalog-table
	ladle cat t --metastore embedded | grep -x 42
done

grep -F 'hcatalog\-table' unpacked/share/man/man1/ladle.1
grep -F 'Apache License' unpacked/LICENSE
. installed/share/bash-completion/completions/ladle
COMP_WORDS=(ladle import --partition-) COMP_CWORD=2 && _ladle
test "${COMPREPLY[*]}" = --partition-by
COMP_WORDS=(ladle exp) COMP_CWORD=1 && _ladle
test "${COMPREPLY[*]}" = export
`

func TestEachWayToInstallGivesAWorkingProgram(t *testing.T) {
	checkout, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	bash := exec.Command("bash", "-exc", script)
	bash.Dir, bash.Env = t.TempDir(), append(os.Environ(), "CHECKOUT="+checkout, "PLATFORM="+runtime.GOOS+"/"+runtime.GOARCH)
	if output, err := bash.CombinedOutput(); err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
}
