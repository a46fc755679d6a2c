//go:build cluster

package text_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"ladle/internal/batch"
	"ladle/internal/batch/batchtest"
	"ladle/internal/format/formattest"
	"ladle/internal/format/text"
	"ladle/internal/format/textrow"
	"ladle/internal/format/texttest"
	"ladle/internal/testenv"
)

func stanza(p properties) string {
	pairs := []string{"'comment'=''"}
	for _, key := range slices.Sorted(maps.Keys(p)) {
		pairs = append(pairs, fmt.Sprintf("'%s'=%q", key, p[key]))
	}
	return fmt.Sprintf("ROW FORMAT SERDE '%s' STORED AS TEXTFILE TBLPROPERTIES (%s)", textrow.LazySimpleSerDe, strings.Join(pairs, ","))
}

func TestHive(t *testing.T) {
	// Hive's vectorized text reader garbles a binary value that follows an escaped
	// string, whoever wrote the file. This property makes it use the other reader.
	withBinary, flat := texttest.WithoutZstd(tables), texttest.WithoutZstd(tables)
	withBinary.Stanza += " TBLPROPERTIES ('serialization.last.column.takes.rest'='true')"
	flat.Lacks = []batch.Kind{batch.Binary, batch.Array, batch.Map, batch.Struct}
	testenv.EachHive(t, func(t *testing.T, e *testenv.Engine) {
		formattest.RunWith(t, e, withBinary)
		formattest.RunWith(t, e, flat)
		texttest.EveryString(t, e, flat)
		texttest.UnionsAndInstants(t, e, withBinary)
	})
}

func TestHivesCodecs(t *testing.T) {
	texttest.ReadCompressed(t, testenv.Hive(t), tables, "BLOCK", texttest.Codecs[1:6]...)
}

func TestHiveFollowsTheProperties(t *testing.T) {
	testenv.EachHive(t, func(t *testing.T, e *testenv.Engine) {
		for _, c := range tableCases {
			t.Run(c.columns, func(t *testing.T) {
				schema, b := build(t, c.columns, c.fields...)
				data := formattest.Write(t, text.Format{}, schema, table(c.properties), b)
				formattest.Equal(t, texttest.Shown(t, e, schema, stanza(c.properties), data), formattest.Cells(b))
			})
		}
	})
}

func TestHiveShowsOddTextAsWeReadIt(t *testing.T) {
	got := texttest.Shown(t, testenv.Hive(t), batchtest.Schema(t, oddColumns), stanza(oddProperties), []byte(oddText))
	formattest.Equal(t, got, oddRows)
}
