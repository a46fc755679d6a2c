package jobs

import (
	"errors"
	"path/filepath"
	"reflect"
	"sync"
	"testing"

	"ladle/internal/db"
	"ladle/internal/increment"
)

func TestSQLite(t *testing.T) {
	testStore(t, db.Config{URL: "jdbc:sqlite:" + filepath.Join(t.TempDir(), "new", "jobs.db")})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func testStore(t *testing.T, config db.Config) {
	ctx := t.Context()
	var stores [3]*Store
	var group sync.WaitGroup
	for i := range stores { // all find no tables
		group.Go(func() { stores[i] = must(Open(ctx, config)) })
	}
	group.Wait()
	a, b, dying := stores[0], stores[1], stores[2]
	defer a.Close()
	defer b.Close()

	const name = `Ünï'; drop table ladle_jobs; -- \ %v 😀`
	d := Definition{Tool: "import", Flags: map[string]string{"where": "a = '\\' or b like '%\x00😀'"}}
	for _, name := range []string{name, "j", "J"} {
		if err := a.Create(ctx, name, d); err != nil {
			t.Fatal(err)
		}
	}
	if err := b.Create(ctx, "j", d); err == nil {
		t.Error("a job was created twice")
	}
	if got := must(b.Names(ctx)); !reflect.DeepEqual(got, []string{"J", "j", name}) {
		t.Errorf("the names are %q", got)
	}

	run := must(a.Begin(ctx, name))
	if _, err := b.Begin(ctx, name); !errors.Is(err, ErrRunning) {
		t.Errorf("a second run got %v", err)
	}
	other := must(b.Begin(ctx, "j"))
	state := &increment.State{Mark: "m", LastValue: "7", Window: make([]byte, 1<<20), Identity: 1<<64 - 1}
	if err := errors.Join(other.Finish(ctx, 0, nil, nil), run.Finish(ctx, 5, state, nil)); err != nil {
		t.Fatal(err)
	}
	if got := must(b.Job(ctx, name)); !reflect.DeepEqual(got, &Job{name, d, state}) {
		t.Errorf("the job came back as %v", got.Definition)
	}

	// A process that dies closes its connection and its files.
	if dead := must(dying.Begin(ctx, name)); dying.file != "" {
		dead.unlock()
	}
	dying.Close()
	run, err := b.Begin(ctx, name)
	for errors.Is(err, ErrRunning) {
		run, err = b.Begin(ctx, name)
	}
	if err := must(run, err).Finish(ctx, 0, nil, errors.New("it's \xff\x00 broken")); err != nil {
		t.Fatal(err)
	}
	history := must(a.History(ctx, name))
	want := []Record{{Run: 1, Rows: 5, Mark: "7", Outcome: Succeeded}, {Run: 2, Outcome: Interrupted}, {Run: 3, Mark: "7", Outcome: Failed, Error: "it's ? broken"}}
	for i := range min(len(history), len(want)) {
		want[i].Started, want[i].Seconds = history[i].Started, history[i].Seconds
	}
	if !reflect.DeepEqual(history, want) || history[0].Started.IsZero() {
		t.Errorf("the history is %+v", history)
	}

	if err := errors.Join(a.Delete(ctx, name), b.Create(ctx, name, d)); err != nil {
		t.Fatal(err)
	}
	if left := must(a.History(ctx, name)); len(left) > 0 {
		t.Errorf("a new job has the history %v", left)
	}
}
