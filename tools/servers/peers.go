//go:build linux

package main

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The tools that Ladle is compared with. Each is a program that a test or
// benchmark starts for itself, with the JVM's own defaults.

//go:embed java/log4j.properties
var log4jProperties []byte

func (s *stack) provideSqoop() (string, error) {
	sqoopJVM := jvm{jdk: jdk8, jars: []jars{{pkg: sqoop}, {pkg: drivers}, {pkg: hadoop}, {pkg: sqoopLibraries}}}
	logging := filepath.Join(s.dir, "log4j.properties")
	if err := os.WriteFile(logging, log4jProperties, 0o644); err != nil {
		return "", err
	}
	return s.writeLauncher("sqoop", sqoopJVM, "-Dlog4j.configuration=file:"+logging, "org.apache.sqoop.Sqoop")
}

func (s *stack) provideSparkSubmit() (string, error) {
	return s.writeLauncher("spark-submit", sparkJVM, "-Xmx4g", "-XX:+UseParallelGC", "org.apache.spark.deploy.SparkSubmit",
		"--conf", "spark.driver.host=127.0.0.1")
}

// writeLauncher returns the path of a script that becomes the JVM. The working
// directory is on the class path, for the class that Sqoop generates.
func (s *stack) writeLauncher(name string, j jvm, args ...string) (string, error) {
	if err := s.install(j.packages()...); err != nil {
		return "", err
	}
	words := slices.Concat([]string{j.jdk.path("bin/java"), "-Dfile.encoding=UTF-8", "-classpath", ".:" + j.classPath()}, j.flags, args)
	for i, word := range words {
		words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	path := filepath.Join(s.dir, name)
	return path, os.WriteFile(path, fmt.Appendf(nil, "#!/bin/sh\nexec %s \"$@\"\n", strings.Join(words, " ")), 0o755)
}

// compileSparkFully gives the running Spark, when it is timed as a peer, the optimizing compiler that tests go without.
func compileSparkFully() {
	sparkJVM.flags = slices.Concat(sparkJVM.flags, []string{"-XX:TieredStopAtLevel=4"})
}
