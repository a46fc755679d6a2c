package main

import (
	"fmt"
	"html"
	"slices"
	"strings"
	"time"
)

// chart draws a group of bars for each headline case, on a scale of the group's own.
func chart(outcomes []outcome) string {
	const width, left, longest, line = 760, 290, 340, 17
	colours := map[role]string{ours: "#1f6feb", floorRole: "#d0d7de", peerRole: "#8c959f"}
	var body strings.Builder
	label := func(x, y int, attributes, text string) {
		fmt.Fprintf(&body, "<text x=\"%d\" y=\"%d\"%s>%s</text>\n", x, y+11, attributes, html.EscapeString(text))
	}
	label(12, 12, ` font-size="14" font-weight="bold"`, "Wall time in seconds: shorter is better, and each case has its own scale")
	y := 44
	for _, o := range outcomes {
		if !o.headline || len(o.results) == 0 {
			continue
		}
		bars := slices.Concat(o.results[:1], slices.DeleteFunc(slices.Clone(o.results[1:]), func(r result) bool {
			return r.role != peerRole && r.role != floorRole
		}))
		var slowest time.Duration
		for _, r := range bars {
			slowest = max(slowest, r.wall)
		}
		label(12, y, ` font-weight="bold"`, o.name)
		for _, r := range bars {
			length := max(1, int(longest*r.wall/slowest))
			label(left-8, y, ` text-anchor="end"`, r.name)
			fmt.Fprintf(&body, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"13\" fill=\"%s\"/>\n", left, y, length, colours[r.role])
			label(left+length+6, y, "", r.seconds())
			y += line
		}
		y += line / 2
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="12" fill="#1f2328">
<rect width="100%%" height="100%%" fill="#fff"/>
%s</svg>
`, width, y, body.String())
}
