package hadoopconf

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// findFiles returns Hadoop's site files and then Hive's.
func (c *Conf) findFiles(etc string) ([]string, error) {
	// Passing over a mistyped directory would send data to another cluster, or to the local disk.
	for _, name := range []string{"HADOOP_CONF_DIR", "HIVE_CONF_DIR"} {
		if dir := c.getenv(name); dir != "" {
			if info, err := os.Stat(dir); err != nil || !info.IsDir() {
				return nil, fmt.Errorf("%s is %q, which is not a directory that can be read: correct it or unset it", name, dir)
			}
		}
	}
	hadoopDirs := slices.Concat(c.under("HADOOP_CONF_DIR", "."), c.under("HADOOP_HOME", "etc/hadoop", "conf"))
	hiveDirs := slices.Concat(c.under("HIVE_CONF_DIR", "."), c.under("HIVE_HOME", "conf"))
	etcHadoop, etcHive := filepath.Join(etc, "hadoop/conf"), filepath.Join(etc, "hive/conf")
	var container []string
	if c.inContainer() {
		container = []string{"."}
	}
	hadoop, err := firstWith(slices.Concat(hadoopDirs, hiveDirs, []string{etcHadoop, etcHive}, container), "core-site.xml", "hdfs-site.xml")
	if err != nil {
		return nil, err
	}
	hive, err := firstWith(slices.Concat(hiveDirs, hadoopDirs, []string{etcHive, etcHadoop}, container), "hive-site.xml", "metastore-site.xml")
	return slices.Concat(hadoop, hive), err
}

// under returns the subdirectories of the directory that an environment variable names, if it is set.
func (c *Conf) under(variable string, subdirs ...string) []string {
	var dirs []string
	if root := c.getenv(variable); root != "" {
		for _, sub := range subdirs {
			dirs = append(dirs, filepath.Join(root, sub))
		}
	}
	return dirs
}

// firstWith returns the named files of the first directory that has any, so
// that the halves of two clusters' configurations are never mixed.
func firstWith(dirs []string, names ...string) ([]string, error) {
	var found []string
	for _, dir := range dirs {
		for _, name := range names {
			path := filepath.Join(dir, name)
			if _, err := os.Lstat(path); err == nil {
				found = append(found, path)
			} else if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
				return nil, fmt.Errorf("look for Hadoop's configuration: %w", err)
			}
		}
		if len(found) > 0 {
			break
		}
	}
	return found, nil
}

func (c *Conf) inContainer() bool { return strings.HasPrefix(c.getenv("CONTAINER_ID"), "container_") }

// SignOfHadoop says what shows that this machine belongs to a cluster, as a
// phrase that can follow "found", or is "" if nothing does.
func (c *Conf) SignOfHadoop() string {
	switch {
	case len(c.files) > 0:
		return "the configuration file " + c.files[len(c.files)-1]
	case c.inContainer():
		return "a YARN container"
	case !strings.HasPrefix(c.DefaultFS(), "file:"):
		return "a default file system other than the local disk"
	}
	for _, name := range []string{"HIVE_CONF_DIR", "HIVE_HOME", "HADOOP_CONF_DIR", "HADOOP_HOME"} {
		if c.getenv(name) != "" {
			return name + " in the environment"
		}
	}
	for _, dir := range filepath.SplitList(c.getenv("PATH")) {
		path := filepath.Join(dir, "hadoop")
		if info, err := os.Stat(path); err == nil && !info.IsDir() && info.Mode()&0o111 != 0 {
			return path + " on the PATH"
		}
	}
	return ""
}
