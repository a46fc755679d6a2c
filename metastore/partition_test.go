package metastore

import (
	"fmt"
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
		if !reflect.DeepEqual(got[i], want[name]) || !slices.Equal(PartitionValues(name), got[i].Values) {
			f.Fatalf("partition %s is\n%+v\nwant\n%+v", name, got[i], want[name])
		}
	}
	_, err = f.catalog.Partitions(ctx, t, []string{names[0], "n=7/s=x"})
	wantError(f.T, err, ErrNotFound, "partition n=7/s=x")

	f.must(f.catalog.DropTable(ctx, t.Name))
	_, err = f.catalog.PartitionNames(ctx, t.Name)
	wantError(f.T, err, ErrNotFound, t.Name.String())
	if names, err := f.catalog.PartitionNames(ctx, f.create(t).Name); err != nil || len(names) > 0 {
		f.Errorf("a dropped table left the partitions %v, %v", names, err)
	}
}
