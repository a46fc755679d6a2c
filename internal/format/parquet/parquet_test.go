package parquet

import (
	"slices"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	pq "github.com/parquet-go/parquet-go/format"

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

// FuzzPage reaches the decoders of values, which checksums hide from FuzzReader.
func FuzzPage(f *testing.F) {
	deltas := []byte{0x80, 1, 4, 3, 2, 0, 1, 0, 0, 0, 1, 0, 0, 0}
	for encoding := range uint8(10) {
		for _, typ := range []pq.Type{pq.Boolean, pq.Int64, pq.ByteArray, pq.FixedLenByteArray} {
			f.Add(uint8(typ), encoding, uint16(3), slices.Concat([]byte{2, 0, 0, 0, 6, 1}, deltas, deltas, []byte("abcdefghijklmnopqrst")))
		}
	}
	f.Fuzz(func(t *testing.T, typ, encoding uint8, entries uint16, body []byte) {
		e := named("c", pq.Optional, physical(pq.Type(typ%8)))
		e.TypeLength.Set(2)
		dictionary := pq.PageHeader{Type: pq.DictionaryPage, DictionaryPageHeader: thrift.New(pq.DictionaryPageHeader{NumValues: 2})}
		header := v1(int32(entries), pq.RLE)
		header.DataPageHeader.V.Encoding = pq.Encoding(encoding % 10)
		pages := withHeader(header, len(body), body)
		if e.Type.V != pq.Boolean {
			pages = append(withHeader(dictionary, 24, make([]byte, 24)), pages...)
		}
		data := craft(int64(entries), pq.Uncompressed, []pq.SchemaElement{e}, int64(entries), pages)
		if err := formattest.Survive(Format{}, data, nil, format.Layout{}); err != nil {
			t.Fatal(err)
		}
	})
}
