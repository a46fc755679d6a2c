package stores

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"strings"

	"ladle/internal/store"
)

const viewScheme = "viewfs"

// mountPrefix starts the settings of the mount table that a location is seen through, and is "" if it is not.
func (s *Stores) mountPrefix(l store.Location) string {
	name, _, _ := strings.Cut(l.Authority, ":")
	prefix := "fs.viewfs.mounttable." + cmp.Or(name, s.conf.Get("fs.viewfs.mounttable.default.name.key"), "default") + "."
	// Another scheme can be put behind a mount table too.
	if l.Scheme == viewScheme || strings.Contains(s.conf.Get("fs."+l.Scheme+".impl"), ".View") && len(s.conf.Keys(prefix)) > 0 {
		return prefix
	}
	return ""
}

// follow returns the real place of a location, by the longest mount point that holds it.
func (s *Stores) follow(l store.Location, prefix string) (store.Location, error) {
	if len(s.conf.Keys(prefix+"link")) == 0 {
		return l, fmt.Errorf("%s has no mount table: no setting starts with %slink", l, prefix)
	}
	point, target := "/", cmp.Or(s.conf.Get(prefix+"linkMergeSlash"), s.conf.Get(prefix+"linkFallback"))
	for _, key := range s.conf.Keys(prefix + "link") {
		kind, source, _ := strings.Cut(key[len(prefix):], ".")
		mount := l
		_, mount.Path, _ = strings.Cut(source, "/")
		mount.Path = path.Clean("/" + mount.Path)
		switch {
		case source == "":
		case kind == "linkRegex" && mayMatch(source, l.Path), kind != "link" && kind != "linkRegex" && mount.Contains(l):
			return l, fmt.Errorf("%s is mounted by %s, which Ladle cannot follow: name the file system behind it", l, kind)
		case kind == "linkRegex":
		case mount.Contains(l) && len(mount.Path) >= len(point):
			point, target = mount.Path, s.conf.Get(key)
		case l.Contains(mount) && !mount.Contains(l):
			return l, fmt.Errorf("%s holds the mount point %s, so it is not one directory: name a path within a mount", l, mount.Path)
		}
	}
	if target == "" {
		return l, fmt.Errorf("%s is beneath no mount point of %slink.*", l, prefix)
	}
	real := store.ParseLocation(target)
	if real.Scheme == "" || real.Scheme == viewScheme {
		return l, fmt.Errorf("the mount point %s leads to %q: write a full location, such as hdfs://service/dir", point, target)
	}
	return real.Join(strings.TrimPrefix(l.Path, point)), nil
}

// mayMatch reports whether a linkRegex, which may start with options, could apply to a path.
func mayMatch(source, name string) bool {
	if _, pattern, ok := strings.Cut(source, "#."); ok {
		source = pattern
	}
	matched, err := regexp.MatchString(source, name)
	return matched || err != nil
}
