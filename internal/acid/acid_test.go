package acid

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"ladle/internal/batch"
	"ladle/internal/batch/batchtest"
	"ladle/internal/format"
	"ladle/internal/format/orc"
	"ladle/internal/store/local"
	"ladle/metastore"
)

func sorted(a, b []int64) []int64 { return slices.Sorted(slices.Values(slices.Concat(a, b))) }

// A table is a directory of a full ACID table, with small stripes.
type table struct {
	*testing.T
	dir    string
	schema batch.Schema
	layout format.Layout
}

func newTable(t *testing.T) table {
	return table{t, t.TempDir(), batchtest.Schema(t, "n:int,s:string,m:map<string,struct<a:timestamp>>"),
		format.Layout{Format: format.ORC, Properties: map[string]string{"orc.stripe.row.count": "700", "orc.compress": "none"}}}
}

func (t table) must(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (t table) create(name string, fill func(io.Writer) error) error {
	var out bytes.Buffer
	name = filepath.Join(t.dir, name)
	return errors.Join(fill(&out), os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, out.Bytes(), 0o644))
}

type newWriter func(io.Writer, batch.Schema, format.Layout) (format.Writer, error)

func (t table) write(name string, start newWriter, b *batch.Batch) {
	t.must(t.create(name, func(out io.Writer) error {
		w, err := start(out, t.schema, t.layout)
		t.must(err)
		return errors.Join(w.Write(b), w.Close())
	}))
}

// file gives the path of one of a write's files, and its writer.
func (t table) file(w Write, number int) (string, newWriter) {
	name, err := w.Path(number, t.layout)
	t.must(err)
	return name, func(out io.Writer, schema batch.Schema, layout format.Layout) (format.Writer, error) {
		return w.NewWriter(out, number, schema, layout)
	}
}

// read gives the wanted columns of each visible row.
func (t table) read(s metastore.Snapshot, columns ...int) (map[RowID][]string, error) {
	directories, err := List(t.Context(), local.New(), t.dir, Full, s)
	rows := map[RowID][]string{}
	for _, d := range directories {
		for _, e := range d.Files {
			in, err := local.New().Open(t.Context(), filepath.Join(d.Path, e.Name))
			t.must(err)
			defer in.Close()
			f, err := d.View.Open(t.Context(), local.New(), in, e.Name)
			if err != nil {
				return nil, err
			}
			var ids []RowID
			b := new(batch.Batch)
			for _, c := range columns {
				b.Columns = append(b.Columns, batch.NewVector(t.schema[c].Type))
			}
			for part := range f.Parts() {
				r, err := f.Identifying(&ids).Read(part, columns)
				t.must(err)
				t.must(eachBatch(r, b, func() error {
					for i, row := range batchtest.Cells(b) {
						if rows[ids[i]] != nil {
							t.Fatalf("%+v comes twice", ids[i])
						}
						rows[ids[i]] = row
					}
					return nil
				}))
			}
		}
	}
	return rows, err
}

// A random history is played on files and on a map, which must agree at every step.
func TestReadsWhatAHistoryLeaves(test *testing.T) {
	defer func(was int) { maxBlocks = was }(maxBlocks)
	for seed := range uint64(4) {
		t, r := newTable(test), rand.New(rand.NewPCG(seed, 1))
		maxBlocks = []int{1, 1 << 18}[seed%2]
		want := map[RowID][]string{}
		add := func(to map[RowID][]string, first RowID, name string, start newWriter) int64 {
			b := batchtest.Random(r, t.schema, r.IntN(2000), 0.2)
			t.write(name, start, b)
			for i, row := range batchtest.Cells(b) {
				to[RowID{first.Write, first.Bucket, first.Row + int64(i)}] = []string{row[2], row[0]}
			}
			return int64(b.Rows)
		}
		var before int64
		for _, name := range []string{"000001_0", "000001_0_copy_1", "000001_0_copy_10", "000001_0_copy_2", "union/000001_0"} {
			before += add(want, RowID{0, packBucket(1, 0), before}, name, orc.Format{}.NewWriter)
		}
		var open, aborted []int64
		for id := int64(1); id <= 8; id++ {
			w, next := Write{ID: id, Kind: Full, Base: r.IntN(7) == 0}, maps.Clone(want)
			if w.Base {
				clear(next)
			}
			var deleted IDSet
			for _, row := range slices.SortedFunc(maps.Keys(next), RowID.Compare) {
				if r.IntN(4) == 0 {
					deleted.Add(row)
					delete(next, row)
				}
			}
			t.must(w.WriteDeletes(&deleted, t.schema, t.layout, t.create))
			for bucket := range 2 {
				if name, start := t.file(w, bucket); bucket == 0 || w.Base {
					add(next, RowID{id, packBucket(bucket, 0), 0}, name, start)
				} else { // as LOAD DATA leaves it
					add(next, RowID{id, packBucket(1, 3), 0}, deltaName(deltaPrefix, id, 3)+"/000001_0", orc.Format{}.NewWriter)
				}
			}
			switch r.IntN(5) {
			case 0:
				open = append(open, id)
			case 1:
				aborted = append(aborted, id)
			default:
				want = next
			}
			if got, err := t.read(snapshot(id, open, aborted), 2, 0); err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("seed %d, write %d: %d rows, want %d; %v", seed, id, len(got), len(want), err)
			}
		}
	}
}

