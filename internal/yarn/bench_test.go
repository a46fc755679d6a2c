//go:build yarn

package yarn_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"ladle/internal/testenv"
)

const benchRows = 5_000_000

// BenchmarkOneTask times whole imports into ORC files on HDFS: of one row, which
// is a run's fixed cost, and of many, by one task and by one local worker.
func BenchmarkOneTask(b *testing.B) {
	s := newSite(b, testenv.Postgres(b))
	s.source.Exec(b, fmt.Sprintf(`
		CREATE TABLE many AS SELECT id, id / 4 AS orderkey, id * 7919 %% 200000 AS partkey, id * 104729 %% 10000 AS suppkey, (id %% 7)::int AS line,
			(id %% 50)::numeric(15,2) AS quantity, (id * 31 %% 10000000 / 100.0)::numeric(15,2) AS price,
			(id %% 11 / 100.0)::numeric(15,2) AS discount, (id %% 9 / 100.0)::numeric(15,2) AS tax, chr(65 + (id %% 3)::int) AS flag,
			date '1992-01-01' + (id * 13 %% 2500)::int AS shipped, date '1992-01-01' + (id * 17 %% 2500)::int AS promised,
			date '1992-01-01' + (id * 19 %% 2500)::int AS received, 'instruction ' || id %% 4 AS instruction, 'mode ' || id %% 7 AS mode, md5(id::text) AS note
		FROM generate_series(1::bigint, %d) id;
		CREATE TABLE one AS SELECT * FROM many LIMIT 1`, benchRows))
	s.source.Exec(b, "VACUUM ANALYZE")
	times := map[string][]float64{}
	measure := func(engine, table string) *run {
		began := time.Now()
		r := s.start(s.importing("--table", table, "--target-dir", s.dir+"/there", "--delete-target-dir", "--as-orcfile", "--compression-codec", "snappy",
			"--engine", engine, "-m", "1", "--temporary-rootdir", s.dir+"/temporary", "--json")...)
		r.succeeds()
		times[engine+" "+table] = append(times[engine+" "+table], time.Since(began).Seconds())
		if got, want := r.last("summary").Rows, map[string]int{"one": 1, "many": benchRows}[table]; got != want {
			b.Fatalf("%s imported %d rows, want %d", engine, got, want)
		}
		return r
	}
	for b.Loop() {
		measure("yarn", "one")
		measure("yarn", "many")
		measure("local", "one")
		state := measure("local", "many").cmd.ProcessState
		times["cpu"] = append(times["cpu"], (state.UserTime() + state.SystemTime()).Seconds())
	}
	median := func(name string) float64 { return slices.Sorted(slices.Values(times[name]))[len(times[name])/2] }
	b.ReportMetric(0, "ns/op")
	for _, engine := range []string{"yarn", "local"} {
		b.ReportMetric(median(engine+" one"), engine+"-fixed-s")
		b.ReportMetric(benchRows/(median(engine+" many")-median(engine+" one")), engine+"-rows/s")
	}
	b.ReportMetric(benchRows/median("cpu"), "rows/cpu-s")
}
