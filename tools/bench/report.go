package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

const mebibyte = 1 << 20

// median takes each figure's median on its own; of an even number, the higher.
func median(runs []result) result {
	return result{
		cutOff: runs[0].cutOff,
		wall:   medianOf(runs, func(r result) time.Duration { return r.wall }),
		cpu:    medianOf(runs, func(r result) time.Duration { return r.cpu }),
		rss:    medianOf(runs, func(r result) int64 { return r.rss }),
		size:   medianOf(runs, func(r result) int64 { return r.size }),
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

// An outcome is a case's results, Ladle's first. It has none if Ladle failed.
type outcome struct {
	benchCase
	rows    int
	results []result
	failed  []string
}

// fastest looks among the results other than Ladle's own.
func (o outcome) fastest(wanted func(result) bool) (best result, found bool) {
	for _, r := range o.results[1:] {
		if wanted(r) && (!found || r.wall < best.wall) {
			best, found = r, true
		}
	}
	return best, found
}

func inRole(wanted role) func(result) bool { return func(r result) bool { return r.role == wanted } }
func called(name string) func(result) bool { return func(r result) bool { return r.name == name } }

const tableHeader = `| Case | Rows | Wall (s) | CPU (s) | Memory (MiB) | Floor (s) | Fastest peer (s) | Targets |
|---|--:|--:|--:|--:|--:|---|---|
`

func (o outcome) row() string {
	var wall, cpu, memory, floor, peer string
	var verdicts []string
	if len(o.results) > 0 {
		ladle := o.results[0]
		if wall = ladle.seconds(); ladle.rss > 0 {
			cpu, memory = fmt.Sprintf("%.2f", ladle.cpu.Seconds()), fmt.Sprint(ladle.rss/mebibyte)
		}
		if r, found := o.fastest(inRole(floorRole)); found {
			floor = r.seconds()
		}
		if r, found := o.fastest(inRole(peerRole)); found {
			peer = r.name + " " + r.seconds()
		}
		for _, t := range o.targets {
			if v := t(o); v.text != "" {
				verdicts = append(verdicts, v.String())
			}
		}
	}
	for _, name := range o.failed {
		verdicts = append(verdicts, "**"+name+" failed**")
	}
	return "| " + strings.Join([]string{o.name, fmt.Sprint(o.rows), wall, cpu, memory, floor, peer, strings.Join(verdicts, "; ")}, " | ") + " |"
}

func (r result) seconds() string {
	if r.cutOff {
		return fmt.Sprintf("more than %.1f", r.wall.Seconds())
	}
	return fmt.Sprintf("%.2f", r.wall.Seconds())
}
