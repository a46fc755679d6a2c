package dataset

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"ladle/internal/batch"
	"ladle/internal/format"
	"ladle/internal/store"
	"ladle/metastore"
)

// A PartitionKey is a partition column.
type PartitionKey struct {
	batch.Field
	// Static is the value that every row has, as PartitionValue spells it. If it is empty, the rows tell.
	Static string `json:"static,omitempty"`
}

// A Partition is one place for a destination's rows. One that has no partition columns has a single, nameless one.
type Partition struct {
	Name     string         `json:"name,omitempty"`
	Location store.Location `json:"location"`
	Layout   *format.Layout `json:"layout,omitempty"` // nil if it is the destination's
}

// NewPartition places a partition where Hive would.
func (d *Destination) NewPartition(name string) Partition {
	return Partition{Name: name, Location: d.Location.Join(name)}
}

// LayoutOf says how the files of p are written.
func (d *Destination) LayoutOf(p Partition) format.Layout {
	if p.Layout == nil {
		return d.Layout
	}
	layout := *p.Layout
	layout.Codec = d.Layout.Codec
	return layout
}

// PartitionName spells one value for each key as Hive does.
func (d *Destination) PartitionName(values []string) string {
	keys := make([]metastore.Column, len(d.Keys))
	for i, key := range d.Keys {
		keys[i].Name = key.Name
	}
	return metastore.PartitionName(keys, values)
}

// OnlyPartition names the one that every row goes to, if the command line says which.
func (d *Destination) OnlyPartition() (name string, known bool) {
	var values []string
	for _, key := range d.Keys {
		if values = append(values, key.Static); key.Static == "" {
			return "", false
		}
	}
	return d.PartitionName(values), true
}

// The metastore's limit on a value, and that of HDFS and local disks on a name.
const (
	maxPartitionValue = 256
	maxDirectoryName  = 255
)

// PartitionValue spells a row of the column key as Hive would, or refuses a value that would not read back the same.
func PartitionValue(key string, v *batch.Vector, row int) (string, error) {
	if v.IsNull(row) {
		return metastore.DefaultPartition, nil
	}
	value := string(v.Spell(nil, row))
	switch v.Type.Kind {
	case batch.Timestamp:
		value = strings.TrimSuffix(value, ".0")
	case batch.Decimal:
		if strings.Contains(value, ".") {
			value = strings.TrimSuffix(strings.TrimRight(value, "0"), ".")
		}
	case batch.Char:
		value += strings.Repeat(" ", v.Type.Length-utf8.RuneCountInString(value))
	default:
	}
	const wayOut = "; map it to another value in a --query, or partition by another column"
	switch directory := metastore.PartitionName([]metastore.Column{{Name: key}}, []string{value}); {
	case value == "" || value == metastore.DefaultPartition:
		return "", fmt.Errorf("Hive reads the partition value %q as NULL"+wayOut, value) //nolint:staticcheck // a name
	case strings.ContainsRune(value, 0):
		return "", errors.New("a partition value cannot hold a NUL character" + wayOut)
	case utf8.RuneCountInString(value) > maxPartitionValue || len(directory) > maxDirectoryName:
		return "", fmt.Errorf("the partition's directory would have a name of %d bytes, and the limit is %d"+wayOut, len(directory), maxDirectoryName)
	}
	return value, nil
}

// ParsePartitionValue respells a value that a person or another program wrote, so that month 01 is month 1.
func ParsePartitionValue(key batch.Field, text string) (string, error) {
	if text == metastore.DefaultPartition {
		return text, nil
	}
	v := batch.NewVector(key.Type)
	if !v.AppendParsed([]byte(text)) || key.Type.Length > 0 && utf8.RuneCount(v.Bytes(0)) > key.Type.Length {
		return "", fmt.Errorf("%q is no %s", text, key.Type)
	}
	return PartitionValue(key.Name, v, 0)
}
