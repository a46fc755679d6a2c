// Package parquet writes Parquet files that Hive, Spark, Trino and Impala all
// accept, and reads those of any writer.
package parquet

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	pq "github.com/parquet-go/parquet-go/format"

	"ladle/internal/format"
	"ladle/internal/format/block"
)

// Format is the Parquet format.
type Format struct{}

// Extension is the same for every codec, since pages are compressed inside the file.
func (Format) Extension(format.Layout) string { return ".parquet" }

const (
	magic = "PAR1"

	// defaultGroupSize is far below Hive's, because a row group is built in memory and the collector doubles that.
	defaultGroupSize = 20 << 20
	defaultPageSize  = 1 << 20
	// maxPageSize is the largest page that is written or read, and so the largest value.
	maxPageSize = 1<<30 + 1<<20

	plainDictionary = pq.PlainDictionary //nolint:staticcheck // deprecated, but the only name that old readers know
)

// codecs names the compression of pages. LZ4 is a codec of its own, with Hadoop's framing.
var codecs = map[pq.CompressionCodec]format.Codec{
	pq.Uncompressed: format.Uncompressed, pq.Snappy: format.Snappy, pq.Gzip: format.Gzip,
	pq.Zstd: format.Zstd, pq.Brotli: block.Brotli, pq.Lz4Raw: format.LZ4,
}

type options struct {
	codec               pq.CompressionCodec
	groupSize, pageSize int
	dictionary          bool
	unit                pq.TimeUnitValue // of timestamps, if they are not INT96
}

func parseOptions(layout format.Layout) (o options, err error) {
	if o.codec, err = chooseCodec(layout); err != nil {
		return o, err
	}
	if o.groupSize, err = size(layout, "parquet.block.size", defaultGroupSize); err != nil {
		return o, err
	}
	if o.pageSize, err = size(layout, "parquet.page.size", defaultPageSize); err != nil {
		return o, err
	}
	if o.dictionary, err = flag(layout, "parquet.enable.dictionary", "true"); err != nil {
		return o, err
	}
	// Hive 4 reads INT96 before 1582 in the Julian calendar. It reads INT64 rightly, which Hive 2 and 3 cannot.
	int64s, err := flag(layout, "hive.parquet.write.int64.timestamp", "false")
	if int64s {
		o.unit = &pq.MicroSeconds{}
	}
	return o, err
}

func flag(layout format.Layout, key, otherwise string) (bool, error) {
	text := cmp.Or(property(layout, key), otherwise)
	on, err := strconv.ParseBool(strings.ToLower(text))
	if err != nil {
		return false, fmt.Errorf("%s is %q (give true or false)", key, text)
	}
	return on, nil
}

func chooseCodec(layout format.Layout) (pq.CompressionCodec, error) {
	name := cmp.Or(string(layout.Codec), strings.ToLower(property(layout, "parquet.compression")))
	switch format.Codec(name) {
	case "", format.Snappy:
		return pq.Snappy, nil
	case format.Gzip, format.Deflate:
		return pq.Gzip, nil
	case format.Zstd:
		return pq.Zstd, nil
	case format.Uncompressed, "uncompressed":
		return pq.Uncompressed, nil
	case format.LZ4, "lz4_raw":
		return 0, fmt.Errorf("no form of %s in Parquet is read by every version of Hive and Spark (choose snappy, gzip, zstd or none)", name)
	}
	return 0, fmt.Errorf("cannot compress Parquet with %q (choose snappy, gzip, zstd or none)", name)
}

func size(layout format.Layout, key string, otherwise int) (int, error) {
	text := property(layout, key)
	if text == "" {
		return otherwise, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 {
		return 0, fmt.Errorf("%s is %q (give a number of bytes)", key, text)
	}
	return n, nil
}

// property also finds a key in capitals, as Hive's manual long spelled PARQUET.COMPRESSION.
func property(layout format.Layout, key string) string {
	return strings.TrimSpace(cmp.Or(layout.Properties[key], layout.Properties[strings.ToUpper(key)]))
}
