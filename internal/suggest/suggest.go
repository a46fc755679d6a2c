// Package suggest finds the name that a user probably meant.
package suggest

import (
	"fmt"
	"strings"
)

// longestName bounds the quadratic comparison. No real name comes near it.
const longestName = 256

// Hint returns ` (did you mean "x"?)` for the candidate nearest to name, or "" if none is near.
func Hint(name string, candidates []string) string {
	typed := []rune(strings.ToLower(name))
	if len(typed) > longestName {
		return ""
	}
	best, limit := "", min(1+len(typed)/5, 3)
	for _, c := range candidates {
		if d := distance(typed, []rune(strings.ToLower(c))); d <= limit && c != name {
			best, limit = c, d-1
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf(" (did you mean %q?)", best)
}

// distance counts the insertions, deletions, changes and swaps that turn a into b.
func distance(a, b []rune) int {
	older, above, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, above, row = above, row, older
		row[0] = i + 1
		for j := range b {
			change := above[j]
			if a[i] != b[j] {
				change++
			}
			row[j+1] = min(change, above[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
