package commit

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ladle/internal/store"
)

// PartName is Sqoop's name for a data file. A commit numbers these anew, on from the highest that stays.
func PartName(number int, extension string) string {
	return fmt.Sprintf("part-m-%05d%s", number, extension)
}

// BucketName is Hive's name for a bucket's file. A commit adds _copy_N if the bucket has one already.
func BucketName(bucket int, extension string) string {
	return fmt.Sprintf("%06d_0%s", bucket, extension)
}

// These also match the checksum files of Hadoop's local file system, since a
// leftover one would condemn a new file of its name.
var (
	partPattern   = regexp.MustCompile(`^\.?(part-[mr])-(\d{1,9})(.*)$`)
	bucketPattern = regexp.MustCompile(`^\.?(\d{6,}_0)(?:_copy_(\d{1,9}))?(.*)$`)
)

// nameParts returns the parts in order, under names that none of the kept entries has.
func nameParts(parts []Part, kept []store.Entry) []Part {
	next, copies := 0, map[string]int{}
	for _, e := range kept {
		if m := partPattern.FindStringSubmatch(e.Name); m != nil {
			number, _ := strconv.Atoi(m[2])
			next = max(next, number+1)
		} else if m := bucketPattern.FindStringSubmatch(e.Name); m != nil {
			number, _ := strconv.Atoi(m[2])
			copies[m[1]] = max(copies[m[1]], number+1)
		}
	}
	parts = slices.SortedStableFunc(slices.Values(parts), func(a, b Part) int { return strings.Compare(a.Name, b.Name) })
	for i, p := range parts {
		if m := partPattern.FindStringSubmatch(p.Name); m != nil {
			parts[i].Name = fmt.Sprintf("%s-%05d%s", m[1], next, m[3])
			next++
		} else if m := bucketPattern.FindStringSubmatch(p.Name); m != nil {
			if n := copies[m[1]]; n > 0 {
				parts[i].Name = fmt.Sprintf("%s_copy_%d%s", m[1], n, m[3])
			}
			copies[m[1]]++
		}
	}
	return parts
}

// uniqueName makes a name that no other file has, without looking at any.
func uniqueName(name string) string {
	if m := partPattern.FindStringSubmatch(name); m != nil {
		return fmt.Sprintf("%s-%s-%012x%s", m[1], m[2], rand.Int64N(1<<48), m[3])
	} else if m := bucketPattern.FindStringSubmatch(name); m != nil {
		return fmt.Sprintf("%s_copy_%d%s", m[1], 1+rand.IntN(999_999_999), m[3])
	}
	return name
}
