package storetest

import (
	"errors"
	"io"
	"io/fs"
	"testing"

	"ladle/internal/store"
)

func (d Dir) uploads() bool {
	_, ok := d.FS.(store.Uploader)
	return ok
}

// RunUploader tests what a store.Uploader adds. Each call of open gives two
// clients and a new, empty directory.
func RunUploader(t *testing.T, open func(*testing.T) (one, another store.FS, dir string)) {
	for name, test := range map[string]func(Dir, store.Uploader){"Complete": complete, "Taken": taken, "Abandon": abandon} {
		t.Run(name, func(t *testing.T) {
			one, another, root := open(t)
			test(Dir{t, one, root}, another.(store.Uploader))
		})
	}
}

// Upload makes a pending file, and returns its ticket.
func (d Dir) Upload(name, text string) string {
	d.Helper()
	w, err := d.FS.(store.Uploader).Upload(d.Context(), d.Path(name))
	d.Must(err)
	_, err = io.WriteString(w, text)
	d.Must(errors.Join(err, w.Close()))
	return w.Ticket()
}

func complete(d Dir, another store.Uploader) {
	for _, size := range []int{0, 1, 5 << 20, 11<<20 + 3} {
		ticket := d.Upload("k=a%2F +/f", Noise(size))
		d.WantNames()
		d.Must(another.Complete(d.Context(), d.Path("k=a%2F +/f"), ticket))
		d.Must(d.FS.Rename(d.Context(), d.Path("k=a%2F +/f"), d.Path("moved")))
		d.WantFile("moved", Noise(size))
		d.Must(d.FS.Remove(d.Context(), d.Path("moved")))
	}
}

func taken(d Dir, another store.Uploader) {
	first, second := d.Upload("f", "first"), d.Upload("f", "second")
	d.Must(another.Complete(d.Context(), d.Path("f"), first))
	d.WantError(another.Complete(d.Context(), d.Path("f"), second), fs.ErrExist, "f")
	d.Write("large", Noise(6<<20))
	d.WantError(d.FS.Rename(d.Context(), d.Path("large"), d.Path("f")), fs.ErrExist, "f")
	d.Must(another.Abandon(d.Context(), d.Root, "f"))
	d.WantFile("f", "first")
	d.WantFile("large", Noise(6<<20))
}

func abandon(d Dir, another store.Uploader) {
	gone, kept := d.Upload("f", "gone"), d.Upload("f2", "kept")
	for range 2 {
		d.Must(another.Abandon(d.Context(), d.Root, "f"))
	}
	d.WantError(another.Complete(d.Context(), d.Path("f"), gone), fs.ErrNotExist, "f")
	d.Must(another.Complete(d.Context(), d.Path("f2"), kept))
	d.WantNames("f2")
}
