package metastore

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
)

func testPartitions(f fixture) {
	ctx, t := f.Context(), f.newTable("t", nil)
	t.PartitionKeys = []Column{{Name: "n", Type: "int"}, {Name: "s", Type: "string"}}
	t = f.create(t)
	if names, err := f.catalog.PartitionNames(ctx, t.Name); err != nil || len(names) > 0 {
		f.Errorf("a new table has the partitions %v, %v", names, err)
	}

	want := map[string]Partition{}
	var all []Partition
	add := func(name string, values ...string) {
		p := Partition{Values: values, Storage: t.Storage}
		p.Storage.Location, p.Storage.Columns = fmt.Sprintf("%s/elsewhere%d", t.Storage.Location, len(all)), t.Storage.Columns[:2]
		want[name], all = p, append(all, p)
	}
	add("n=-1/s=a%2Fb%3Dc%3A%25 +}", "-1", "a/b=c:% +}")
	add("n="+DefaultPartition+"/s=Upper", DefaultPartition, "Upper")
	f.must(f.catalog.AddPartitions(ctx, t, all))
	wantError(f.T, f.catalog.AddPartitions(ctx, t, all[:1]), ErrExists, t.Name.String())

	names, err := f.catalog.PartitionNames(ctx, t.Name)
	if err != nil || len(names) != len(all) || !slices.IsSorted(names) {
		f.Fatalf("the partitions are %v, %v", names, err)
	}
	// Enough to take a second call, and not in the order that a server would choose.
	names = append(slices.Repeat(names[1:], partitionsPerCall), names[0])
	got, err := f.catalog.Partitions(ctx, t, names)
	f.must(err)
	for i, name := range names {
		if got[i].Parameters = nil; !reflect.DeepEqual(got[i], want[name]) || !slices.Equal(PartitionValues(name), got[i].Values) {
			f.Fatalf("partition %s is\n%+v\nwant\n%+v", name, got[i], want[name])
		}
	}
	_, err = f.catalog.Partitions(ctx, t, []string{names[0], "n=7/s=x"})
	wantError(f.T, err, ErrNotFound, "partition n=7/s=x")

	counted := map[string]string{"numRows": "5", "numFiles": "1", "totalSize": "9", "COLUMN_STATS_ACCURATE": `{"BASIC_STATS":"true"}`}
	add("n=7/s=x", "7", "x")
	all[2].Parameters = counted
	f.must(f.catalog.AddPartitions(ctx, t, all[2:]))
	f.must(f.catalog.AlterPartitions(ctx, t, names[:1], func(_ string, p *Partition) {
		p.Storage.Columns = t.Storage.Columns
		maps.Copy(p.Parameters, counted)
	}))
	got, err = f.catalog.Partitions(ctx, t, []string{names[0], "n=7/s=x"})
	f.must(err)
	for _, p := range got {
		maps.DeleteFunc(p.Parameters, func(key, _ string) bool { return counted[key] == "" })
		if !maps.Equal(p.Parameters, counted) || !slices.Equal(got[0].Storage.Columns, t.Storage.Columns) {
			f.Errorf("the partition is stored as %+v", p)
		}
	}
	f.must(f.catalog.DropPartitions(ctx, t, []string{"n=7/s=x", "n=8/s=gone", names[0]}))
	if left, err := f.catalog.PartitionNames(ctx, t.Name); err != nil || len(left) != 1 {
		f.Errorf("after dropping two of three, there are %v, %v", left, err)
	}

	f.must(f.catalog.DropTable(ctx, t.Name))
	_, err = f.catalog.PartitionNames(ctx, t.Name)
	wantError(f.T, err, ErrNotFound, t.Name.String())
	if names, err := f.catalog.PartitionNames(ctx, f.create(t).Name); err != nil || len(names) > 0 {
		f.Errorf("a dropped table left the partitions %v, %v", names, err)
	}
}
