// Package codec names Hadoop's compression codecs, and writes and reads their streams.
package codec

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"ladle/internal/format"
	"ladle/internal/suggest"
)

const hadoopPackage = "org.apache.hadoop.io.compress."

type entry struct {
	codec     format.Codec
	extension string
	class     string
	aliases   []string
}

var entries = []entry{
	{format.Uncompressed, "", "", []string{"uncompressed"}},
	{format.Gzip, ".gz", hadoopPackage + "GzipCodec", nil},
	{format.Deflate, ".deflate", hadoopPackage + "DefaultCodec", []string{"default", "zlib"}},
	{format.Bzip2, ".bz2", hadoopPackage + "BZip2Codec", nil},
	{format.Snappy, ".snappy", hadoopPackage + "SnappyCodec", nil},
	{format.LZ4, ".lz4", hadoopPackage + "Lz4Codec", nil},
	{format.Zstd, ".zst", hadoopPackage + "ZStandardCodec", []string{"zstandard"}},
}

const choices = "gzip, deflate, bzip2, snappy, lz4, zstd or none"

// Parse finds a codec by its short name, simple class name or full class name, in any case.
func Parse(name string) (format.Codec, error) {
	short := strings.TrimSuffix(strings.TrimPrefix(strings.ToLower(name), hadoopPackage), "codec")
	var known []string
	for _, e := range entries {
		names := append([]string{string(e.codec)}, e.aliases...)
		if slices.Contains(names, short) {
			return e.codec, nil
		}
		known = append(known, names...)
	}
	simple := short[strings.LastIndexByte(short, '.')+1:]
	if simple == "lzo" || simple == "lzop" {
		return "", fmt.Errorf("the LZO codec %q is not supported: use %s", name, choices)
	}
	if slices.Contains(known, simple) {
		return "", fmt.Errorf("unknown codec %q (did you mean %q?): use %s", name, simple, choices)
	}
	return "", fmt.Errorf("unknown codec %q%s: use %s", name, suggest.Hint(simple, known), choices)
}

// Extension is the ending by which Hadoop knows a text file's codec.
func Extension(c format.Codec) string { return find(c).extension }

// Class is the name that a SequenceFile or RCFile records for c, or "" if c does not compress.
func Class(c format.Codec) string { return find(c).class }

func find(c format.Codec) entry {
	return entries[max(0, slices.IndexFunc(entries, func(e entry) bool { return e.codec == c }))]
}

// ForFile returns the codec that the ending of a file's name stands for.
func ForFile(name string) (format.Codec, error) {
	extension := strings.ToLower(path.Ext(name))
	if extension == ".lzo" || extension == ".lzo_deflate" {
		return "", fmt.Errorf("LZO files are not supported: rewrite them with %s", choices)
	}
	for _, e := range entries {
		if e.extension == extension {
			return e.codec, nil
		}
	}
	return format.Uncompressed, nil
}
