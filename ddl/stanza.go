package ddl

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"ladle/internal/format"
	"ladle/metastore"
)

// A Stanza is what follows the column list of CREATE TABLE.
type Stanza struct {
	Storage    metastore.Storage // with no columns, and no location unless one was given
	Parameters map[string]string // TBLPROPERTIES and the comment; never nil
}

// commentParameter is where the metastore keeps a table's COMMENT.
const commentParameter = "comment"

// Parse reads a storage stanza, such as "stored as orc tblproperties ('orc.compress'='SNAPPY')".
// The clauses may come in any order, as in Spark. With no STORED AS the format is
// text if there is a ROW FORMAT, and otherwise ORC.
func Parse(stanza string) (Stanza, error) {
	if !utf8.ValidString(stanza) {
		return Stanza{}, errors.New("storage stanza: it is not UTF-8 text")
	}
	p := stanzaParser{parameters: map[string]string{}, serDeParameters: map[string]string{}, seen: map[string]bool{}}
	p.rest = stanza
	p.advance()
	for p.token.kind != end && !p.take(";") {
		p.clause()
	}
	if p.token.kind != end {
		p.unexpected("nothing")
	}
	if p.err != nil {
		return Stanza{}, fmt.Errorf("storage stanza: %w", p.err)
	}
	return Stanza{Storage: p.finishStorage(), Parameters: p.parameters}, nil
}

type stanzaParser struct {
	parser
	seen map[string]bool // clauses, by their first word

	storage         metastore.Storage // what is given outright
	storedAs        metastore.Storage // what a format's keyword stands for
	parameters      map[string]string
	serDeParameters map[string]string
}

func (p *stanzaParser) finishStorage() metastore.Storage {
	s, implied := p.storage, p.storedAs
	if !p.seen["stored"] && !p.seen["row"] {
		implied = StoredAs(format.ORC)
	} else if implied.SerDe == "" {
		implied = StoredAs(format.Text)
	}
	s.InputFormat = cmp.Or(s.InputFormat, implied.InputFormat)
	s.OutputFormat = cmp.Or(s.OutputFormat, implied.OutputFormat)
	s.SerDe = cmp.Or(s.SerDe, implied.SerDe)
	s.SerDeParameters = implied.SerDeParameters
	maps.Copy(s.SerDeParameters, p.serDeParameters)
	return s
}

// begin takes the word that starts a clause, which may come only once.
func (p *stanzaParser) begin() string {
	if p.seen[p.token.value] {
		p.fail("there are two %s clauses: keep one", strings.ToUpper(p.token.value))
	}
	p.seen[p.token.value] = true
	return p.advance()
}

var clauseWords = []string{"comment", "partitioned", "clustered", "skewed", "row", "stored", "location", "tblproperties"}

func (p *stanzaParser) clause() {
	if p.at(delimiterWords...) {
		p.fail("%s must follow ROW FORMAT DELIMITED", strings.ToUpper(p.token.value))
	}
	if !p.at(clauseWords...) {
		p.unexpected("STORED AS, ROW FORMAT, CLUSTERED BY, LOCATION, TBLPROPERTIES or COMMENT", slices.Concat(clauseWords, delimiterWords)...)
	}
	switch p.begin() {
	case "comment":
		p.parameters[commentParameter] = p.text()
	case "partitioned":
		p.fail("PARTITIONED BY cannot be given here: name the partition columns with --partition-by or --hcatalog-partition-keys")
	case "skewed":
		p.fail("SKEWED BY is not supported: leave it out")
	case "clustered":
		p.buckets()
	case "row":
		p.rowFormat()
	case "stored":
		p.fileFormat()
	case "location":
		p.storage.Location = p.filledText()
	case "tblproperties":
		p.properties(p.parameters)
	}
}

func (p *stanzaParser) buckets() {
	s := &p.storage
	p.expect("by")
	p.list(func() { s.BucketColumns = append(s.BucketColumns, p.columnName()) })
	if p.oneOf("sorted", "into") == "sorted" {
		p.expect("by")
		p.list(func() {
			name := p.columnName()
			s.SortColumns = append(s.SortColumns, metastore.SortColumn{Name: name, Descending: !p.take("asc") && p.take("desc")})
		})
		p.expect("into")
	}
	count, err := strconv.ParseInt(p.token.source, 10, 32)
	if err != nil || count < 1 {
		p.unexpected("a number of buckets, 1 or more,")
	}
	s.Buckets = int(count)
	p.advance()
	p.expect("buckets")
}

var delimiterWords = []string{"fields", "escaped", "collection", "map", "lines", "null"}

func (p *stanzaParser) rowFormat() {
	p.expect("format")
	if p.oneOf("delimited", "serde") == "delimited" {
		for p.at(delimiterWords...) {
			p.delimiter()
		}
		return
	}
	p.storage.SerDe = p.filledText()
	if p.take("with") {
		p.expect("serdeproperties")
		p.properties(p.serDeParameters)
	}
}

// delimiterClauses holds the rest of each clause's words, and the SerDe parameters that it sets.
var delimiterClauses = map[string]struct{ words, keys string }{
	"fields":  {"terminated by", "field.delim serialization.format"},
	"escaped": {"by", "escape.delim"},
	// Hive 2, and so Spark, knows only the misspelt key.
	"collection": {"items terminated by", "collection.delim colelction.delim"},
	"map":        {"keys terminated by", "mapkey.delim"},
	"lines":      {"terminated by", "line.delim"},
	"null":       {"defined as", "serialization.null.format"},
}

func (p *stanzaParser) delimiter() {
	first := p.begin()
	clause := delimiterClauses[first]
	p.expect(strings.Fields(clause.words)...)
	value := p.text()
	if first == "lines" && value != "\n" && value != "10" {
		p.fail(`Hive takes only LINES TERMINATED BY '\n', not %.40q`, value)
	}
	for key := range strings.FieldsSeq(clause.keys) {
		p.serDeParameters[key] = value
	}
}

func (p *stanzaParser) fileFormat() {
	if p.take("by") {
		p.fail("STORED BY, for Iceberg, HBase and other storage handlers, is not supported: use STORED AS")
	}
	p.expect("as")
	if p.take("inputformat") {
		p.storage.InputFormat = p.filledText()
		p.expect("outputformat")
		p.storage.OutputFormat = p.filledText()
		return
	}
	keywords := []string{"inputformat"}
	for _, f := range storageFormats {
		if (p.token.kind == word || p.token.kind == quoted) && slices.Contains(f.keywords, p.token.value) {
			p.storedAs = f.storage()
			p.advance()
			return
		}
		keywords = append(keywords, f.keywords...)
	}
	p.unexpected("ORC, PARQUET, AVRO, TEXTFILE, SEQUENCEFILE, RCFILE or INPUTFORMAT", keywords...)
}
