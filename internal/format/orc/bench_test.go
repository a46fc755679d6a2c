package orc

import (
	"testing"

	"ladle/internal/format"
	"ladle/internal/format/formatbench"
)

func BenchmarkSpeed(b *testing.B) {
	formatbench.Speed(b, Format{}, format.Uncompressed, format.Snappy, format.LZ4, format.Zstd, format.Deflate)
}

func BenchmarkMemory(b *testing.B) { formatbench.Memory(b, Format{}) }
