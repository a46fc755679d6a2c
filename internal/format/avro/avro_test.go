package avro

import (
	"testing"
	"time"

	"ladle/internal/batch"
	"ladle/internal/format"
	"ladle/internal/format/formattest"
)

const serde = "org.apache.hadoop.hive.serde2.avro.AvroSerDe"

func layouts(serde string) (list []format.Layout) {
	for _, codec := range []format.Codec{"", format.Deflate, format.Snappy, format.Bzip2, format.Zstd} {
		list = append(list, format.Layout{Format: format.Avro, Codec: codec, SerDe: serde, Source: "orders"})
	}
	return list
}

// The suite has a map with integer keys, so maps have tests of their own.
var (
	directory = formattest.Subject{Format: Format{}, Layouts: layouts(""), Lacks: []batch.Kind{batch.Map}, Precision: time.Microsecond}
	table     = formattest.Subject{
		Format: Format{}, Layouts: layouts(serde), Stanza: "STORED AS AVRO",
		Lacks: []batch.Kind{batch.Map, batch.Instant}, Precision: time.Millisecond,
	}
)

func TestSuiteOnDirectory(t *testing.T) { formattest.Run(t, directory) }

func TestSuiteOnTable(t *testing.T) {
	s := table
	s.Layouts = s.Layouts[:1]
	formattest.Run(t, s)
}

func FuzzReader(f *testing.F) { formattest.Fuzz(f, directory) }
