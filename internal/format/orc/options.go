package orc

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"ladle/internal/format"
	"ladle/internal/format/orc/chunk"
)

const (
	// A stripe's size is the memory that its writer holds. Four writers at the
	// default, doubled by the garbage collector, leave room within 400 MiB.
	defaultStripeSize = 24 << 20
	maxStripeSize     = 64 << 20

	defaultChunkSize = 256 << 10
	// Older readers fetch two chunks past a row group, which must cover a run of booleans.
	minChunkSize = 256

	defaultStride    = 10000
	minStride        = 1000 // as in Hive
	defaultThreshold = 0.8

	defaultBloomError = 0.01
	// minBloomError keeps a filter under six bytes a value.
	minBloomError = 1e-9
)

type options struct {
	codec      chunk.Codec
	thorough   bool
	chunkSize  int
	stripeSize int
	stripeRows int
	stride     int // rows in a row group, or zero for no index
	noIndex    bool
	threshold  float64  // the largest share of distinct values that gets a dictionary
	direct     []string // columns that get none
	bloom      []string // columns that get a bloom filter, or "*"
	bloomError float64  // the share of false positives
}

var codecs = map[format.Codec]chunk.Codec{
	format.Uncompressed: chunk.None, "zlib": chunk.Zlib, format.Gzip: chunk.Zlib, format.Deflate: chunk.Zlib,
	format.Snappy: chunk.Snappy, format.LZ4: chunk.LZ4, format.Zstd: chunk.Zstd,
}

const codecNames = "zlib, snappy, zstd, lz4 or none"

func parseOptions(layout format.Layout) (options, error) {
	o := options{
		codec: chunk.Zlib, chunkSize: defaultChunkSize, stripeSize: defaultStripeSize, stripeRows: math.MaxInt32,
		stride: defaultStride, threshold: defaultThreshold, bloomError: defaultBloomError,
	}
	for _, key := range slices.Sorted(maps.Keys(layout.Properties)) {
		name, value := strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(layout.Properties[key])
		if name == "orc.compress" && layout.Codec != "" {
			continue
		}
		if remedy := o.set(name, strings.ToLower(value)); remedy != "" {
			return o, fmt.Errorf("table property %s is %.60q: %s", key, value, remedy)
		}
	}
	if layout.Codec != "" && o.set("orc.compress", string(layout.Codec)) != "" {
		return o, fmt.Errorf("ORC files cannot be compressed with %s: use %s", layout.Codec, codecNames)
	}
	if o.noIndex {
		o.stride = 0
	}
	o.stripeSize, o.chunkSize = min(o.stripeSize, maxStripeSize), max(o.chunkSize, minChunkSize)
	return o, nil
}

// set applies one property, or says what to do about its value. Those not named
// here steer readers, or only tune Hive's writer.
func (o *options) set(name, value string) (remedy string) {
	var ok bool
	switch name {
	case "orc.compress":
		o.codec, ok = codecs[format.Codec(value)]
		return unless(ok, "use "+codecNames)
	case "orc.compress.size":
		return setNumber(&o.chunkSize, value, 1, chunk.MaxSize)
	case "orc.stripe.size":
		return setNumber(&o.stripeSize, value, 1, math.MaxInt)
	case "orc.stripe.row.count":
		return setNumber(&o.stripeRows, value, 1, math.MaxInt32)
	case "orc.row.index.stride":
		remedy = setNumber(&o.stride, value, 0, math.MaxInt32)
		return unless(remedy == "" && (o.stride == 0 || o.stride >= minStride), "use 1000 rows or more, or 0 for no index")
	case "orc.create.index":
		o.noIndex = value == "false"
		return unless(o.noIndex || value == "true", "use true or false")
	case "orc.dictionary.key.threshold":
		threshold, err := strconv.ParseFloat(value, 64)
		o.threshold = threshold
		return unless(err == nil && threshold >= 0 && threshold <= 1, "use a number from 0 to 1")
	case "orc.column.encoding.direct":
		o.direct = columnNames(value)
	case "orc.bloom.filter.columns":
		o.bloom = columnNames(value)
	case "orc.bloom.filter.fpp":
		share, err := strconv.ParseFloat(value, 64)
		o.bloomError = max(share, minBloomError)
		return unless(err == nil && share > 0 && share < 1, "use a number between 0 and 1, such as 0.01")
	case "orc.compression.strategy":
		o.thorough = value == "compression"
		return unless(o.thorough || value == "speed", "use SPEED or COMPRESSION")
	case "orc.write.format":
		return unless(cmp.Or(value, "0.12") == "0.12", "Ladle writes only version 0.12; set that, or unset the property")
	case "orc.encrypt", "orc.mask":
		return unless(value == "", "Ladle cannot encrypt or mask columns; load another table, and copy from it with Hive")
	}
	return ""
}

func columnNames(list string) (names []string) {
	for name := range strings.SplitSeq(list, ",") {
		names = append(names, strings.TrimSpace(name))
	}
	return names
}

func setNumber(n *int, value string, lowest, highest int) (remedy string) {
	var err error
	if *n, err = strconv.Atoi(value); err == nil && *n >= lowest && *n <= highest {
		return ""
	}
	if highest == math.MaxInt {
		return "use a positive whole number"
	}
	return fmt.Sprintf("use a whole number from %d to %d", lowest, highest)
}

func unless(ok bool, remedy string) string {
	if ok {
		return ""
	}
	return remedy
}
