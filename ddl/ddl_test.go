package ddl

import (
	"maps"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"ladle/internal/format"
	"ladle/metastore"
)

type pairs = map[string]string

func stanza(name format.Name, serDeParameters, parameters pairs, change func(*metastore.Storage)) Stanza {
	s := Stanza{StoredAs(name), pairs{}}
	maps.Copy(s.Storage.SerDeParameters, serDeParameters)
	maps.Copy(s.Parameters, parameters)
	if change != nil {
		change(&s.Storage)
	}
	return s
}

func plain(name format.Name) Stanza { return stanza(name, nil, nil, nil) }

var stanzas = map[string]Stanza{
	"":                       plain(format.ORC),
	"stored as orcfile":      plain(format.ORC),
	"STORED AS `Parquet` ; ": plain(format.Parquet),
	"Stored As AVROFILE":     plain(format.Avro),
	"stored as sequencefile": plain(format.SequenceFile),
	"stored as rcfile":       plain(format.RCFile),
	"stored as jsonfile":     plain(format.JSON),
	"row format delimited":   plain(format.Text),

	"\uFEFF-- stored as orc\r\nstored/* as avro */as\u00a0textfile\r\n":           plain(format.Text),
	"row format serde '" + serde2 + "OpenCSVSerde'":                               plain(format.CSV),
	"stored as inputformat '" + textInput + "' outputformat '" + textOutput + "'": plain(format.Text),

	`comment 'stored as avro; -- it\'s' tblproperties ("orc.compress"="ZLIB", 'orc.compress'='SNAPPY', 'e'='')`: stanza(
		format.ORC, nil, pairs{"comment": "stored as avro; -- it's", "orc.compress": "SNAPPY", "e": ""}, nil),
	`location "/A b" stored as parquet`: stanza(format.Parquet, nil, nil, func(s *metastore.Storage) { s.Location = "/A b" }),
	`row format delimited fields terminated by '\001' escaped by '\\' collection items terminated by ';'
	 map keys terminated by "\u00fe" lines terminated by '\n' null defined as ''`: stanza(format.Text, pairs{
		"field.delim": "\x01", "serialization.format": "\x01", "escape.delim": `\`, "collection.delim": ";", "colelction.delim": ";",
		"mapkey.delim": "þ", "line.delim": "\n", "serialization.null.format": "",
	}, nil, nil),
	"row format serde 'my.SerDe' with serdeproperties ('a'='b') stored as rcfile": stanza(
		format.RCFile, pairs{"a": "b"}, nil, func(s *metastore.Storage) { s.SerDe = "my.SerDe" }),
	"clustered by (ID, `a``b`) sorted by (x desc, desc asc, z) into 16 buckets": stanza(format.ORC, nil, nil, func(s *metastore.Storage) {
		s.Buckets, s.BucketColumns = 16, []string{"id", "a`b"}
		s.SortColumns = []metastore.SortColumn{{Name: "x", Descending: true}, {Name: "desc"}, {Name: "z"}}
	}),
}

func TestParse(t *testing.T) {
	for text, want := range stanzas {
		if got, err := Parse(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gave\n%+v, %v, want\n%+v", text, got, err, want)
		}
	}
}

func wantWords(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want %q", err, want)
	}
}

func TestParseErrors(t *testing.T) {
	for text, want := range map[string]string{
		"stored as orcfiel":                             `after "as", but found "orcfiel" (did you mean "orcfile"?)`,
		"storde as orc":                                 `(did you mean "stored"?)`,
		"stored orc":                                    `expected AS after "stored", but found "orc"`,
		"stored as":                                     "the text ends",
		"stored as orc stored as avro":                  "two STORED clauses",
		"stored as orc; drop table t":                   `expected nothing after ";", but found "drop"`,
		`"stored as orc"`:                               `the quoted string "stored as orc"`,
		"stored by iceberg":                             "STORED BY",
		"skewed by (a) on (1)":                          "SKEWED BY",
		"partitioned by (d string)":                     "PARTITIONED BY",
		"tblproperties (‘a’=‘b’)":                       "typographic quote",
		"tblproperties (orc.compress=SNAPPY)":           `a string in quotes after "(", but found "orc"`,
		"tblproperties ('a'='b'":                        "expected , or )",
		"tblproperties ('a'='b',)":                      "a string in quotes",
		`row format delimited escaped by '\'`:           "never closed",
		"stored as orc /* zlib":                         "never closed",
		"location ''":                                   `after "location" is empty`,
		"row format delimited feilds terminated by ','": `(did you mean "fields"?)`,
		"row format delimited lines terminated by ';'":  `only LINES TERMINATED BY '\n'`,
		"fields terminated by ','":                      "ROW FORMAT DELIMITED",
		"clustered by (a) into 0 buckets":               "number of buckets",
		"clustered by (a) into 99999999999 buckets":     "number of buckets",
		"clustered by () into 2 buckets":                "a column name",
		"comment 'caf\xe9'":                             "UTF-8",
	} {
		_, err := Parse(text)
		wantWords(t, err, want)
	}
}

