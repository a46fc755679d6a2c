//go:build linux

package main

import (
	"embed"
	"encoding/xml"
	"fmt"
	"html"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

//go:embed java
var javaFiles embed.FS

// A jvm is a JDK and a class path.
type jvm struct {
	jdk   pkg
	jars  []jars
	flags []string
}

// jars is a directory of them within a package.
type jars struct {
	pkg
	subdir string
}

func (j jvm) packages() []pkg {
	packages := []pkg{j.jdk}
	for _, jars := range j.jars {
		packages = append(packages, jars.pkg)
	}
	return packages
}

func (j jvm) classPath() string {
	var entries []string
	for _, jars := range j.jars {
		entries = append(entries, filepath.Join(jars.dir, jars.subdir, "*"))
	}
	return strings.Join(entries, ":")
}

// classes is the java directory with Loopback and, if it is one of ours, the
// main class compiled.
func (j jvm) classes(main string) (pkg, error) {
	recipe := []string{j.jdk.dir, j.classPath(), main}
	files := map[string]string{}
	entries, err := javaFiles.ReadDir("java")
	if err != nil {
		return pkg{}, err
	}
	for _, entry := range entries {
		text, err := fs.ReadFile(javaFiles, "java/"+entry.Name())
		if err != nil {
			return pkg{}, err
		}
		files[entry.Name()] = string(text)
		recipe = append(recipe, string(text))
	}
	return newPkg("classes", "javac", recipe, func(s *stack, dir string) error {
		if err := writeFiles(dir, files); err != nil {
			return err
		}
		javac := s.command(j.jdk.path("bin/javac"), "-J-XX:TieredStopAtLevel=1", "-proc:none",
			"-sourcepath", dir, "-classpath", j.classPath(), "Loopback.java")
		if files[main+".java"] != "" {
			javac.Args = append(javac.Args, main+".java")
		}
		javac.Dir = dir
		return finish(javac)
	}), nil
}

// serveJava runs a main class as a server, with its home on the class path.
func (s *stack) serveJava(h home, j jvm, zone, main string, args ...string) (string, error) {
	classes, err := j.classes(main)
	if err != nil {
		return "", err
	}
	if err := s.install(append(j.packages(), classes)...); err != nil {
		return "", err
	}
	// Test queries are tiny, so the optimising compiler would never repay its cost.
	options := []string{
		"-XX:TieredStopAtLevel=1", "-XX:ReservedCodeCacheSize=240m", "-XX:+UseSerialGC", "-Xms256m", "-Xmx3g",
		"-Djava.net.preferIPv4Stack=true", "-Djava.io.tmpdir=" + h.dir, "-Dfile.encoding=UTF-8", "-Duser.timezone=" + zone,
		"-classpath", h.dir + ":" + classes.dir + ":" + j.classPath(),
	}
	cmd := s.command(j.jdk.path("bin/java"), slices.Concat(options, j.flags, []string{"Loopback", main}, args)...)
	cmd.Env = append(os.Environ(), "LC_ALL=C.UTF-8") // for file names that are not ASCII
	return s.serve(h, cmd)
}

// settings is a Hadoop or Hive configuration.
type settings map[string]string

// write saves the settings as a *-site.xml file.
func (c settings) write(path string) error {
	var text strings.Builder
	text.WriteString(xml.Header + "<configuration>\n")
	for _, name := range slices.Sorted(maps.Keys(c)) {
		fmt.Fprintf(&text, "  <property><name>%s</name><value>%s</value></property>\n", name, html.EscapeString(c[name]))
	}
	text.WriteString("</configuration>\n")
	return os.WriteFile(path, []byte(text.String()), 0o600)
}
