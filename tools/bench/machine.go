package main

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"
)

// describeMachine lists the hardware, and the versions of the tools and of the databases that were used.
func (b *bench) describeMachine() string {
	kibibytes, _ := strconv.ParseFloat(procField("meminfo", "MemTotal", `\d+`), 64)
	versions := []string{b.output(b.ladle, "version"), runtime.Version()}
	for _, d := range []*database{postgres, mariadb, mysql, sqlite} {
		if s, used := b.sources[d]; used {
			version, _ := s.queryValue(b.ctx, d.version)
			versions = append(versions, d.name+" "+version)
		}
	}
	if rows, err := b.spark.Query("SELECT split(version(), ' ')[0]"); err == nil {
		versions = append(versions, "Spark "+rows[0][0])
	}
	versions = append(versions, "ClickHouse "+b.output(setting("CHDB"), "-c", "import chdb; print(chdb.query('SELECT version()', 'TSV'))"))
	return fmt.Sprintf("- Hardware: %d cores of %s, %.0f GiB, %s/%s\n- Versions: %s\n- The run took %v.\n",
		runtime.NumCPU(), procField("cpuinfo", "model name", ".*"), kibibytes/(1<<20), runtime.GOOS, runtime.GOARCH,
		strings.Join(versions, ", "), time.Since(b.began).Round(time.Second))
}

const unknown = "unknown"

func procField(file, name, pattern string) string {
	data, _ := os.ReadFile("/proc/" + file)
	if match := regexp.MustCompile(name + `\s*:\s*(` + pattern + ")").FindSubmatch(data); match != nil {
		return string(match[1])
	}
	return unknown
}

// output is the first line that a command prints.
func (b *bench) output(name string, args ...string) string {
	output, err := exec.CommandContext(b.ctx, name, args...).Output()
	if err != nil {
		return unknown
	}
	line, _, _ := strings.Cut(string(output), "\n")
	return line
}
