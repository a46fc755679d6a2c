// Package format declares how batches become the bytes of a file and back. Each
// format is a folder beneath it, and knows no database and no metastore.
package format

import (
	"io"

	"ladle/internal/batch"
)

// A Name identifies a format.
type Name string

// The formats.
const (
	ORC          Name = "orc"
	Parquet      Name = "parquet"
	Avro         Name = "avro"
	Text         Name = "text"
	SequenceFile Name = "sequencefile"
	RCFile       Name = "rcfile"
	JSON         Name = "json"
	CSV          Name = "csv"
)

// A Codec names a compression method. Each format frames it in its own way.
type Codec string

// The codecs. The empty Codec leaves the choice to a layout's properties, and
// then to the format.
const (
	Uncompressed Codec = "none"
	Gzip         Codec = "gzip"
	Deflate      Codec = "deflate"
	Bzip2        Codec = "bzip2"
	Snappy       Codec = "snappy"
	LZ4          Codec = "lz4"
	Zstd         Codec = "zstd"
)

// A Layout is plain data that says how the files of a table or directory are written.
type Layout struct {
	Format Name  `json:"format"`
	Codec  Codec `json:"codec,omitempty"`
	// SerDe is the class that a Hive table declares, and is empty for a plain directory.
	SerDe string `json:"serde,omitempty"`
	// Properties holds a Hive table's SerDe and table properties, such as
	// orc.compress or field.delim.
	Properties map[string]string `json:"properties,omitempty"`
	// Delimiters shapes the text rows of a plain directory. A table's follow its SerDe.
	Delimiters Delimiters `json:"delimiters,omitzero"`
	// Source is the name of the imported table, for formats that name their records.
	Source string `json:"source,omitempty"`
	// Moments asks a reader for Instants where the writer stored moments and not the zone
	// in which it showed them, as Spark does. Otherwise they are timestamps in UTC.
	Moments bool `json:"moments,omitempty"`
}

// Delimiters holds what Sqoop's output flags say. The zero value means that none was given.
type Delimiters struct {
	// Each is one character. Field and Line default to a comma and a newline.
	// A Quote or Escape of NUL says outright that there is none.
	Field  string `json:"field,omitempty"`
	Line   string `json:"line,omitempty"`
	Quote  string `json:"quote,omitempty"`
	Escape string `json:"escape,omitempty"`
	// QuoteAll encloses every field, not only those that need it.
	QuoteAll bool `json:"quote_all,omitempty"`
	// The text for NULL in text columns and in all others; "null" if nil.
	NullString    *string `json:"null_string,omitempty"`
	NullNonString *string `json:"null_non_string,omitempty"`
	// NonStrings names the text columns that count among the others, such as times of day.
	// On reading, either null text is NULL there, and so is an empty field.
	NonStrings []string `json:"non_strings,omitempty"`

	// The rest only steers reading.

	// QuotedNotNull says that the null text in quotes is a string. A marker sets it.
	QuotedNotNull bool `json:"quoted_not_null,omitempty"`
	// A rival is the text that Sqoop would take for NULL instead, under the same flags.
	// It is NULL where it spells no value, and an error where it may be a string.
	RivalNullString    *string `json:"rival_null_string,omitempty"`
	RivalNullNonString *string `json:"rival_null_non_string,omitempty"`
	// Hive says that the files are an escaped Hive table's, whatever the flags say of quotes and NULL. A marker sets it.
	Hive bool `json:"hive,omitempty"`
	// SkipLines counts the header lines of each file. If it is nil, a first line
	// that holds the column names is an error.
	SkipLines *int `json:"skip_lines,omitempty"`
	// Encoding names the character set, if that is not UTF-8.
	Encoding string `json:"encoding,omitempty"`
}

// A Format writes and reads one kind of file. Its methods are safe for concurrent use.
type Format interface {
	// Extension is the ending of the file names under layout: "", ".gz", ".avro".
	Extension(layout Layout) string
	// NewWriter starts a file, or refuses a schema or layout that it cannot
	// honour. It is cheap, so a planner calls it on io.Discard to find out.
	NewWriter(w io.Writer, schema batch.Schema, layout Layout) (Writer, error)
	// Open reads a file's metadata. A format whose files do not describe
	// themselves takes the declared schema as theirs.
	Open(in Input, declared batch.Schema, layout Layout) (File, error)
}

// A Writer encodes one file, in memory that does not grow with it. It is not
// safe for concurrent use, and is of no use after an error.
type Writer interface {
	// Write keeps no reference to b, and does not change it. A value that the
	// file cannot hold exactly is a *batch.ValueError.
	Write(b *batch.Batch) error
	// Close completes the file, and leaves the underlying writer open.
	Close() error
}

// A Marked writer may have to quote or escape without being asked, and readers must be told.
type Marked interface {
	// Marker names the empty hidden file to leave beside the data, or is "" if none is needed.
	Marker() string
}

// An Input is a stored file.
type Input interface {
	io.ReaderAt
	Name() string
	Size() int64
}

// A Lined file has rows that people find by their line.
type Lined interface {
	// Line finds a part's row, counted from 0, by reading up to it. It gives 0 if it cannot.
	Line(part int, row int64) int
}

// A File is an open input, made of parts (stripes, row groups, blocks) that can
// be read at the same time.
type File interface {
	// Schema gives the columns as the file stores them.
	Schema() batch.Schema
	Parts() int
	// Read decodes the listed columns of one part, into batches of just those
	// columns in that order.
	Read(part int, columns []int) (batch.Reader, error)
}
