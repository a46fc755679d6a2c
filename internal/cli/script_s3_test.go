//go:build servers && cluster

package cli

import (
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	hms "github.com/beltran/gohive/hive_metastore"
	"github.com/rogpeppe/go-internal/testscript"

	"ladle/internal/testenv"
)

func init() { engines["hive-s3"] = testenv.HiveOnS3 }

// TestS3Scripts gives scripts the engine hive-s3, and these commands:
//
//	s3             make the bucket $BUCKET, and configure the way to it
//	s3-ls          print the keys of its files, and then of pending uploads
//	s3-await       wait for a pending upload
//	outlast TIME   let at least so much time pass
//	inserts        print the insert events of $DB in the metastore's notification log
func TestS3Scripts(t *testing.T) {
	type bucketKey struct{}
	bucket := func(ts *testscript.TestScript) *testenv.Bucket { return state(ts)[bucketKey{}].(*testenv.Bucket) }
	commands := serverCommands()
	commands["s3"] = func(ts *testscript.TestScript, _ bool, _ []string) {
		b, site := testenv.S3(testOf(ts)), ""
		for name, value := range b.Settings() {
			site += fmt.Sprintf("<property><name>%s</name><value>%s</value></property>", name, value)
		}
		state(ts)[bucketKey{}] = b
		writeScriptFile(ts, "core-site.xml", "<configuration>%s</configuration>", site)
		ts.Setenv("BUCKET", b.Name)
		ts.Setenv("HADOOP_CONF_DIR", ts.MkAbs("."))
		ts.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	}
	commands["s3-ls"] = func(ts *testscript.TestScript, _ bool, _ []string) {
		for _, key := range bucket(ts).Keys(testOf(ts)) {
			if !strings.HasSuffix(key, "/") || strings.Contains(key, ".ladle") {
				fmt.Fprintln(ts.Stdout(), key)
			}
		}
		for _, key := range bucket(ts).Pending(testOf(ts)) {
			fmt.Fprintln(ts.Stdout(), "pending", key)
		}
	}
	commands["s3-await"] = func(ts *testscript.TestScript, _ bool, _ []string) {
		for deadline := time.Now().Add(3 * time.Minute); bucket(ts).Pending(testOf(ts)) == nil; time.Sleep(20 * time.Millisecond) {
			if time.Now().After(deadline) {
				ts.Fatalf("no upload began")
			}
		}
	}
	commands["outlast"] = func(ts *testscript.TestScript, _ bool, args []string) {
		d, err := time.ParseDuration(args[0])
		ts.Check(err)
		time.Sleep(d)
	}
	commands["inserts"] = printInserts
	runScripts(t, "s3", commands)
}

func printInserts(ts *testscript.TestScript, _ bool, _ []string) {
	conn, err := net.Dial("tcp", strings.TrimPrefix(state(ts)[engineKey{}].(*testenv.Engine).Metastore, "thrift://"))
	ts.Check(err)
	defer conn.Close()
	protocol := thrift.NewTBinaryProtocolConf(thrift.NewStreamTransportRW(conn), nil)
	log, err := hms.NewThriftHiveMetastoreClient(thrift.NewTStandardClient(protocol, protocol)).
		GetNextNotification(testOf(ts).Context(), hms.NewNotificationEventRequest())
	ts.Check(err)
	fmt.Fprintln(ts.Stdout(), "Inserts:")
	for _, event := range log.Events {
		if event.EventType == "INSERT" && event.GetDbName() == ts.Getenv("DB") {
			fmt.Fprintln(ts.Stdout(), event.Message)
		}
	}
}
