package commit_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"ladle/internal/commit"
)

type scenario struct {
	name     string
	table    bool
	mode     commit.Mode
	old, new string
	expected string
	amend    func(dir string, changes commit.Changes)
	uploads  bool
}

const (
	fresh    = "t/_SUCCESS= t/part-m-00000=x t/part-m-00001=y t/part-m-00002=z"
	appended = "t/_SUCCESS= t/part-m-00000=a t/part-m-00001=b t/part-m-00002=x t/part-m-00003=y t/part-m-00004=z"
)

var scenarios = []scenario{
	{name: "new directory", mode: commit.Create, new: "x y z", expected: fresh},
	{name: "directory append", mode: commit.Append, old: "a b", new: "x y z", expected: appended},
	{name: "directory overwrite", mode: commit.Overwrite, old: "a b", new: "x y z", expected: fresh},
	{name: "new table", table: true, mode: commit.Create, new: "x y z", expected: fresh},
	{name: "table append", table: true, mode: commit.Append, old: "a b", new: "x y z", expected: appended},
	{name: "table overwrite", table: true, mode: commit.Overwrite, old: "a b", new: "x y z", expected: fresh},
	{
		name: "partition append", table: true, mode: commit.Append, old: "p/a", new: "p/x q/r/y",
		expected: "t/_SUCCESS= t/p/part-m-00000=a t/p/part-m-00001=x t/q/r/part-m-00000=y",
	},
	{
		name: "partition overwrite", table: true, mode: commit.Overwrite, old: "p/a s/b", new: "p/x q/y",
		expected: "t/_SUCCESS= t/p/part-m-00000=x t/q/part-m-00000=y t/s/part-m-00000=b",
	},
	{
		name: "merge", mode: commit.Append, old: "a b", new: "x", expected: "t/.mark= t/_SUCCESS= t/part-m-00000=a t/part-m-00001=x",
		amend: func(dir string, c commit.Changes) {
			c[dir].Remove, c[dir].Markers = []string{"part-m-00001"}, []string{".mark"}
		},
	},
	{
		name: "partitioned table made anew", table: true, mode: commit.Overwrite, old: "p/a s/b", new: "p/x",
		expected: "t/_SUCCESS= t/p/part-m-00000=x",
		amend:    func(dir string, c commit.Changes) { c[dir].Mode = commit.Overwrite },
	},
}

