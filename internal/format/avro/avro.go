// Package avro writes and reads Avro container files, shaped as Sqoop shapes them
// in a plain directory and as Hive does in a table.
package avro

import (
	"cmp"
	"fmt"
	"strings"

	"ladle/internal/format"
	"ladle/internal/format/block"
)

// Format is the Avro format.
type Format struct{}

// Extension is the same for every codec, since blocks are compressed inside the file.
func (Format) Extension(format.Layout) string { return ".avro" }

const (
	magic    = "Obj\x01"
	syncSize = 16

	// maxBlockSize is the largest block that is written or read, and so the largest row.
	maxBlockSize = 1<<30 + 1<<20

	schemaKey     = "avro.schema"
	codecKey      = "avro.codec"
	hiveProleptic = "writer.proleptic"

	literalProperty = "avro.schema.literal"
)

// codecs has the names that a header gives them.
var codecs = map[string]format.Codec{
	"null": format.Uncompressed, "deflate": format.Deflate, "snappy": format.Snappy,
	"bzip2": format.Bzip2, "zstandard": format.Zstd, "xz": block.XZ,
}

func chooseCodec(layout format.Layout) (string, error) {
	name := cmp.Or(string(layout.Codec), strings.ToLower(strings.TrimSpace(layout.Properties["avro.output.codec"])))
	switch format.Codec(name) {
	case "", "null", format.Uncompressed:
		return "null", nil
	case format.Deflate, format.Gzip:
		return "deflate", nil
	case format.Zstd, "zstandard":
		return "zstandard", nil
	case format.Snappy, format.Bzip2:
		return name, nil
	}
	return "", fmt.Errorf("cannot compress Avro with %q (choose deflate, snappy, bzip2, zstd or none)", name)
}
