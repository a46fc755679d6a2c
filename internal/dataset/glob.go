package dataset

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"ladle/internal/store"
)

const (
	wildcards       = `*?[\`
	maxAlternatives = 10_000
)

// addPath takes a path that exists as it is, and any other as a glob.
func (l *lister) addPath(ctx context.Context, d Dataset) error {
	err := l.addRoot(ctx, Folder{Dataset: d})
	if !errors.Is(err, fs.ErrNotExist) || len(l.hidden) > 0 {
		return err
	}
	if !strings.ContainsAny(d.Location.Path, wildcards+"{") {
		return fmt.Errorf("%s does not exist", d.Location)
	}
	patterns, err := expandBraces(d.Location.Path)
	if err != nil {
		return fmt.Errorf("%s: %w", d.Location, err)
	}
	l.taken = map[string]bool{}
	root := Folder{Dataset: d}
	root.Location.Path = "/"
	for _, pattern := range patterns {
		if found, err := l.glob(ctx, root, strings.Split(path.Clean(pattern)[1:], "/")); err != nil {
			return err
		} else if !found {
			l.warnings = append(l.warnings, "Nothing matches "+pattern+".")
		}
	}
	if len(l.warnings) == len(patterns) {
		return fmt.Errorf("nothing matches %s", d.Location)
	}
	return nil
}

// glob adds what the steps of a pattern lead to from a directory.
func (l *lister) glob(ctx context.Context, dir Folder, steps []string) (found bool, err error) {
	for ; len(steps) > 1 && !strings.ContainsAny(steps[0], wildcards); steps = steps[1:] {
		dir.Location = dir.Location.Join(steps[0])
	}
	if entry, err := l.fs.Stat(ctx, dir.Location.Path); errors.Is(err, fs.ErrNotExist) || err == nil && !entry.IsDir {
		return false, nil
	}
	pattern := strings.ReplaceAll(steps[0], "[!", "[^")
	if _, err := path.Match(pattern, ""); err != nil {
		return false, fmt.Errorf("%q is no name and no glob: %w", steps[0], err)
	}
	// As in a shell, a wildcard finds no hidden name. Staged files lie under those.
	matches := func(e store.Entry) bool {
		ok, _ := path.Match(pattern, e.Name)
		return ok && (visible(e) || store.Hidden(pattern))
	}
	entries, err := l.list(ctx, dir.Location)
	if err != nil {
		return false, err
	}
	if len(steps) == 1 {
		return slices.ContainsFunc(entries, matches), l.walk(ctx, dir, matches, 0)
	}
	for _, e := range entries {
		if below := dir; e.IsDir && matches(e) {
			below.Location = dir.Location.Join(e.Name)
			more, err := l.glob(ctx, below, steps[1:])
			if found = found || more; err != nil {
				return false, err
			}
		}
	}
	return found, nil
}

// expandBraces turns a{b,c{d,e}} into ab, acd and ace.
func expandBraces(pattern string) (done []string, err error) {
	for pending := []string{pattern}; len(pending) > 0; pending = pending[1:] {
		text := pending[0]
		marks, err := firstBraces(text)
		if err != nil {
			return nil, err
		} else if marks == nil {
			done = append(done, text)
		}
		for i := 1; i < len(marks); i++ {
			pending = append(pending, text[:marks[0]]+text[marks[i-1]+1:marks[i]]+text[marks[len(marks)-1]+1:])
		}
		if len(done)+len(pending) > maxAlternatives {
			return nil, fmt.Errorf("its braces make more than %d paths; use * or ? instead", maxAlternatives)
		}
	}
	return done, nil
}

// firstBraces finds the first opening brace, the commas that belong to it, and its closing brace.
func firstBraces(text string) (marks []int, err error) {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '{':
			if depth++; depth == 1 {
				marks = append(marks, i)
			}
		case c == ',' && depth == 1:
			marks = append(marks, i)
		case c == '}' && depth > 0:
			if depth--; depth == 0 {
				return append(marks, i), nil
			}
		}
	}
	if depth > 0 {
		return nil, errors.New("a brace is never closed")
	}
	return nil, nil
}
