package acid

import (
	"strings"
	"testing"

	"ladle/metastore"
)

func snapshot(highWater int64, open, aborted []int64) metastore.Snapshot {
	return metastore.Snapshot{
		Transactions: metastore.Committed{HighWater: 100, Except: []int64{50}},
		Writes:       metastore.Committed{HighWater: highWater, Except: sorted(open, aborted)},
		OpenWrites:   open,
	}
}

func TestChoosesDirectories(t *testing.T) {
	all := snapshot(9, nil, nil)
	for name, tc := range map[string]struct {
		s          metastore.Snapshot
		have, want string // a base marked * has Hive 3's mark of compaction
	}{
		"statements":             {all, "delta_1_1_1 delta_1_1_0 delta_2_2_0", "delta_1_1_0 delta_1_1_1 delta_2_2_0"},
		"open and aborted":       {snapshot(3, []int64{1}, []int64{3}), "delta_1_1_0 delta_2_2_0 delta_3_3_0 delta_4_4_0", "delta_2_2_0"},
		"minor compaction":       {all, "delta_1_1_0 delta_2_2_0 delta_2_2_1 delta_1_2 delta_3_3_0", "delta_1_2 delta_3_3_0"},
		"merged statements":      {all, "delta_1_1_0 delta_1_1_1 delta_1_1", "delta_1_1"},
		"compacted twice":        {all, "delta_1_2_v7 delta_1_2_v9 base_0_v3", "base_0_v3 delta_1_2_v9"},
		"unfinished compactor":   {all, "delta_1_1_0 delta_2_2_0 delta_1_2_v50 base_2_v101", "delta_1_1_0 delta_2_2_0"},
		"half of a compaction":   {all, "delta_1_1_0 delete_delta_2_2_0 delta_1_2", "delta_1_2 delete_delta_2_2_0"},
		"major compaction":       {all, "base_1 delta_2_2_0 delete_delta_3_3_0 base_3* delta_4_4_0", "base_3 delta_4_4_0"},
		"compacted over aborted": {snapshot(3, nil, []int64{3}), "delta_1_1_0 base_3*", "base_3"},
		"compacted too lately":   {snapshot(3, []int64{2}, nil), "base_1 delta_3_3_0 base_3*", "base_1 delta_3_3_0"},
		"aborted overwrite":      {snapshot(3, nil, []int64{2}), "delta_1_1_0 base_2 delta_3_3_0", "delta_1_1_0 delta_3_3_0"},
		"open overwrite":         {snapshot(2, []int64{2}, nil), "delta_1_1_0 base_2", "delta_1_1_0"},
		"overwrite beyond open":  {snapshot(3, []int64{2}, nil), "delta_1_1_0 base_3", "base_3"},
		"converted table":        {all, "base_-9223372036854775808 delta_1_1_0", "base_-9223372036854775808 delta_1_1_0"},
		"history is gone":        {snapshot(0, nil, nil), "base_5_v9", "error"},
	} {
		var versions []version
		for dir := range strings.FieldsSeq(strings.ReplaceAll(tc.have, "*", "")) {
			v, err := parseVersion(dir)
			if err != nil {
				t.Fatal(err)
			}
			versions = append(versions, v)
		}
		var got []string
		var covered int64
		switch base, err := chooseBase(versions, tc.s, func(v version) (bool, error) {
			return v.compactor != 0 || strings.Contains(tc.have, v.name+"*"), nil
		}); {
		case err != nil:
			got = []string{"error"}
		case base != nil:
			got, covered = []string{base.name}, max(0, base.high)
		}
		for _, prefix := range []string{deltaPrefix, deletePrefix} {
			for _, c := range chooseDeltas(versions, prefix, covered, tc.s) {
				got = append(got, c.name)
			}
		}
		if strings.Join(got, " ") != tc.want {
			t.Errorf("%s: chose %v, want %s", name, got, tc.want)
		}
	}
}

func FuzzNames(f *testing.F) {
	for _, name := range []string{"base_0000005_v0000031", "delete_delta_0000001_0000002_0003", "delta_2_1", "base_99999999999999999999", "000003_0_copy_1"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if v, err := parseVersion(name); err == nil && (!isVersion(name) || v.low > v.high || v.statement > MaxNumber) {
			t.Errorf("%q is %+v", name, v)
		}
		if number, ok := plainNumber(name); ok && (RowID{Bucket: packBucket(number, MaxNumber)}).number() != number {
			t.Errorf("%q has number %d", name, number)
		}
	})
}
