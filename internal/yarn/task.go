package yarn

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"ladle/ingest"
	"ladle/internal/batch"
	"ladle/internal/db"
	"ladle/internal/db/sources"
	"ladle/internal/store/stores"
)

// An assignment is what every task of a job is given.
type assignment struct {
	Work  *ingest.Work `json:"work"`
	Tasks int          `json:"tasks"`
}

// RunTask is the mapper. It reads its task's number, stages that share of the rows, and prints a report.
func RunTask(ctx context.Context, stdin io.Reader, stdout, stderr io.Writer) error {
	a := attempt{id: os.Getenv("mapreduce_task_attempt_id"), hadoop: stderr}
	if a.id == "" {
		return fmt.Errorf("%s runs only inside the job that --engine yarn submits", TaskTool)
	}
	s, err := loadSecrets()
	if err != nil {
		return err
	}
	conf, err := s.conf()
	if err != nil {
		return err
	}
	all := stores.New(conf)
	defer all.Close()
	a.dir.Location = s.Dir
	if a.dir.fs, err = all.FS(ctx, s.Dir); err != nil {
		return err
	}
	err = a.run(ctx, s.Database, all, stdin, stdout)
	// An attempt that is stopped has not failed, and Hadoop knows why it was.
	if err != nil && ctx.Err() == nil && !errors.Is(err, errAbandoned) {
		_, badValue := errors.AsType[*batch.ValueError](err)
		return errors.Join(err, a.fail(ctx, err, badValue || errors.Is(err, db.ErrRowsChanged) || errors.Is(err, db.ErrSnapshotGone)))
	}
	return err
}

func (a attempt) run(ctx context.Context, database db.Config, all *stores.Stores, stdin io.Reader, stdout io.Writer) error {
	var r result[ingest.Result]
	var offset int
	if _, err := fmt.Fscan(stdin, &offset, &r.Task); err != nil {
		return fmt.Errorf("the task's line of input: %w", err)
	}
	encoded, err := os.ReadFile(workFile)
	if err != nil {
		return err
	}
	var given assignment
	if err := json.Unmarshal(encoded, &given); err != nil {
		return fmt.Errorf("%s: %w", workFile, err)
	}
	task := given.Work.Task(r.Task, given.Tasks)
	progress := func() tally {
		c := task.Progress()
		return tally{c.Rows, c.Bytes, c.Chunks}
	}
	err = a.watch(ctx, progress, func(ctx context.Context) error {
		source, err := sources.Open(ctx, database)
		if err != nil {
			return err
		}
		defer source.Close()
		snapshot, err := source.Join(ctx, given.Work.Relations(), given.Work.Snapshot, 1)
		if err != nil {
			return err
		}
		defer snapshot.Close()
		r.Report, err = task.Run(ctx, snapshot, all)
		return err
	})
	if err != nil {
		return err
	}
	if encoded, err = encode(r); err != nil {
		return err
	}
	_, err = fmt.Fprintf(stdout, "%s\n", encoded)
	return err
}
