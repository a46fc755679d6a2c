package stores

import (
	"fmt"
	"strings"
	"testing"

	"ladle/internal/hadoopconf"
)

func TestMountTables(t *testing.T) {
	settings := map[string]string{"fs.defaultFS": "viewfs://prod", "fs.hdfs.impl": "org.apache.hadoop.fs.viewfs.ViewFileSystemOverloadScheme"}
	for key, value := range map[string]string{
		"prod.link./user": "hdfs://a/homes", "prod.link./data/sales": "hdfs://b:9000/", "prod.link./data/sales/eu/": "s3a://bucket/eu",
		"prod.link./loop": "viewfs://prod/loop", "prod.linkNfly./copies": "hdfs://a/c,hdfs://b/c", "prod.linkRegex.^/logs-(\\d+)": "hdfs://a/$1",
		"default.linkMergeSlash": "hdfs://a/root", "open.linkFallback": "hdfs://a/rest", "open.link./tmp": "file:///scratch",
	} {
		settings["fs.viewfs.mounttable."+key] = value
	}
	conf, err := hadoopconf.Load(hadoopconf.Options{Overrides: settings, Etc: t.TempDir(), Getenv: func(name string) string {
		return map[string]string{"HADOOP_USER_NAME": "etl"}[name]
	}})
	if err != nil {
		t.Fatal(err)
	}
	s := New(conf)
	for text, want := range map[string]string{
		"orders": "hdfs://a:8020/homes/etl/orders", "/user": "hdfs://a:8020/homes", "viewfs:///data/sales/us": "hdfs://b:9000/us",
		"/data/sales/eu/1": "s3a://bucket/eu/1", "viewfs://default/x": "hdfs://a:8020/root/x", "viewfs://open/tmp/x": "file:/scratch/x",
		"viewfs://open/tmpx": "hdfs://a:8020/rest/tmpx", "hdfs://open/x": "hdfs://a:8020/rest/x", "hdfs://a/x": "hdfs://a:8020/x",
	} {
		if got, err := s.Resolve(text); err != nil || got.String() != want {
			t.Errorf("%s is %s, %v, want %s", text, got, err, want)
		}
	}
	for text, want := range map[string]string{
		"/data": "holds the mount point /data/sales", "/data/sales": "holds the mount point /data/sales/eu", "/users": "beneath no mount point",
		"/loop/x": "write a full location", "/copies/x": "linkNfly", "/logs-7/x": "linkRegex", "viewfs://other/x": "has no mount table",
	} {
		if _, err := s.Resolve(text); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gave %v, want %q", text, err, want)
		}
	}
	if home := s.Home().String(); home != "hdfs://a:8020/homes/etl" {
		t.Errorf("home is %s", home)
	}
}
