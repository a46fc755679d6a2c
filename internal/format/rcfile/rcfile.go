// Package rcfile writes and reads the files of Hive tables stored as RCFILE,
// with either of their SerDes.
//
// A file is a run of row groups. Each has a key, which holds the run-length
// encoded lengths of every column's values, and then the values, a column at a time.
package rcfile

import (
	"errors"
	"fmt"

	"ladle/internal/format"
	"ladle/internal/format/lines"
)

// The SerDes.
const (
	BinarySerDe = "org.apache.hadoop.hive.serde2.columnar.LazyBinaryColumnarSerDe"
	TextSerDe   = "org.apache.hadoop.hive.serde2.columnar.ColumnarSerDe"
)

// Hive2Zone is the property that says that a table of BinarySerDe is used by
// Hive 2 or Spark, and names the zone of their JVMs. They store a timestamp as the
// moment at which that zone's clocks show it, and count days in the hybrid calendar.
// Without it values are stored unshifted, as from Hive 3.1 on. Hive's files do not
// say which way they were written; ours do.
const Hive2Zone = "ladle.hive2.time.zone"

const columnCount = "hive.io.rcfile.column.number"

// Format is the RCFile.
type Format struct{}

// Extension is empty, since the header names the codec.
func (Format) Extension(format.Layout) string { return "" }

func checkLayout(layout format.Layout) error {
	switch layout.SerDe {
	case BinarySerDe, TextSerDe:
		return lines.RefuseMargins(layout.Properties)
	case "":
		return errors.New("an RCFile does not describe its columns, so it can be used only through its Hive table")
	}
	return fmt.Errorf("the SerDe %s is not supported for RCFile tables: use one with LazyBinaryColumnarSerDe or ColumnarSerDe", layout.SerDe)
}
