package yarn

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"time"
)

// An attempt is one try at a task, inside a container.
type attempt struct {
	id  string
	dir jobDir
	// hadoop is the standard error, on which Hadoop Streaming listens for signs of life.
	hadoop io.Writer
}

var errAbandoned = errors.New("the job's directory is gone, so its submitter has given it up")

// watch runs work, and meanwhile tells the submitter and Hadoop how far it has come.
func (a attempt) watch(ctx context.Context, progress func() tally, work func(context.Context) error) error {
	posted := bulletin{attempt: a.id}
	if err := a.dir.write(ctx, path.Join(newsDir, posted.String()), strings.NewReader("")); err != nil {
		return err
	}
	working, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	done := make(chan error, 1)
	go func() { done <- work(working) }()
	for {
		select {
		case err := <-done:
			if err != nil && working.Err() != nil {
				return context.Cause(working)
			}
			_ = a.post(ctx, &posted, progress()) // the report has the counts that matter
			return err
		case <-time.After(newsInterval):
		}
		now := progress()
		// Said even with no new rows: a query may take longer than Hadoop's patience to yield its first.
		fmt.Fprintf(a.hadoop, "reporter:status:%d rows\n", now.rows)
		if a.post(ctx, &posted, now) != nil {
			if _, err := a.dir.fs.Stat(ctx, a.dir.Path); errors.Is(err, fs.ErrNotExist) {
				stop(errAbandoned)
			}
		}
	}
}

// post brings the attempt's bulletin up to date, and fails if it is gone.
func (a attempt) post(ctx context.Context, posted *bulletin, now tally) error {
	next := bulletin{a.id, now}
	if next == *posted {
		_, err := a.dir.fs.Stat(ctx, a.dir.path(newsDir, posted.String()))
		return err
	}
	err := a.dir.fs.Rename(ctx, a.dir.path(newsDir, posted.String()), a.dir.path(newsDir, next.String()))
	if err == nil {
		*posted = next
	}
	return err
}

// fail leaves an error for the submitter.
func (a attempt) fail(ctx context.Context, cause error, final bool) error {
	encoded, err := json.Marshal(failure{Attempt: a.id, Host: os.Getenv("NM_HOST"), Message: cause.Error(), Final: final})
	if err != nil {
		return err
	}
	return a.dir.write(ctx, path.Join(newsDir, a.id+failureSuffix), bytes.NewReader(encoded))
}
