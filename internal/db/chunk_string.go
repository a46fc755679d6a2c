package db

import "strings"

// String describes the chunk's rows for people.
func (c Chunk) String() string {
	var parts []string
	if c.From != "" {
		parts = append(parts, "from "+c.From)
	}
	if c.Where != "" {
		parts = append(parts, "where "+c.Where)
	}
	if parts == nil {
		return "in one piece"
	}
	return strings.Join(parts, " ")
}
