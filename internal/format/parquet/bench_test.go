package parquet

import (
	"testing"

	"ladle/internal/format"
	"ladle/internal/format/formatbench"
)

func BenchmarkSpeed(b *testing.B) {
	formatbench.Speed(b, Format{}, format.Snappy, format.Uncompressed, format.Zstd, format.Gzip)
}

func BenchmarkMemory(b *testing.B) { formatbench.Memory(b, Format{}) }
