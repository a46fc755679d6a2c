package cli

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"ladle/ingest"
)

const (
	barInterval  = 100 * time.Millisecond
	lineInterval = 10 * time.Second
)

// progress is what imports and exports alike tell of how far they are.
type progress struct {
	Rows     int64   `json:"rows"`
	Bytes    int64   `json:"bytes"`
	Fraction float64 `json:"fraction"`
	Seconds  float64 `json:"seconds"`

	*ingest.Counts // an import's further fields
}

func (c *command) showProgress(job *ingest.Job) (stop func()) {
	return c.watch(func() progress {
		counts, fraction := job.Progress()
		return progress{Rows: counts.Rows, Bytes: counts.Bytes, Fraction: fraction, Counts: &counts}
	})
}

// watch draws a bar on a terminal, and prints a line now and then elsewhere, until stopped.
func (c *command) watch(sample func() progress) (stop func()) {
	live, interval := width(c.console.log) > 0 && !c.console.json, lineInterval
	if live {
		interval = barInterval
	} else if c.console.json {
		interval = time.Second
	}
	start, ticker, done := time.Now(), time.NewTicker(interval), make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		for {
			select {
			case <-done:
				c.console.drawBar("")
				return
			case <-ticker.C:
			}
			p := sample()
			if p.Seconds = time.Since(start).Seconds(); live {
				c.console.drawBar(p.bar(width(c.console.log)))
			} else {
				c.console.emit(c.console.log, "progress", p, strings.TrimSpace(p.String()))
			}
		}
	})
	return func() {
		ticker.Stop()
		close(done)
		running.Wait()
	}
}

func (p progress) String() string {
	text := fmt.Sprintf("%3d%%  %s  %s rows/s", int(100*p.Fraction), plural(p.Rows, "row"), humanize.Comma(int64(float64(p.Rows)/p.Seconds)))
	if p.Fraction > 0 {
		left := time.Duration(p.Seconds * (1 - p.Fraction) / p.Fraction * float64(time.Second))
		text += fmt.Sprintf("  %v left", left.Round(time.Second))
	}
	return text
}

// bar never fills the last column, since a line that wraps cannot be redrawn.
func (p progress) bar(columns int) string {
	const textWidth, longest = 60, 40
	cells := min(max(columns-textWidth-3, 0), longest)
	filled := int(p.Fraction * float64(cells))
	line := "[" + strings.Repeat("=", filled) + strings.Repeat(" ", cells-filled) + "]" + p.String()
	return line[:min(len(line), max(columns-1, 0))]
}

func plural(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(n) + " " + noun
}
