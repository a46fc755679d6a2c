//go:build servers || cluster

package csv

import (
	"testing"

	"ladle/internal/batch/batchtest"
	"ladle/internal/format"
	"ladle/internal/format/formattest"
	"ladle/internal/format/texttest"
	"ladle/internal/testenv"
)

func runWith(t *testing.T, e *testenv.Engine) {
	schema, stanza := batchtest.Schema(t, "a:string,b:string,c:string"), "ROW FORMAT SERDE '"+SerDe+"' STORED AS TEXTFILE"
	data, _ := sample()
	pieces := []string{"", `"`, `\`, ",", "a", " "}
	for n := range 6 * 6 * 6 * 6 * 6 {
		data = append(data, "0,"+pieces[n%6]+pieces[n/6%6]+pieces[n/36%6]+pieces[n/216%6]+pieces[n/1296]+"\n"...)
	}
	formattest.Equal(t, formattest.Read(t, Format{}, data, schema, format.Layout{SerDe: SerDe}), texttest.Shown(t, e, schema, stanza, data))
}

func TestSpark(t *testing.T) { runWith(t, testenv.Spark(t)) }
