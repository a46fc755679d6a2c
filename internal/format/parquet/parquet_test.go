package parquet

import (
	"testing"
	"time"

	"ladle/internal/batch"
	"ladle/internal/format"
	"ladle/internal/format/formattest"
)

const serde = "org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe"

func table(codec format.Codec, properties ...string) format.Layout {
	layout := format.Layout{Format: format.Parquet, Codec: codec, SerDe: serde, Properties: map[string]string{}}
	for i := 0; i < len(properties); i += 2 {
		layout.Properties[properties[i]] = properties[i+1]
	}
	return layout
}

var subject = formattest.Subject{
	Format: Format{},
	Layouts: []format.Layout{
		table("", "parquet.block.size", "200000", "parquet.page.size", "3000"),
		table(format.Gzip),
		table(format.Uncompressed, "parquet.enable.dictionary", "false"),
		table(format.Zstd),
	},
	Stanza:    "STORED AS PARQUET",
	Lacks:     []batch.Kind{batch.Union},
	Precision: time.Microsecond,
}

func TestSuite(t *testing.T) { formattest.Run(t, subject) }

func FuzzReader(f *testing.F) { formattest.Fuzz(f, subject) }
