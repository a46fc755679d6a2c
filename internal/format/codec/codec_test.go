package codec_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/klauspost/compress/snappy"

	"ladle/internal/format"
	"ladle/internal/format/codec"
	"ladle/internal/format/texttest"
)

func TestParse(t *testing.T) {
	for want, names := range map[format.Codec][]string{
		format.Uncompressed: {"none", "NONE"},
		format.Gzip:         {"gzip", "GzipCodec", "org.apache.hadoop.io.compress.GzipCodec"},
		format.Deflate:      {"deflate", "zlib", "default", "DefaultCodec", "org.apache.hadoop.io.compress.DeflateCodec"},
		format.Bzip2:        {"BZIP2", "org.apache.hadoop.io.compress.BZip2Codec"},
		format.Snappy:       {"Snappy", "ORG.APACHE.HADOOP.IO.COMPRESS.SNAPPYCODEC"},
		format.LZ4:          {"lz4", "Lz4Codec"},
		format.Zstd:         {"zstd", "zstandard", "org.apache.hadoop.io.compress.ZStandardCodec"},
	} {
		for _, name := range names {
			if got, err := codec.Parse(name); got != want || err != nil {
				t.Errorf("Parse(%q) = %q, %v, want %q", name, got, err, want)
			}
		}
		if got, err := codec.ForFile("dir.gz/part-m-00000" + codec.Extension(want)); got != want || err != nil {
			t.Errorf("the ending of %s stands for %q, %v", want, got, err)
		}
	}
	for name, want := range map[string]string{
		"lzo": "LZO", "com.hadoop.compression.lzo.LzopCodec": "LZO", "snapy": `did you mean "snappy"`, "": "unknown codec",
		"org.apache.hadoop.io.compress.SnapyCodec": `did you mean "snappy"`, "org.apache.hadoop.io.GzipCodec": `did you mean "gzip"`,
	} {
		_, err := codec.Parse(name)
		texttest.WantError(t, err, want)
	}
	_, err := codec.ForFile("part.lzo")
	texttest.WantError(t, err, "LZO")
}

// sample is half noise and half repeats.
func sample(size int) []byte {
	data := bytes.Repeat([]byte("ladle "), size/6+1)[:size]
	_, _ = rand.NewChaCha8([32]byte{}).Read(data[:size/2])
	return data
}

func compress(t testing.TB, c format.Codec, members ...[]byte) []byte {
	var out bytes.Buffer
	w, err := codec.NewWriter(&out, c)
	if err != nil {
		t.Fatal(err)
	}
	for _, member := range members {
		w.Reset(&out)
		_, err1 := w.Write(member[:len(member)/5])
		_, err2 := w.Write(member[len(member)/5:])
		if err := errors.Join(err1, err2, w.Close()); err != nil {
			t.Fatal(err)
		}
	}
	return out.Bytes()
}

func TestConcatenatedMembersReadBack(t *testing.T) {
	for _, c := range texttest.Codecs {
		r := codec.NewReader(nil, c)
		for _, members := range [][][]byte{{nil}, {sample(1)}, {sample(300_000), nil, sample(64 << 10), sample(9)}} {
			r.Reset(bytes.NewReader(compress(t, c, members...)))
			if got, err := io.ReadAll(r); err != nil || !bytes.Equal(got, slices.Concat(members...)) {
				t.Errorf("%s: %d members gave %d bytes, %v", c, len(members), len(got), err)
			}
		}
	}
}

func TestEveryCutIsAnError(t *testing.T) {
	for _, c := range texttest.Codecs[1:] {
		data, r := compress(t, c, sample(100)), codec.NewReader(nil, c)
		for size := range data {
			r.Reset(bytes.NewReader(data[:size]))
			if _, err := io.ReadAll(r); err == nil || errors.Is(err, io.EOF) {
				t.Errorf("%s cut to %d of %d bytes: %v", c, size, len(data), err)
			}
		}
	}
}

// Hadoop writes such a block for one large write.
func TestBlockOfSeveralChunks(t *testing.T) {
	want := sample(1000)
	data := binary.BigEndian.AppendUint32(nil, 1000)
	for chunk := range slices.Chunk(want, 300) {
		packed := snappy.Encode(nil, chunk)
		data = append(binary.BigEndian.AppendUint32(data, uint32(len(packed))), packed...)
	}
	if got, err := io.ReadAll(codec.NewReader(bytes.NewReader(data), format.Snappy)); err != nil || !bytes.Equal(got, want) {
		t.Errorf("got %d bytes, %v", len(got), err)
	}
}

func TestSnappysOwnStreamFormatIsNamed(t *testing.T) {
	var data bytes.Buffer
	w := snappy.NewBufferedWriter(&data)
	_, _ = w.Write(sample(100))
	w.Close()
	_, err := io.ReadAll(codec.NewReader(&data, format.Snappy))
	texttest.WantError(t, err, "Hadoop's block framing")
}

func FuzzReader(f *testing.F) {
	for i, c := range texttest.Codecs {
		f.Add(uint(i), compress(f, c, sample(200), sample(20)))
	}
	f.Fuzz(func(t *testing.T, i uint, data []byte) {
		r := codec.NewReader(bytes.NewReader(data), texttest.Codecs[i%uint(len(texttest.Codecs))])
		if _, err := io.Copy(io.Discard, io.LimitReader(r, 1<<20)); errors.Is(err, io.EOF) {
			t.Errorf("the failure %q passes for the end", err)
		}
	})
}

func TestChunkThatClaimsNoBytes(t *testing.T) {
	for _, c := range []format.Codec{format.LZ4, format.Snappy} {
		for _, chunk := range []string{"\x00\x00\x00\x00", "\x00\x00\x00\x01\x00"} {
			r := codec.NewReader(bytes.NewReader([]byte("\x00\x00\x00\x01"+chunk)), c)
			if got, err := io.ReadAll(r); len(got) > 0 || err == nil {
				t.Errorf("%s: %q gave %q, %v", c, chunk, got, err)
			}
		}
	}
}
