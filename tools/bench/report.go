package main

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

const mebibyte = 1 << 20

// The targets that Ladle is held to.
const (
	wallTarget   = 0.5     // of the fastest peer's
	cpuTarget    = 1.0 / 3 // of ClickHouse's
	sizeTarget   = 1.05    // of Spark's
	memoryTarget = 400     // MiB at four readers
)

// median takes each figure's median on its own; of an even number, the higher.
func median(runs []result) result {
	return result{
		tool: runs[0].tool,
		wall: medianOf(runs, func(r result) time.Duration { return r.wall }),
		cpu:  medianOf(runs, func(r result) time.Duration { return r.cpu }),
		rss:  medianOf(runs, func(r result) int64 { return r.rss }),
		size: medianOf(runs, func(r result) int64 { return r.size }),
	}
}

func medianOf[T cmp.Ordered](runs []result, figure func(result) T) T {
	figures := make([]T, len(runs))
	for i, r := range runs {
		figures[i] = figure(r)
	}
	slices.Sort(figures)
	return figures[len(figures)/2]
}

func printComparison(d dataset, f format, results []result) {
	fmt.Printf("### %s, %d rows, from %s to %s\n\n", d.table.name, d.rows, d.name, f)
	fmt.Println("| Tool | Wall (s) | Client CPU (s) | Peak RSS (MiB) | Files (MiB) |\n|---|--:|--:|--:|--:|")
	for _, r := range results {
		fmt.Printf("| %s | %.2f | %.2f | %d | %.1f |\n", r.tool, r.wall.Seconds(), r.cpu.Seconds(), r.rss/mebibyte, float64(r.size)/mebibyte)
	}
	fmt.Println()
	if ratios := ratios(results); len(ratios) > 0 {
		fmt.Println("| Ladle's ratio | Measured | Target | |\n|---|--:|--:|---|")
		for _, r := range ratios {
			fmt.Printf("| %s | %.3f | %.3f | %s |\n", r.name, r.measured, r.target, verdict(r.measured <= r.target))
		}
		fmt.Println()
	}
}

type ratio struct {
	name             string
	measured, target float64
}

// ratios sets Ladle against those of its peers that ran.
func ratios(results []result) []ratio {
	i := slices.IndexFunc(results, func(r result) bool { return r.tool == ladleTool })
	peers := slices.DeleteFunc(slices.Clone(results), func(r result) bool { return r.tool == ladleTool || r.tool == floorTool })
	if i < 0 || len(peers) == 0 {
		return nil
	}
	ladle := results[i]
	fastest := slices.MinFunc(peers, func(a, b result) int { return cmp.Compare(a.wall, b.wall) })
	ratios := []ratio{{"Wall time to the fastest peer's (" + fastest.tool + ")", float64(ladle.wall) / float64(fastest.wall), wallTarget}}
	for _, peer := range peers {
		switch peer.tool {
		case clickHouseTool:
			ratios = append(ratios, ratio{"CPU time to ClickHouse's", float64(ladle.cpu) / float64(peer.cpu), cpuTarget})
		case sparkTool:
			ratios = append(ratios, ratio{"File size to Spark's", float64(ladle.size) / float64(peer.size), sizeTarget})
		}
	}
	return ratios
}

func printMemory(d dataset, times int, once, repeated result) {
	fmt.Printf("### Ladle's memory at -m 4, %s from %s to orc\n\n", d.table.name, d.name)
	fmt.Println("| Rows | Wall (s) | Peak RSS (MiB) | Target (MiB) | |\n|--:|--:|--:|--:|---|")
	line := func(rows int, r result) {
		fmt.Printf("| %d | %.2f | %d | %d | %s |\n", rows, r.wall.Seconds(), r.rss/mebibyte, memoryTarget, verdict(r.rss <= memoryTarget*mebibyte))
	}
	line(d.rows, once)
	line(times*d.rows, repeated)
	fmt.Printf("\nAt %d times the rows, the peak is %.2f times as high.\n\n", times, float64(repeated.rss)/float64(once.rss))
}

func verdict(met bool) string {
	if met {
		return "met"
	}
	return "**missed**"
}
