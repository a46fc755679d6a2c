package commit

import (
	"context"
	"crypto/rand"
	"io"
	"path"

	"ladle/internal/store"
)

// A Stage is where one run's files wait. It is plain data, so any process can add to it.
type Stage struct {
	Work string `json:"work"`
	// Fresh says that the target must not exist before the commit, so that no name can be taken.
	Fresh bool `json:"fresh,omitempty"`
	// Crowded says that another run may count on the same, and that cleaning up after it must not hit this one's uploads.
	Crowded bool `json:"crowded,omitempty"`
	// Readable keeps every part where it can be read back. On a store.Uploader that costs a copy.
	Readable bool `json:"readable,omitempty"`
}

// A Part is a whole staged file. Only those that a commit is given are ever published.
type Part struct {
	Dir    string `json:"dir"`  // where it is to go
	Name   string `json:"name"` // see PartName and BucketName; any other is kept as it is
	Size   int64  `json:"size"`
	Staged string `json:"staged"`           // its name in the stage's Dir
	Ticket string `json:"ticket,omitempty"` // set for a pending upload, which cannot be read
}

// Dir is the directory that holds the staged files.
func (s Stage) Dir() string { return workspace(s.Work).staged() }

// A Writer fills one part.
type Writer struct {
	part   Part
	file   io.WriteCloser
	upload store.Upload // the same file, if it is one
}

// Create starts the part that is to become name in dir. It is safe for concurrent use.
func (s Stage) Create(ctx context.Context, fs store.FS, dir, name string) (_ *Writer, err error) {
	work := workspace(s.Work)
	uploader, uploads := fs.(store.Uploader)
	if uploads && (!s.Fresh || s.Crowded) {
		name = uniqueName(name)
	}
	// The ending stays, since it names a text file's codec.
	w := &Writer{part: Part{Dir: dir, Name: name, Staged: rand.Text() + "-" + name}}
	if !uploads || s.Readable {
		w.file, err = fs.Create(ctx, path.Join(work.staged(), w.part.Staged))
		return w, err
	}
	// A pending upload shows in no listing, so a note leads whoever cleans up to it.
	final := path.Join(dir, name)
	if err := writeFile(ctx, fs, path.Join(work.uploads(), w.part.Staged), []byte(final)); err != nil {
		return nil, err
	}
	w.upload, err = uploader.Upload(ctx, final)
	w.file = w.upload
	return w, err
}

func (w *Writer) Write(p []byte) (int, error) {
	n, err := w.file.Write(p)
	w.part.Size += int64(n)
	return n, err
}

// Size counts the bytes written so far.
func (w *Writer) Size() int64 { return w.part.Size }

// Close ends the file. One that is not passed to a commit goes with the rest of the stage.
func (w *Writer) Close() (Part, error) {
	if err := w.file.Close(); err != nil {
		return Part{}, err
	}
	if w.upload != nil {
		w.part.Ticket = w.upload.Ticket()
	}
	return w.part, nil
}
