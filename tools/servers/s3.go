//go:build linux

package main

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
)

var (
	minio = conda("minio", "minio-server=2025.01.20.14.49.07")

	s3aJars = maven("s3a", []string{"*"},
		"org.apache.hadoop:hadoop-aws:3.3.6",
		"com.amazonaws:aws-java-sdk-core:1.12.367",
		"com.amazonaws:aws-java-sdk-s3:1.12.367",
		"com.amazonaws:aws-java-sdk-sts:1.12.367",
		"org.apache.httpcomponents:httpclient:4.5.13",
		"org.apache.httpcomponents:httpcore:4.4.13",
		"org.apache.hive.hcatalog:hive-hcatalog-server-extensions:3.1.3",
		"org.apache.hive.hcatalog:hive-hcatalog-core:3.1.3")
)

// hive3s3 names a second Hive 3.1, which reaches S3, keeps a notification log and hands out sketches.
const hive3s3 = "3s3"

// s3Region is not the default one, so that clients have to find it out.
const s3Region = "eu-west-1"

var s3Services = []string{"S3", "METASTORE" + hive3s3, "HIVE" + hive3s3}

func (s *stack) defineS3() {
	s.define("S3", s.startS3)
	s.define("S3A_CONF", s.writeS3AConf)
	for name, start := range map[string]func(hive) (string, error){"METASTORE": s.startMetastore, "HIVE": s.startHive} {
		s.define(name+hive3s3, func() (string, error) {
			conf, err := s.services["S3A_CONF"]()
			if err != nil {
				return "", err
			}
			v := hive3
			v.major, v.jvm.jars = hive3s3, slices.Concat([]jars{{pkg: s3aJars}}, v.jvm.jars)
			v.jvm.flags = slices.Concat(v.jvm.flags, []string{"-Xbootclasspath/a:" + conf, "-Dcom.amazonaws.sdk.disableEc2Metadata=true"})
			return start(v)
		})
	}
}

func (s *stack) startS3() (string, error) {
	h, err := s.newHome("s3")
	if err := errors.Join(err, s.install(minio)); err != nil {
		return "", err
	}
	cmd := s.command(minio.path("bin/minio"), "server", "--quiet", "--address", h.addr(), "--certs-dir", h.path("certs"), h.path("data"))
	cmd.Env = []string{
		"HOME=" + h.dir, "MINIO_ROOT_USER=" + adminUser, "MINIO_ROOT_PASSWORD=" + s.password, "MINIO_SITE_REGION=" + s3Region,
		"MINIO_BROWSER=off", "MINIO_UPDATE=off", "MINIO_API_REQUESTS_MAX=1000",
	}
	if _, err := s.serve(h, cmd); err != nil {
		return "", err
	}
	s.export("S3_REGION", s3Region)
	return h.addr(), s.await(func() error {
		reply, err := http.Get("http://" + h.addr() + "/minio/health/cluster")
		if err != nil {
			return err
		}
		if reply.Body.Close(); reply.StatusCode != http.StatusOK {
			return fmt.Errorf("its health is %s", reply.Status)
		}
		return nil
	})
}

// writeS3AConf returns a directory whose core-site.xml sets hive3s3 apart.
func (s *stack) writeS3AConf() (string, error) {
	addr, err := s.services["S3"]()
	if err != nil {
		return "", err
	}
	conf := home{dir: home{dir: s.dir}.path("s3a")}
	return conf.dir, errors.Join(os.Mkdir(conf.dir, 0o755), settings{
		"fs.s3a.endpoint":                         "http://" + addr,
		"fs.s3a.endpoint.region":                  s3Region,
		"fs.s3a.path.style.access":                "true",
		"fs.s3a.aws.credentials.provider":         "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
		"fs.s3a.access.key":                       adminUser,
		"fs.s3a.secret.key":                       s.password,
		"metastore.transactional.event.listeners": "org.apache.hive.hcatalog.listener.DbNotificationListener",
		"metastore.stats.fetch.bitvector":         "true",
	}.write(conf.path("core-site.xml")))
}
