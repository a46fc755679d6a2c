//go:build cluster

package bucket

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"ladle/internal/batch"
	"ladle/internal/batch/batchtest"
	"ladle/internal/testenv"
)

// Every column is in the key, so one wrong hash moves most rows. The count is
// prime so that all the bits of a hash have a say.
func TestHivePutsRowsInTheSameBuckets(t *testing.T) {
	const (
		rows, count = 200, 7
		common      = "b:boolean,t:tinyint,s:smallint,i:int,l:bigint,f:float,d:double,m:decimal(9,3),w:decimal(38,10)," +
			"x:string,v:varchar(9),c:char(9),e:date,"
	)
	testenv.EachHive(t, func(t *testing.T, hive *testenv.Engine) {
		database := testenv.Name(t)
		hive.Exec(t, "CREATE DATABASE "+database, "USE "+database)
		if strings.HasSuffix(t.Name(), "hive3") {
			// Its insert ignores the target's version: vectorised it takes 1, and otherwise the source's.
			hive.Exec(t, "SET hive.vectorized.execution.enabled=false")
		}
		for version, last := range map[int]string{1: "y:binary", 2: "z:timestamp"} {
			schema := batchtest.Schema(t, common+last)
			b := batchtest.Random(rand.New(rand.NewPCG(5, 6)), schema, rows, 0.1)
			var declared, casts []string
			var all []int
			for i, f := range schema {
				cell := fmt.Sprintf("unhex(split(line, ',')[%d])", i+1)
				if f.Type.Kind != batch.Binary {
					cell = fmt.Sprintf("CAST(decode(%s, 'UTF-8') AS %s)", cell, f.Type)
				}
				if f.Type.Kind == batch.Boolean {
					cell = fmt.Sprintf("decode(unhex(split(line, ',')[%d]), 'UTF-8') = 'true'", i+1)
				}
				all, declared, casts = append(all, i), append(declared, f.Name+" "+f.Type.String()), append(casts, cell)
			}
			hive.Exec(t,
				fmt.Sprintf("CREATE EXTERNAL TABLE lines%d (line string) LOCATION 'file://%s' TBLPROPERTIES ('bucketing_version'='%[1]d')", version, hexLines(t, b)),
				fmt.Sprintf("CREATE EXTERNAL TABLE t%d (id int, %s) CLUSTERED BY (%s) INTO %d BUCKETS STORED AS ORC TBLPROPERTIES ('bucketing_version'='%[1]d')",
					version, strings.Join(declared, ", "), strings.Join(schema.Names(), ", "), count),
				fmt.Sprintf("INSERT INTO t%d SELECT split(line, ',')[0], %s FROM lines%[1]d", version, strings.Join(casts, ", ")))
			h, err := New(schema, all, version, count)
			if err != nil {
				t.Fatal(err)
			}
			ours, wrong := h.Assign(b, nil), 0
			placed := hive.Query(t, fmt.Sprintf("SELECT id, INPUT__FILE__NAME FROM t%d", version))
			for _, row := range placed {
				if id, _ := strconv.Atoi(row[0]); !strings.HasPrefix(path.Base(row[1]), fmt.Sprintf("%06d_", ours[id])) {
					if wrong++; wrong <= 3 {
						t.Errorf("version %d: Hive has %q in %s, not in bucket %d", version, batchtest.Cells(b)[id], path.Base(row[1]), ours[id])
					}
				}
			}
			if wrong > 0 || len(placed) != rows {
				t.Errorf("version %d: %d of %d rows are elsewhere", version, wrong, len(placed))
			}
		}
	})
}

// hexLines returns a directory with a line for each row: its number, and its cells in hexadecimal.
func hexLines(t *testing.T, b *batch.Batch) string {
	var text []byte
	for row := range b.Rows {
		text = strconv.AppendInt(text, int64(row), 10)
		for _, v := range b.Columns {
			switch {
			case v.IsNull(row):
				text = append(text, ",null"...)
			case v.Type.Kind == batch.Binary:
				text = fmt.Appendf(text, ",%x", v.Bytes(row))
			default:
				text = fmt.Appendf(text, ",%x", v.Spell(nil, row))
			}
		}
		text = append(text, '\n')
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "rows"), text, 0o644); err != nil {
		t.Fatal(err)
	}
	return dir
}
