package stores

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"ladle/internal/hadoopconf"
	"ladle/internal/store"
)

func newStores(t *testing.T, defaultFS string) *Stores {
	t.Helper()
	env := map[string]string{"HADOOP_USER_NAME": "etl", "HOME": "/home/me"}
	conf, err := hadoopconf.Load(hadoopconf.Options{Getenv: func(name string) string { return env[name] }, Etc: t.TempDir(), Overrides: map[string]string{
		"fs.defaultFS": defaultFS, "dfs.nameservices": "broken,Prod", "dfs.ha.namenodes.Prod": "a, b", "dfs.ha.namenodes.broken": "a",
		"dfs.namenode.rpc-address.Prod.a": "one:8020", "dfs.namenode.rpc-address.Prod.b": "Two:9000",
	}})
	if err != nil {
		t.Fatal(err)
	}
	s := New(conf)
	t.Cleanup(func() { s.Close() })
	return s
}

func TestResolve(t *testing.T) {
	here := t.TempDir()
	t.Chdir(here)
	for defaultFS, cases := range map[string]map[string]string{
		"": {
			"/a//b/../c/": "file:/a/c", "a": "file:" + here + "/a", ".": "file:" + here, "/a%20b?c#d": "file:/a%20b?c#d",
			"file:/a": "file:/a", "FILE:///a": "file:/a", "file://localhost/a": "file:/a",
			"hdfs://NN/a": "hdfs://nn:8020/a", "hdfs://[::1]": "hdfs://[::1]:8020/", "s3a://bucket/a": "s3a://bucket/a",
		},
		"hdfs://nn:9000/": {
			"/a": "hdfs://nn:9000/a", "a/": "hdfs://nn:9000/user/etl/a", "../b": "hdfs://nn:9000/user/b", "hdfs:///a": "hdfs://nn:9000/a",
			"hdfs:/a": "hdfs://nn:9000/a", "hdfs://nn/a": "hdfs://nn:8020/a", "file:///a": "file:/a",
		},
		"nn:9000": {"/a": "hdfs://nn:9000/a", "/me@example": "hdfs://nn:9000/me@example"},
		"hdfs://Prod": {
			"/a": "hdfs://Prod/a", "hdfs://Prod:8020/a": "hdfs://Prod/a", "hdfs://one/a": "hdfs://Prod/a",
			"hdfs://two:9000/a": "hdfs://Prod/a", "hdfs://two/a": "hdfs://two:8020/a",
		},
	} {
		s := newStores(t, defaultFS)
		for text, want := range cases {
			got, err := s.Resolve(text)
			if again, _ := s.Resolve(want); err != nil || got.String() != want || again != got {
				t.Errorf("on %q, %s is %s, %v, want %s", defaultFS, text, got, err, want)
			}
		}
	}
}

func TestResolveErrors(t *testing.T) {
	for text, want := range map[string]string{
		" ": "empty", "file://tmp/x": "write file:///tmp/x", "hdfs:///a": "names no NameNode", "file:a": "neither a path", "nn:8020/a": "neither a path",
		"hdfs://nn:port/a": "host:port", "s3a://key:secret@bucket/a": "holds a password", "s3a://key:sec/ret@bucket/a": "holds a password",
	} {
		if _, err := newStores(t, "").Resolve(text); !strings.Contains(fmt.Sprint(err), want) || strings.Contains(fmt.Sprint(err), "sec") {
			t.Errorf("%q gave error %v, want %q", text, err, want)
		}
	}
}

func TestHome(t *testing.T) {
	for defaultFS, want := range map[string]string{"": "file:/home/me", "hdfs://nn": "hdfs://nn:8020/user/etl"} {
		if got := newStores(t, defaultFS).Home(); got.String() != want {
			t.Errorf("on %q the home is %s, want %s", defaultFS, got, want)
		}
	}
	s := newStores(t, "/no/scheme")
	if _, err := s.FS(t.Context(), s.Home()); !strings.Contains(fmt.Sprint(err), "has no scheme") {
		t.Errorf("a bad default file system gave %v", err)
	}
}

func TestFS(t *testing.T) {
	s, dir := newStores(t, ""), store.Location{Path: t.TempDir()}
	files, err := s.FS(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	if entry, err := files.Stat(t.Context(), dir.Path); err != nil || !entry.IsDir {
		t.Errorf("got %v, %v", entry, err)
	}
	if _, err := s.FS(t.Context(), store.ParseLocation("abfs://cluster/a")); !strings.Contains(fmt.Sprint(err), "abfs:// is not supported") {
		t.Errorf("an unknown scheme gave %v", err)
	}
	if _, err := s.FS(t.Context(), s.Home()); err != nil || len(s.open) != 1 || s.Close() != nil {
		t.Errorf("one disk was opened as %v, %v", s.open, err)
	}
	if _, err := s.FS(t.Context(), dir); !errors.Is(err, fs.ErrClosed) {
		t.Errorf("after Close got %v", err)
	}
}
