package orc

import (
	"testing"

	"ladle/internal/batch/batchtest"
	"ladle/internal/format"
	"ladle/internal/format/formattest"
)

const null = batchtest.Null

// small makes several stripes, row groups and chunks out of a few thousand rows.
var small = map[string]string{"orc.stripe.row.count": "2040", "orc.row.index.stride": "1003", "orc.compress.size": "300"}

var subject = formattest.Subject{
	Format: Format{},
	Stanza: "STORED AS ORC",
	Layouts: []format.Layout{
		{Codec: format.Uncompressed, Properties: small},
		{},
		{Codec: format.Snappy, Properties: small},
		{Codec: format.LZ4},
		{Codec: format.Zstd},
		{Properties: map[string]string{"orc.create.index": "false", "orc.compression.strategy": "COMPRESSION", "orc.dictionary.key.threshold": "0"}},
	},
}

func TestFormat(t *testing.T) { formattest.Run(t, subject) }

func FuzzRead(f *testing.F) { formattest.Fuzz(f, subject) }

func open(t *testing.T, data []byte) *file {
	t.Helper()
	f, err := formattest.Open(Format{}, data, nil, format.Layout{})
	if err != nil {
		t.Fatal(err)
	}
	return f.(*file)
}

func read(t *testing.T, data []byte) [][]string {
	t.Helper()
	return formattest.Read(t, Format{}, data, nil, format.Layout{})
}
