package local

import (
	"bufio"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"ladle/internal/store"
	"ladle/internal/store/storetest"
)

func newDir(t *testing.T) storetest.Dir { return storetest.Dir{T: t, FS: New(), Root: t.TempDir()} }

func TestSuite(t *testing.T) {
	storetest.Run(t, func(t *testing.T) (store.FS, string) { return New(), t.TempDir() })
}

func TestUmask(t *testing.T) {
	d := newDir(t)
	defer syscall.Umask(syscall.Umask(0o007))
	d.Write("dir/f", "")
	for name, want := range map[string]fs.FileMode{"dir": 0o770, "dir/f": 0o660} {
		info, err := os.Stat(d.Path(name))
		d.Must(err)
		if got := info.Mode().Perm(); got != want {
			t.Errorf("%s has mode %v, want %v", name, got, want)
		}
	}
}

func TestLinksAndPipes(t *testing.T) {
	d := newDir(t)
	d.Write("real/f", "data")
	d.Must(os.Symlink("real", d.Path("link")))
	d.Must(os.Symlink("nowhere", d.Path("broken")))
	d.Must(syscall.Mkfifo(d.Path("pipe"), 0o600))
	entries, err := d.FS.List(t.Context(), d.Root)
	if err != nil || len(entries) != 4 || entries[1] != (store.Entry{Name: "link", IsDir: true}) {
		t.Errorf("List gave %v, %v", entries, err)
	}
	if _, err := d.FS.Open(t.Context(), d.Path("pipe")); err == nil {
		t.Error("a pipe was opened")
	}
	d.Must(d.FS.RemoveAll(t.Context(), d.Path("link")))
	d.WantFile("real/f", "data")
}

func TestLockOfKilledProcessFreesItself(t *testing.T) {
	const variable = "LADLE_TEST_HOLD_LOCK_IN"
	if root := os.Getenv(variable); root != "" {
		held := storetest.Dir{T: t, FS: New(), Root: root}.Lock("lock")
		fmt.Println("held")
		_, _ = io.ReadAll(os.Stdin)
		t.Fatal("the holder was not killed", held.Release(t.Context()))
	}
	d := newDir(t)
	holder := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	holder.Env = append(os.Environ(), variable+"="+d.Root)
	_, err := holder.StdinPipe()
	d.Must(err)
	out, err := holder.StdoutPipe()
	d.Must(err)
	d.Must(holder.Start())
	_, err = bufio.NewReader(out).ReadString('\n')
	d.Must(err)
	_, err = d.FS.TryLock(t.Context(), d.Path("lock"))
	d.WantError(err, store.ErrLocked, "lock")
	d.Must(holder.Process.Kill())
	_ = holder.Wait()
	d.Must(d.Lock("lock").Release(t.Context()))
}
