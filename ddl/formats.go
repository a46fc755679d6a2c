// Package ddl parses the storage clauses of Hive's CREATE TABLE, and prints the whole statement.
package ddl

import (
	"fmt"
	"slices"
	"strings"

	"ladle/internal/format"
	"ladle/metastore"
)

const (
	hiveIO = "org.apache.hadoop.hive.ql.io."
	serde2 = "org.apache.hadoop.hive.serde2."

	textInput  = "org.apache.hadoop.mapred.TextInputFormat"
	textOutput = hiveIO + "HiveIgnoreKeyTextOutputFormat"
	lazySimple = serde2 + "lazy.LazySimpleSerDe"
)

// A storageFormat is how Hive declares one format.
type storageFormat struct {
	name          format.Name
	keywords      []string // what may follow STORED AS, the usual word first
	input, output string
	serDes        []string // the one for new tables first
}

var storageFormats = []storageFormat{
	{format.ORC, []string{"orc", "orcfile"}, hiveIO + "orc.OrcInputFormat", hiveIO + "orc.OrcOutputFormat", []string{hiveIO + "orc.OrcSerde"}},
	{
		format.Parquet, []string{"parquet", "parquetfile"},
		hiveIO + "parquet.MapredParquetInputFormat", hiveIO + "parquet.MapredParquetOutputFormat",
		[]string{hiveIO + "parquet.serde.ParquetHiveSerDe"},
	},
	{
		format.Avro, []string{"avro", "avrofile"},
		hiveIO + "avro.AvroContainerInputFormat", hiveIO + "avro.AvroContainerOutputFormat",
		[]string{serde2 + "avro.AvroSerDe"},
	},
	{format.Text, []string{"textfile"}, textInput, textOutput, []string{lazySimple}},
	{
		format.SequenceFile, []string{"sequencefile"},
		"org.apache.hadoop.mapred.SequenceFileInputFormat", hiveIO + "HiveSequenceFileOutputFormat",
		[]string{lazySimple},
	},
	{
		format.RCFile, []string{"rcfile"},
		hiveIO + "RCFileInputFormat", hiveIO + "RCFileOutputFormat",
		[]string{serde2 + "columnar.LazyBinaryColumnarSerDe", serde2 + "columnar.ColumnarSerDe"},
	},
	{format.JSON, []string{"jsonfile"}, textInput, textOutput, []string{serde2 + "JsonSerDe", "org.apache.hive.hcatalog.data.JsonSerDe"}},
	{format.CSV, nil, textInput, textOutput, []string{serde2 + "OpenCSVSerde"}},
}

// StoredAs returns the storage of a new table in a format, or the zero Storage for an unknown one.
func StoredAs(name format.Name) metastore.Storage {
	for _, f := range storageFormats {
		if f.name == name {
			return f.storage()
		}
	}
	return metastore.Storage{}
}

func (f storageFormat) storage() metastore.Storage {
	return metastore.Storage{
		InputFormat: f.input, OutputFormat: f.output, SerDe: f.serDes[0],
		SerDeParameters: map[string]string{"serialization.format": "1"},
	}
}

// FormatOf tells how readers will decode a table's files.
func FormatOf(s metastore.Storage) (format.Name, error) {
	var expected []string
	for _, f := range storageFormats {
		if f.input != s.InputFormat {
			continue
		}
		if slices.Contains(f.serDes, s.SerDe) {
			return f.name, nil
		}
		expected = append(expected, f.serDes...)
	}
	if expected == nil {
		return "", fmt.Errorf("the input format %q is not supported: use ORC, Parquet, Avro, text, SequenceFile or RCFile", s.InputFormat)
	}
	return "", fmt.Errorf("the SerDe %q is not supported with %s: use %s", s.SerDe, s.InputFormat, strings.Join(expected, " or "))
}
