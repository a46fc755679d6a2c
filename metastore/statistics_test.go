//go:build servers

package metastore

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"ladle/internal/batch"
	"ladle/internal/batch/batchtest"
	"ladle/internal/stats"
	"ladle/internal/testenv"
)

func TestColumnStatistics(t *testing.T) {
	bound := func(n int64) *batch.Int128 { return new(batch.FromInt64(n)) }
	huge, _ := batch.ParseDecimal([]byte("-"+strings.Repeat("9", 38)), 38, 0)
	want := []ColumnStatistics{
		{Nulls: 1, Trues: 2, Falses: 3},
		{Nulls: 1, Low: bound(-1 << 63), High: bound(1<<63 - 1), Distinct: 2},
		{Nulls: 9},
		{Low: new(stats.FloatKey(-0.1)), High: new(stats.FloatKey(1.7976931348623157e308)), Distinct: 3},
		{Low: &huge, High: bound(1500), Distinct: 4},
		{Nulls: 2, Longest: 7, MeanLength: 1.5, Distinct: 5},
		{Nulls: 3, Longest: 8, MeanLength: 2.5},
		{Low: bound(-1), High: bound(batch.MaxDay), Distinct: 6},
		{Low: bound(-1), High: bound(1e10), Distinct: 7},
	}
	schema := batchtest.Schema(t, "a:boolean,b:bigint,c:int,d:double,e:decimal(38,2),f:varchar(9),g:binary,h:date,i:timestamp")
	var columns []Column
	for i, f := range schema {
		want[i].Name, want[i].Type = f.Name, f.Type
		columns = append(columns, Column{Name: f.Name, Type: f.Type.String()})
	}
	testenv.EachMetastore(t, func(t *testing.T, uri string) {
		c, ctx := dial(t, uri), t.Context()
		f := newFixture(t, c)
		for name, values := range map[string][]string{"whole": nil, "parted": {"A/b"}} {
			table := f.newTable(name, nil)
			table.Storage.Columns, table.Storage.Buckets, table.Storage.BucketColumns, table.Storage.SortColumns = columns, 0, nil, nil
			if table.PartitionKeys = nil; values != nil {
				table.PartitionKeys = []Column{{Name: "p", Type: "string"}}
			}
			if table = f.create(table); values != nil {
				storage := table.Storage
				storage.Location += "/p"
				f.must(c.AddPartitions(ctx, table, []Partition{{Values: values, Storage: storage}}))
			}
			place := PartitionName(table.PartitionKeys, values)
			read := func() []ColumnStatistics {
				got, err := c.ColumnStatistics(ctx, table.Name, []string{place}, schema.Names())
				f.must(err)
				slices.SortFunc(got[place], func(a, b ColumnStatistics) int { return strings.Compare(a.Name, b.Name) })
				return got[place]
			}
			f.must(c.SetColumnStatistics(ctx, table.Name, map[string][]ColumnStatistics{place: want}))
			if got := read(); !reflect.DeepEqual(got, want) {
				t.Errorf("%s: got\n%+v\nwant\n%+v", name, got, want)
			}
			f.must(c.DeleteColumnStatistics(ctx, table.Name, place))
			if got := read(); got != nil {
				t.Errorf("%s: %+v was not deleted", name, got)
			}
			f.must(c.AnnounceInserts(ctx, table.Name, []Insert{{Values: values, Files: []string{dataFile(table)}}, {Values: values, Replaced: true}}))
		}
	})
}