func TestAFileHasAKeyForEachStripe(test *testing.T) {
	t := newTable(test)
	name, start := t.file(Write{ID: 5, Kind: Full}, 3)
	t.write(name, start, batchtest.Random(rand.New(rand.NewPCG(1, 1)), t.schema, 1500, 0))
	stored, err := os.ReadFile(filepath.Join(t.dir, name))
	t.must(err)
	for _, want := range []string{"5,537067520,699;5,537067520,1399;5,537067520,1499;", "1500,0,0", "originalTransaction"} {
		if !bytes.Contains(stored, []byte(want)) {
			t.Errorf("the footer lacks %q", want)
		}
	}
}

func TestNamesFiles(t *testing.T) {
	for want, w := range map[string]Write{
		"delta_0000007_0000007_0000/bucket_00002": {7, Full, false},
		"base_0000007/bucket_00002":               {7, Full, true},
		"delta_0000007_0000007_0000/000002_0.gz":  {7, InsertOnly, false},
	} {
		if got, err := w.Path(2, format.Layout{Format: format.Text, Codec: format.Gzip}); got != want {
			t.Errorf("%+v gives %s, %v; want %s", w, got, err, want)
		}
	}
	if _, err := (Write{Kind: Full}).Path(MaxNumber+1, format.Layout{}); !strings.Contains(fmt.Sprint(err), "at most 4096 files") {
		t.Errorf("got %v", err)
	}
}

func TestAnUnfitValueNamesTheTablesColumn(test *testing.T) {
	t := newTable(test)
	schema := batchtest.Schema(t, "a:int,b:tinyint")
	w, err := Write{ID: 1, Kind: Full}.NewWriter(io.Discard, 0, schema, t.layout)
	t.must(err)
	b := batchtest.Build(t, schema, []string{"1", "1"}, []string{"2", "2"})
	b.Columns[1].Ints[1] = 300
	if bad, ok := errors.AsType[*batch.ValueError](w.Write(b)); !ok || bad.Column != 1 || bad.Row != 1 {
		t.Errorf("got %+v", bad)
	}
}

// A streaming writer's delta spans several writes, and its file goes on past the last whole footer.
func TestReadsAStreamedFileUpToItsFlush(test *testing.T) {
	t := newTable(test)
	name := "delta_0000001_0000003/bucket_00000"
	_, start := t.file(Write{ID: 2, Kind: Full}, 0)
	t.write(name, start, batchtest.Random(rand.New(rand.NewPCG(1, 1)), t.schema, 5, 0))
	name = filepath.Join(t.dir, name)
	whole, err := os.ReadFile(name)
	t.must(err)
	t.must(os.WriteFile(name, append(whole, "the start of a stripe"...), 0o644))
	t.must(os.WriteFile(name+flushedSuffix, append(binary.BigEndian.AppendUint64(make([]byte, 8), uint64(len(whole))), 0, 0), 0o644))
	for want, s := range map[int]metastore.Snapshot{5: snapshot(3, []int64{3}, nil), 0: snapshot(3, []int64{3}, []int64{2})} {
		if rows, err := t.read(s, 0); len(rows) != want || err != nil {
			t.Errorf("%d rows, want %d; %v", len(rows), want, err)
		}
	}
}

func TestRefusesWhatHiveWouldNotHaveWritten(test *testing.T) {
	for name, want := range map[string]string{
		"part-m-00000":             "not a name that Hive allows",
		"delta_old/bucket_00000":   "not a name that Hive gives",
		"delta_1_1_0/bucket_00000": "its rows have no ids",
	} {
		t := newTable(test)
		t.write(name, orc.Format{}.NewWriter, batchtest.Random(rand.New(rand.NewPCG(1, 1)), t.schema, 1, 0))
		if _, err := t.read(snapshot(1, nil, nil), 0); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAViewIsPlainData(t *testing.T) {
	view := &View{After: 3, Plain: map[string]RowID{"000000_0": {1, 2, 3}}, Deletes: &Deletes{Files: []DeleteFile{{Path: "/a", Flushed: new(int64(0))}}}}
	text, _ := json.Marshal(view)
	if again := new(View); json.Unmarshal(text, again) != nil || !reflect.DeepEqual(again, view) {
		t.Errorf("%s came back as %+v", text, again)
	}
}