// Every step of every kind of commit meets every fault, and so does the recovery after a kill.
func TestAllOrNothingAtEveryStep(t *testing.T) {
	all := slices.Clone(scenarios)
	for _, s := range scenarios {
		s.name, s.uploads = s.name+" by upload", true
		all = append(all, s)
	}
	for _, s := range all {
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

// An object store keeps the names that the files were written under, and has no empty directories.
var uploadedName = regexp.MustCompile(`part-m-[^=]*|\S+[^\s=]/( |$)`)

func (s scenario) tree(t *testing.T, root string, hidden bool) string {
	if !s.uploads {
		return tree(t, root, hidden)
	}
	return s.normal(tree(t, root, hidden))
}

func (s scenario) normal(files string) string {
	if !s.uploads {
		return files
	}
	files = uploadedName.ReplaceAllStringFunc(files, func(name string) string {
		if strings.Contains(name, ".ladle") {
			return name
		}
		return ""
	})
	return strings.Join(slices.Sorted(strings.FieldsSeq(files)), " ")
}

// survives spoils one step, and reports whether the run had that many.
func (s scenario) survives(t *testing.T, f fault, step int) bool {
	root := t.TempDir()
	dir := filepath.Join(root, "t")
	var table *entry
	if s.table {
		table = new(entry)
	}
	under := func(saboteur *saboteur) commit.Target {
		if s.uploads {
			return uploading(target(dir, table, saboteur))
		}
		return target(dir, table, saboteur)
	}
	if s.old != "" {
		if err := load(t.Context(), under(harmless()), commit.Create, strings.Fields(s.old)...); err != nil {
			t.Fatal(err)
		}
	}
	before, oldRows := s.tree(t, root, true), s.tree(t, root, false)
	var entryBefore entry
	if s.table {
		entryBefore = *table
	}
	observe := func() {
		seen := s.tree(t, root, false)
		holds := func(files string) bool {
			return !slices.ContainsFunc(strings.Fields(files), func(file string) bool { return !strings.Contains(seen, "="+filepath.Base(file)) })
		}
		if !strings.Contains(s.old, "/") && !holds(s.old) && !holds(s.new) {
			t.Errorf("step %d: a reader sees neither all old rows nor all new: %s", step, seen)
		}
		if s.table && table.Vouches && table.Run == entryBefore.Run && seen != oldRows {
			t.Errorf("step %d: the catalog still vouches for the old files, but they are %s", step, seen)
		}
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	saboteur := &saboteur{mu: new(sync.Mutex), fault: f, countdown: step, cancel: cancel, observe: observe}
	err := loadWith(ctx, under(saboteur), s.mode, func(changes commit.Changes) {
		if s.amend != nil {
			s.amend(dir, changes)
		}
	}, strings.Fields(s.new)...)
	if err != nil && f != kill && s.tree(t, root, false) != oldRows {
		t.Fatalf("step %d: %v, and the target is now %s", step, err, tree(t, root, false))
	}
	for steps := 0; ; steps++ {
		again := *saboteur
		again.fault, again.countdown = kill, steps
		if err := under(&again).Recover(t.Context()); !again.struck() {
			if err != nil {
				t.Fatalf("step %d: %v", step, err)
			}
			break
		}
	}

	after := s.tree(t, root, true)
	committed := after == s.normal(s.expected)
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
	changes, err := stage(ctx, dir, run, commit.Create, "x", "y", "z")
	err = errors.Join(err, dir.Recover(ctx), run.Commit(ctx, changes))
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
	changes, err := stage(ctx, dir, run, commit.Create, "late")
	err = errors.Join(err, run.Commit(ctx, changes))
	if run.Close(ctx); !errors.Is(err, commit.ErrOccupied) || tree(t, root, true) != fresh {
		t.Fatalf("%v, leaving %s", err, tree(t, root, true))
	}
}

// Records are a stored format: this text is what version 1 wrote, and must always be understood.
func TestStoredRecords(t *testing.T) {
	const moves = `"folders":[{"dir":".","moves":[{"kind":"in","from":"part-m-00000","to":"r-part-m-00000"},{"kind":"out","from":"part-m-00000","to":"part-m-00000"},` +
		`{"kind":"within","from":"r-part-m-00000","to":"part-m-00000"}]}]`
	for record, refusal := range map[string]string{
		`{"version":1,` + moves + `}`:           "",
		`{"version":2,` + moves + `}`:           "newer Ladle",
		`{"version":1,` + moves + `,"memo":{}}`: "Hive table",
		`{"version":1,"folders":[{"dir":".","moves":[{"kind":"in","from":"a","to":"../b"}]}]}`: "damaged",
		`{"version":1,"folders":[{"dir":"/etc"}]}`:                                             "damaged",
		`{"version":1,"mo`: "damaged",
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

func TestRecoveryBringsNothingBackBesideAnotherProgramsOverwrite(t *testing.T) {
	root := t.TempDir()
	dir, table := filepath.Join(root, "t"), new(entry)
	if err := load(t.Context(), target(dir, table, harmless()), commit.Create, "a"); err != nil {
		t.Fatal(err)
	}
	killer := harmless()
	killer.fault, killer.observe = kill, func() {
		if tree(t, root, false) == "t/part-m-00000=x" {
			killer.countdown = -1
		}
	}
	loadErr := load(t.Context(), target(dir, table, killer), commit.Overwrite, "x")
	err := errors.Join(os.Remove(dir+"/part-m-00000"), os.WriteFile(dir+"/000000_0", []byte("hive"), 0o666), target(dir, table, harmless()).Recover(t.Context()))
	if got := tree(t, root, false); loadErr == nil || err != nil || got != "t/000000_0=hive" {
		t.Errorf("%v, then %v, leaving %s", loadErr, err, got)
	}
}

func TestAnUntraceableCommitKeepsItsFilesAndLosesItsMarkers(t *testing.T) {
	root := t.TempDir()
	dir, table, killer := filepath.Join(root, "t"), new(entry), harmless()
	killer.fault, killer.observe = kill, func() {
		if table.Vouches {
			killer.countdown = -1
		}
	}
	err := load(t.Context(), target(dir, table, killer), commit.Append, "x")
	table.Untraceable = true
	if err := errors.Join(err, target(dir, table, harmless()).Recover(t.Context())); err != nil || tree(t, root, true) != "t/part-m-00000=x" {
		t.Errorf("%v, leaving %s", err, tree(t, root, true))
	}
}
