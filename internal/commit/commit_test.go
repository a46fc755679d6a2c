package commit_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"ladle/internal/commit"
)

type scenario struct {
	name     string
	table    bool
	mode     commit.Mode
	old      []string
	expected string
}

const (
	fresh    = "t/_SUCCESS= t/part-m-00000=x t/part-m-00001=y t/part-m-00002=z"
	appended = "t/_SUCCESS= t/part-m-00000=a t/part-m-00001=b t/part-m-00002=x t/part-m-00003=y t/part-m-00004=z"
)

var scenarios = []scenario{
	{"new directory", false, commit.Create, nil, fresh},
	{"directory append", false, commit.Append, []string{"a", "b"}, appended},
	{"directory overwrite", false, commit.Overwrite, []string{"a", "b"}, fresh},
	{"new table", true, commit.Create, nil, fresh},
	{"table append", true, commit.Append, []string{"a", "b"}, appended},
	{"table overwrite", true, commit.Overwrite, []string{"a", "b"}, fresh},
}

// Every step of every kind of commit meets every fault, and so does the recovery after a kill.
func TestAllOrNothingAtEveryStep(t *testing.T) {
	for _, s := range scenarios {
		for _, f := range []fault{refusal, lostReply, kill, signal} {
			t.Run(fmt.Sprint(s.name, ", ", f), func(t *testing.T) {
				t.Parallel()
				steps := 0
				for s.survives(t, f, steps) {
					steps++
				}
				if steps < 5 {
					t.Fatalf("only %d steps were tried", steps)
				}
			})
		}
	}
}

// survives spoils one step, and reports whether the run had that many.
func (s scenario) survives(t *testing.T, f fault, step int) bool {
	root := t.TempDir()
	dir := filepath.Join(root, "t")
	var table *entry
	if s.table {
		table = new(entry)
	}
	if s.old != nil {
		if err := load(t.Context(), target(dir, table, harmless()), commit.Create, s.old...); err != nil {
			t.Fatal(err)
		}
	}
	before, oldRows := tree(t, root, true), tree(t, root, false)
	var entryBefore entry
	if s.table {
		entryBefore = *table
	}
	observe := func() {
		seen := tree(t, root, false)
		holds := func(values ...string) bool {
			return !strings.ContainsFunc(strings.Join(values, ""), func(r rune) bool { return !strings.Contains(seen, "="+string(r)) })
		}
		if !holds(s.old...) && !holds("x", "y", "z") {
			t.Fatalf("step %d: a reader sees neither all old rows nor all new: %s", step, seen)
		}
		if s.table && table.Vouches && table.Run == entryBefore.Run && seen != oldRows {
			t.Fatalf("step %d: the catalog still vouches for the old files, but they are %s", step, seen)
		}
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	saboteur := &saboteur{fault: f, countdown: step, cancel: cancel, observe: observe}
	err := load(ctx, target(dir, table, saboteur), s.mode, "x", "y", "z")
	if err != nil && f != kill && tree(t, root, false) != oldRows {
		t.Fatalf("step %d: %v, and the target is now %s", step, err, tree(t, root, false))
	}
	for steps := 0; ; steps++ {
		again := *saboteur
		again.fault, again.countdown = kill, steps
		if err := target(dir, table, &again).Recover(t.Context()); !again.struck() {
			if err != nil {
				t.Fatalf("step %d: %v", step, err)
			}
			break
		}
	}

	after := tree(t, root, true)
	committed := after == s.expected
	switch {
	case !committed && after != before:
		t.Fatalf("step %d (%v) leaves %s", step, err, after)
	case committed != (err == nil) && f != kill:
		t.Fatalf("step %d: the run says %v, and leaves %s", step, err, after)
	case s.table && (committed == (*table == entryBefore) || committed && !table.Vouches):
		t.Fatalf("step %d leaves the catalog at %+v and the files at %s", step, *table, after)
	}
	return saboteur.struck()
}

func TestRecoveryLeavesALiveRunAlone(t *testing.T) {
	root, ctx := t.TempDir(), t.Context()
	dir := target(filepath.Join(root, "t"), nil, harmless())
	run, err := dir.Begin(ctx)
	if err != nil {
		t.Fatal(err)
	}
	err = errors.Join(stage(ctx, run, "x", "y", "z"), dir.Recover(ctx), run.Commit(ctx, commit.Create))
	if run.Close(ctx); err != nil || tree(t, root, true) != fresh {
		t.Fatalf("%v, leaving %s", err, tree(t, root, true))
	}
}

func TestConcurrentAppendsAllArrive(t *testing.T) {
	root := t.TempDir()
	var runs sync.WaitGroup
	for _, row := range strings.Split("abcdef", "") {
		runs.Go(func() {
			dir := target(filepath.Join(root, "t"), nil, harmless())
			if err := errors.Join(dir.Recover(t.Context()), load(t.Context(), dir, commit.Append, row)); err != nil {
				t.Error(err)
			}
		})
	}
	runs.Wait()
	got := tree(t, root, true)
	for i, row := range "abcdef" {
		if !strings.Contains(got, "="+string(row)) || !strings.Contains(got, fmt.Sprintf("part-m-%05d", i)) || strings.Contains(got, ".ladle") {
			t.Fatalf("the directory holds %s", got)
		}
	}
}

func TestCreateNeverJoinsADirectoryThatAppearedMeanwhile(t *testing.T) {
	root, ctx := t.TempDir(), t.Context()
	dir := target(filepath.Join(root, "t"), nil, harmless())
	run, err := dir.Begin(ctx)
	if err := errors.Join(err, load(ctx, dir, commit.Create, "x", "y", "z")); err != nil {
		t.Fatal(err)
	}
	err = errors.Join(stage(ctx, run, "late"), run.Commit(ctx, commit.Create))
	if run.Close(ctx); !errors.Is(err, commit.ErrOccupied) || tree(t, root, true) != fresh {
		t.Fatalf("%v, leaving %s", err, tree(t, root, true))
	}
}

// Records are a stored format: this text is what version 1 wrote, and must always be understood.
func TestStoredRecords(t *testing.T) {
	const moves = `"moves":[{"kind":"in","from":"part-m-00000","to":"r-part-m-00000"},{"kind":"out","from":"part-m-00000","to":"part-m-00000"},` +
		`{"kind":"within","from":"r-part-m-00000","to":"part-m-00000"}]`
	for record, refusal := range map[string]string{
		`{"version":1,` + moves + `}`:                                     "",
		`{"version":2,` + moves + `}`:                                     "newer Ladle",
		`{"version":1,` + moves + `,"memo":{}}`:                           "Hive table",
		`{"version":1,"moves":[{"kind":"in","from":"a","to":"../../b"}]}`: "damaged",
		`{"version":1,"mo`:                                                "damaged",
	} {
		root := t.TempDir()
		for name, content := range map[string]string{
			"t/.ladle-work-run-r/intent.json": record, "t/.ladle-work-run-r/old/part-m-00000": "old", "t/.ladle-work-run-r/new/_SUCCESS": "", "t/part-m-00000": "new",
		} {
			name = filepath.Join(root, name)
			if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, []byte(content), 0o666)); err != nil {
				t.Fatal(err)
			}
		}
		before := tree(t, root, true)
		err := target(filepath.Join(root, "t"), nil, harmless()).Recover(t.Context())
		if after := tree(t, root, true); refusal == "" && (err != nil || after != "t/part-m-00000=old") ||
			refusal != "" && (err == nil || !strings.Contains(err.Error(), refusal) || after != before) {
			t.Errorf("%s gives %v, leaving %s", record, err, after)
		}
	}
}
