//go:build linux

package main

import (
	"crypto/sha256"
	"encoding/xml"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// A pkg is a directory in the cache. Its name holds a hash of its recipe, so a
// change of version installs afresh.
type pkg struct {
	dir       string
	installer string // packages with one installer share its downloads, and take turns
	fill      func(s *stack, dir string) error
}

func newPkg(name, installer string, recipe []string, fill func(s *stack, dir string) error) pkg {
	hash := sha256.Sum256([]byte(strings.Join(recipe, "\n")))
	return pkg{filepath.Join(cacheDir(), fmt.Sprintf("%s-%x", name, hash[:4])), installer, fill}
}

func (p pkg) path(name string) string { return filepath.Join(p.dir, name) }

func cacheDir() string {
	// PostgreSQL will not run as root, and nobody else can read root's home.
	if os.Geteuid() == 0 {
		return "/var/cache/ladle"
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		log.Fatal(err)
	}
	return filepath.Join(dir, "ladle")
}

// install fills the directories that the cache lacks.
func (s *stack) install(packages ...pkg) error {
	for _, p := range packages {
		if err := s.installOne(p); err != nil {
			return fmt.Errorf("install %s: %w", filepath.Base(p.dir), err)
		}
	}
	return nil
}

// installOne works in place, since conda environments cannot be moved. A marker
// is written last, and a directory without it is an interrupted attempt.
func (s *stack) installOne(p pkg) error {
	marker := p.path(".installed")
	if _, err := os.Stat(marker); err == nil {
		return nil
	}
	lock, err := lockCache(p.installer)
	if err != nil {
		return err
	}
	defer lock.Close()
	if _, err := os.Stat(marker); err == nil {
		return nil
	}
	log.Printf("installing %s", p.dir)
	if err := os.RemoveAll(p.dir); err != nil {
		return err
	}
	if err := p.fill(s, p.dir); err != nil {
		return err
	}
	return os.WriteFile(marker, nil, 0o644)
}

// lockCache waits for the named lock, which is held until the file is closed.
func lockCache(name string) (*os.File, error) {
	if err := os.MkdirAll(cacheDir(), 0o755); err != nil {
		return nil, err
	}
	file, err := os.Create(filepath.Join(cacheDir(), name+".lock"))
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// writeFiles writes each text under dir, by relative path.
func writeFiles(dir string, files map[string]string) error {
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// conda is an environment of conda-forge packages.
func conda(name string, specs ...string) pkg {
	return newPkg(name, "micromamba", specs, func(s *stack, dir string) error {
		args := []string{"create", "--yes", "--prefix", dir, "--override-channels", "--channel", "conda-forge"}
		return finish(s.command("micromamba", append(args, specs...)...))
	})
}

// pypi is a virtual environment of the Python in base.
func pypi(name string, base pkg, requirements ...string) pkg {
	return newPkg(name, "pip", append([]string{base.dir}, requirements...), func(s *stack, dir string) error {
		if err := finish(s.command(base.path("bin/python"), "-m", "venv", dir)); err != nil {
			return err
		}
		return finish(s.command(filepath.Join(dir, "bin/pip"), append([]string{"install"}, requirements...)...))
	})
}

// debian is Debian packages, and those of their dependencies that the machine
// lacks, unpacked with no change to the system.
func debian(name string, packages ...string) pkg {
	return newPkg(name, "apt", packages, func(s *stack, dir string) error {
		state := filepath.Join(s.dir, "apt")
		for _, path := range []string{dir, state + "/lists/partial", state + "/archives/partial"} {
			if err := os.MkdirAll(path, 0o755); err != nil {
				return err
			}
		}
		private := []string{"-o", "Dir::State::Lists=" + state + "/lists", "-o", "Dir::Cache=" + state, "-o", "Debug::NoLocking=1"}
		download := append([]string{"install", "--download-only", "--reinstall", "--no-install-recommends", "--yes"}, packages...)
		for _, args := range [][]string{{"update"}, download} {
			if err := finish(s.command("apt-get", slices.Concat(private, args)...)); err != nil {
				return err
			}
		}
		return finish(s.command("find", state, "-name", "*.deb", "-exec", "dpkg-deb", "--extract", "{}", dir, ";"))
	})
}

// maven is a directory of the artifacts GROUP:NAME:VERSION[:TYPE:CLASSIFIER] and
// their dependencies, less those in the excluded groups.
func maven(name string, excluded []string, artifacts ...string) pkg {
	return newPkg(name, "mvn", slices.Concat(excluded, artifacts), func(s *stack, dir string) error {
		pom, err := xml.Marshal(newProject(excluded, artifacts))
		if err != nil {
			return err
		}
		if err := writeFiles(dir, map[string]string{"pom.xml": string(pom)}); err != nil {
			return err
		}
		return finish(s.command("mvn", "--batch-mode", "--quiet", "--file", filepath.Join(dir, "pom.xml"),
			"org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies",
			"-DincludeScope=runtime", "-DoutputDirectory="+dir))
	})
}

type project struct {
	XMLName xml.Name `xml:"project"`
	Model   string   `xml:"modelVersion"`
	coordinates
	Dependencies []dependency `xml:"dependencies>dependency"`
}

type dependency struct {
	coordinates
	Exclusions []coordinates `xml:"exclusions>exclusion"`
}

type coordinates struct {
	Group      string `xml:"groupId"`
	Name       string `xml:"artifactId"`
	Version    string `xml:"version,omitempty"`
	Type       string `xml:"type,omitempty"`
	Classifier string `xml:"classifier,omitempty"`
}

func newProject(excluded, artifacts []string) project {
	var exclusions []coordinates
	for _, group := range excluded {
		exclusions = append(exclusions, coordinates{Group: group, Name: "*"})
	}
	p := project{Model: "4.0.0", coordinates: coordinates{Group: "ladle", Name: "servers", Version: "1"}}
	for _, artifact := range artifacts {
		part := strings.Split(artifact+"::", ":")
		p.Dependencies = append(p.Dependencies, dependency{coordinates{part[0], part[1], part[2], part[3], part[4]}, exclusions})
	}
	return p
}
