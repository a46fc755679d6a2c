package yarn

import (
	"context"
	"fmt"
	"log/slog"
	"path"
	"slices"
	"strings"
)

// A tally is how far a task has come.
type tally struct{ rows, bytes, chunks int64 }

// A bulletin is the name of an attempt's one empty file. Renaming it costs the NameNode
// one call, and so does reading those of all the attempts.
type bulletin struct {
	attempt string // Hadoop's id
	tally
}

const (
	bulletinFormat = "%s %d %d %d"
	failureSuffix  = ".failure"
)

func (b bulletin) String() string {
	return fmt.Sprintf(bulletinFormat, b.attempt, b.rows, b.bytes, b.chunks)
}

func parseBulletin(name string) (b bulletin, ok bool) {
	_, err := fmt.Sscanf(name, bulletinFormat, &b.attempt, &b.rows, &b.bytes, &b.chunks)
	return b, err == nil
}

// taskOf gives what a task's id and those of its attempts have in common.
func taskOf(attempt string) string {
	return strings.TrimPrefix(attempt[:max(0, strings.LastIndexByte(attempt, '_'))], "attempt_")
}

// A failure is the error that ended an attempt.
type failure struct {
	Attempt string `json:"attempt"`
	Host    string `json:"host"`
	Message string `json:"message"`
	Final   bool   `json:"final"` // another attempt would end the same way
}

func (f failure) Error() string { return fmt.Sprintf("%s (%s, on %s)", f.Message, f.Attempt, f.Host) }

// news is what the submitter has heard from the attempts.
type news struct {
	dir      jobDir
	failures []failure
}

// refresh takes in new failures, and sums the furthest attempt of each task.
func (n *news) refresh(ctx context.Context) (total tally, err error) {
	entries, err := n.dir.fs.List(ctx, n.dir.path(newsDir))
	furthest := map[string]tally{}
	for _, entry := range entries {
		if attempt, ok := strings.CutSuffix(entry.Name, failureSuffix); ok {
			n.hear(ctx, attempt)
		} else if b, ok := parseBulletin(entry.Name); ok && b.rows >= furthest[taskOf(b.attempt)].rows {
			furthest[taskOf(b.attempt)] = b.tally
		}
	}
	for _, t := range furthest {
		total = tally{total.rows + t.rows, total.bytes + t.bytes, total.chunks + t.chunks}
	}
	return total, err
}

func (n *news) hear(ctx context.Context, attempt string) {
	if slices.ContainsFunc(n.failures, func(f failure) bool { return f.Attempt == attempt }) {
		return
	}
	var f failure
	if n.dir.read(ctx, path.Join(newsDir, attempt+failureSuffix), &f) != nil {
		return // it is still being written
	}
	if !f.Final && !slices.ContainsFunc(n.failures, func(earlier failure) bool { return earlier.Message == f.Message }) {
		slog.Warn(fmt.Sprintf("A task failed, and YARN may try it again: %v.", f))
	}
	n.failures = append(n.failures, f)
}

// fatal returns a final failure, or else the last one of the given task.
func (n *news) fatal(task string) (err error) {
	for _, f := range n.failures {
		if f.Final {
			return f
		} else if task != "" && taskOf(f.Attempt) == task {
			err = f
		}
	}
	return err
}
