package metastore

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// DefaultPartition is the value that stands for NULL.
const DefaultPartition = "__HIVE_DEFAULT_PARTITION__"

// A Partition has a descriptor of its own, which may differ from its table's in every way.
type Partition struct {
	Values     []string          `json:"values"` // one for each of the table's partition keys
	Storage    Storage           `json:"storage"`
	Parameters map[string]string `json:"parameters,omitempty"`
}

var (
	needsEscape = regexp.MustCompile(`[\x00-\x1f\x7f"#%'*/:=?\\{\[\]^]`)
	escaped     = regexp.MustCompile(`%[[:xdigit:]]{2}`)
)

// PartitionName spells values as Hive does, as in day=2020-01-31/path=a%2Fb.
func PartitionName(keys []Column, values []string) string {
	escape := func(c string) string { return fmt.Sprintf("%%%02X", c) }
	pairs := make([]string, len(values))
	for i, value := range values {
		pairs[i] = needsEscape.ReplaceAllStringFunc(keys[i].Name, escape) + "=" + needsEscape.ReplaceAllStringFunc(value, escape)
	}
	return strings.Join(pairs, "/")
}

// PartitionValues is the inverse of PartitionName.
func PartitionValues(name string) (values []string) {
	for pair := range strings.SplitSeq(name, "/") {
		_, value, _ := strings.Cut(pair, "=")
		values = append(values, escaped.ReplaceAllStringFunc(value, func(code string) string {
			c, _ := strconv.ParseUint(code[1:], 16, 8) // the pattern has checked it
			return string(rune(c))
		}))
	}
	return values
}

func partitionObject(t *Table, name string) string {
	return fmt.Sprintf("partition %s of table %s", name, t.Name)
}
