package stats

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"ladle/internal/batch"
	"ladle/internal/batch/batchtest"
	"ladle/internal/murmur"
)

// oneByOne describes batches by merging a description of each row.
func oneByOne(schema batch.Schema, batches []*batch.Batch) (all Columns) {
	row := batch.New(schema)
	for _, b := range batches {
		for i := range b.Rows {
			row.Reset()
			for c, v := range row.Columns {
				v.AppendRow(b.Columns[c], i)
			}
			row.Rows = 1
			c := NewCollector(schema)
			c.Add(row)
			all = all.Merge(c.Columns())
		}
	}
	return all
}

func TestShortcutsChangeNothing(t *testing.T) {
	narrowSchema, narrow := lineitem(t, 8, 700)
	schema := batchtest.Schema(t, "b:boolean,t:tinyint,s:smallint,n:bigint,f:float,d:double,m:decimal(4,2),w:decimal(38,4),"+
		"x:string,c:char(3),y:binary,day:date,at:timestamp,a:array<int>")
	r := rand.New(rand.NewPCG(3, 4))
	var random []*batch.Batch
	for _, nulls := range []float64{1, 0, 0.3, 0, 0.01, 0.9, 1, 0} {
		random = append(random, batchtest.Random(r, schema, 900, nulls))
	}
	for schema, batches := range map[*batch.Schema][]*batch.Batch{&narrowSchema: narrow, &schema: random} {
		c := NewCollector(*schema)
		for _, b := range batches {
			c.Add(b)
		}
		text, err := json.Marshal(c.Columns())
		var got Columns
		if err != nil || json.Unmarshal(text, &got) != nil {
			t.Fatal(err)
		}
		for i, want := range oneByOne(*schema, batches) {
			if !reflect.DeepEqual(got[i], want) {
				t.Errorf("column %s: got %+v, want %+v", (*schema)[i].Name, got[i], want)
			}
		}
	}
}

func TestKnownValues(t *testing.T) {
	const null = batchtest.Null
	schema := batchtest.Schema(t, "n:int,f:double,s:string,b:boolean,e:date")
	c := NewCollector(schema)
	c.Add(batchtest.Build(t, schema,
		[]string{null, "-Inf", "", "true", null}, []string{"7", "0", null, null, null},
		[]string{"3", null, "né", "false", null}, []string{"7", "-2.5", "né", "true", null}))
	want := Columns{
		{Values: 3, Nulls: 1, Min: batch.FromInt64(3), Max: batch.FromInt64(7)},
		{Values: 3, Nulls: 1, Min: FloatKey(math.Inf(-1)), Max: FloatKey(0)},
		{Values: 3, Nulls: 1, Bytes: 6, Longest: 3},
		{Values: 3, Nulls: 1, Trues: 2},
		{Nulls: 4},
	}
	for i, got := range c.Columns() {
		distinct := got.Distinct.Estimate()
		if got.Distinct = nil; !reflect.DeepEqual(got, want[i]) || distinct != []int64{2, 3, 2, 0, 0}[i] {
			t.Errorf("column %s: got %+v with %d distinct, want %+v", schema[i].Name, got, distinct, want[i])
		}
	}
	if nan := FloatKey(-math.NaN()); !FloatKey(math.Inf(1)).Less(nan) || !math.IsNaN(KeyFloat(nan)) {
		t.Error("NaN does not sort last")
	}
}

func TestEstimateIsCloseAndSurvivesHivesForm(t *testing.T) {
	var r registers
	for n, next := int64(0), int64(0); n <= 2_000_000; n++ {
		if n == next {
			next += 1 + n/2
			s := r.sketch()
			if got := s.Estimate(); math.Abs(float64(got-n)) > 0.13*float64(n) { // four standard errors
				t.Errorf("%d values are taken for %d", n, got)
			}
			if back, ok := FromHive(s.Hive()); !ok || !reflect.DeepEqual(back, s) {
				t.Errorf("the sketch of %d values does not read back", n)
			}
		}
		r.add(murmur.Long(n))
	}
}

func FuzzFromHive(f *testing.F) {
	f.Add([]byte("HLL\xa0\x02\x02\xc1\x01\x82\x40"))
	f.Add(Sketch(make([]byte, registerCount/2)).Hive())
	f.Fuzz(func(t *testing.T, vector []byte) {
		if s, ok := FromHive(vector); ok {
			if back, ok := FromHive(s.Hive()); !ok || !reflect.DeepEqual(back, s) || s.Estimate() < 0 {
				t.Errorf("%x does not read back", vector)
			}
		}
	})
}