func TestEscapes(t *testing.T) {
	for text, want := range map[string]string{
		`\0\b\n\r\t\Z`: "\x00\b\n\r\t\x1a", `\%\_\q\é\"\\n`: `\%\_qé"\n`, `\0011\177\200\01`: "\x011\x7f200\x001",
		`\u00E9\ud83d\ude00\u12`: "é😀u12",
	} {
		if got := unescape(text); got != want {
			t.Errorf("%s is %q, want %q", text, got, want)
		}
	}
}

func TestFormatOf(t *testing.T) {
	for _, f := range storageFormats {
		s := StoredAs(f.name)
		for _, s.SerDe = range f.serDes {
			if got, err := FormatOf(s); got != f.name || err != nil {
				t.Errorf("%+v is %q, %v", s, got, err)
			}
		}
	}
	_, err := FormatOf(metastore.Storage{InputFormat: hiveIO + "SymlinkTextInputFormat", SerDe: lazySimple})
	wantWords(t, err, "SymlinkTextInputFormat")
	_, err = FormatOf(metastore.Storage{InputFormat: textInput, SerDe: serde2 + "RegexSerDe"})
	wantWords(t, err, "RegexSerDe")
	_, err = FormatOf(metastore.Storage{InputFormat: textInput, SerDe: StoredAs(format.ORC).SerDe})
	wantWords(t, err, "OrcSerde")
}

func TestCheckName(t *testing.T) {
	for _, name := range []string{"Orders_2", "2024", strings.Repeat("x", 255)} {
		if err := CheckName("table", name); err != nil {
			t.Error(err)
		}
	}
	for name, want := range map[string]string{"": "empty", "a-b": `'-'`, "../x": `'.'`, "é": `'é'`, "a\r": `'\r'`, strings.Repeat("x", 129): "at most 128"} {
		wantWords(t, CheckName("database", name), want)
	}
}

func TestCreateTable(t *testing.T) {
	table := &metastore.Table{
		Name: metastore.TableName{Database: "shop", Table: "orders"}, Type: metastore.ExternalTable, Storage: StoredAs(format.ORC),
		PartitionKeys: []metastore.Column{{Name: "day", Type: "date"}},
		Parameters:    pairs{"comment": "all of them", "orc.compress": "SNAPPY", "numRows": "3", "EXTERNAL": "TRUE"},
	}
	table.Storage.Location = "hdfs://prod/orders"
	table.Storage.Columns = []metastore.Column{{Name: "id", Type: "bigint", Comment: "it's"}, {Name: "to", Type: "struct<end:int>"}}
	want := strings.ReplaceAll(`CREATE EXTERNAL TABLE "shop"."orders" (
  "id" bigint COMMENT 'it\'s',
  "to" struct<"end":int>
)
COMMENT 'all of them'
PARTITIONED BY (
  "day" date
)
STORED AS ORC
LOCATION 'hdfs://prod/orders'
TBLPROPERTIES (
  'orc.compress'='SNAPPY'
)`, `"`, "`")
	if got := CreateTable(table); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

// A stanza fails in one line, or survives being printed and parsed again.
func FuzzParse(f *testing.F) {
	for text := range stanzas {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, err := Parse("comment " + quoteString(text)); utf8.ValidString(text) && (err != nil || got.Parameters["comment"] != text) {
			t.Errorf("%q came back from quotes as %q, %v", text, got.Parameters["comment"], err)
		}
		want, err := Parse(text)
		if err != nil {
			if strings.ContainsAny(err.Error(), "\r\n") {
				t.Errorf("error %q is not one line", err)
			}
			return
		}
		maps.DeleteFunc(want.Parameters, func(key, _ string) bool { return key != commentParameter && isBookkeeping(key) })
		_, printed, _ := strings.Cut(CreateTable(&metastore.Table{Storage: want.Storage, Parameters: want.Parameters}), ")")
		if got, err := Parse(printed); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gave\n%+v, %v, want\n%+v", printed, got, err, want)
		}
	})
}
