//go:build servers

package text_test

import (
	"path/filepath"
	"testing"

	"ladle/internal/batch/batchtest"
	"ladle/internal/format"
	"ladle/internal/format/formattest"
	"ladle/internal/format/text"
	"ladle/internal/format/texttest"
	"ladle/internal/testenv"
)

func TestSpark(t *testing.T) { formattest.RunWith(t, texttest.Spark(t), texttest.WithoutZstd(tables)) }

func TestSparkShowsEveryString(t *testing.T) { texttest.EveryString(t, texttest.Spark(t), tables) }

func TestSparksCodecs(t *testing.T) {
	texttest.ReadCompressed(t, texttest.Spark(t), tables, "BLOCK", format.Snappy, format.LZ4, format.Bzip2)
}

func TestArrowReadsAndWritesZstd(t *testing.T) {
	schema, layout, path := batchtest.Schema(t, "s:string"), format.Layout{Codec: format.Zstd}, filepath.Join(t.TempDir(), "data.zst")
	formattest.Save(t, path, formattest.Write(t, text.Format{}, schema, layout, batchtest.Build(t, schema, []string{"ours"})))
	theirs := testenv.Python(t, `
import sys, pyarrow
sys.stdout.buffer.write(pyarrow.compress(pyarrow.input_stream(sys.argv[1]).read().upper(), "zstd", asbytes=True) * 2)`, path)
	formattest.Equal(t, formattest.Read(t, text.Format{}, []byte(theirs), schema, layout), [][]string{{"OURS"}, {"OURS"}})
}
