package mysql

import (
	"bytes"
	"context"
	"fmt"
	"regexp"

	"ladle/internal/batch"
	"ladle/internal/db"
)

// provenance is what matters about the table that a field comes from, and that the field does not say.
type provenance struct {
	stored   bool            // it is a table that holds rows, and not a view or a subquery
	unmapped map[string]bool // the columns whose character set has codes that Unicode lacks
}

// wholeInUnicode matches the character sets of which every value can be converted, and none at all.
var wholeInUnicode = regexp.MustCompile(`^(utf.*|ucs2|latin1|binary|)$`)

// remember takes a table's kind, and rows that start with a column's name and its character set.
func (s *session) remember(schema, name, kind string, columns [][]string) {
	p := provenance{stored: kind != "" && kind != "VIEW", unmapped: map[string]bool{}}
	for _, column := range columns {
		p.unmapped[column[0]] = !wholeInUnicode.MatchString(column[1])
	}
	s.provenances[[2]string{schema, name}] = p
}

func (s *session) provenanceOf(ctx context.Context, f field) (provenance, error) {
	key := [2]string{f.schema, f.table}
	if _, known := s.provenances[key]; !known && f.table != "" {
		naming := s.naming(f.schema, f.table)
		results, err := db.QueryEach(ctx, s, "SELECT MAX(table_type) FROM information_schema.tables WHERE "+naming,
			"SELECT column_name, character_set_name FROM information_schema.columns WHERE "+naming)
		if err != nil {
			return provenance{}, err
		}
		s.remember(f.schema, f.table, results[0].Rows[0][0], results[1].Rows)
	}
	return s.provenances[key], nil
}

// unmappedMark stands in for a value that the server would send with ? for some of its codes.
const unmappedMark = "ladle:unmapped:"

// markUnmapped selects a column, or the mark and some of its bytes if converting it adds question marks.
func markUnmapped(name string) string {
	return fmt.Sprintf(`IF(CHAR_LENGTH(REPLACE(CONVERT(%[1]s USING utf8mb4), '?', '')) <=> CHAR_LENGTH(REPLACE(%[1]s, '?', '')),
		CONVERT(%[1]s USING utf8mb4), CONCAT('%[2]s', HEX(LEFT(%[1]s, 16))))`, name, unmappedMark)
}

func appendUnlessMarked(v *batch.Vector, text []byte) {
	if digits, marked := bytes.CutPrefix(text, []byte(unmappedMark)); marked {
		// The byte that is not UTF-8 keeps a string column from taking this as the value.
		v.AppendMisfit(fmt.Sprintf("\xff (X'%s' has a code that Unicode lacks)", digits))
	} else {
		v.AppendBytes(text)
	}
}
