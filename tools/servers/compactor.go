//go:build linux

package main

import "maps"

// addCompactor has a metastore run the compactions that a test asks for. None starts by itself.
func addCompactor(conf settings, v hive, h home) {
	if v.major == "2" {
		return
	}
	maps.Copy(conf, settings{
		"hive.compactor.worker.threads":        "1",
		"hive.metastore.runworker.in":          "metastore",
		"hive.compactor.worker.sleep.time":     "1s",
		"hive.compactor.worker.max.sleep.time": "1s",
		// Its jobs and queries run inside its JVM.
		"hive.execution.engine":                    "mr",
		"hive.exec.submit.local.task.via.child":    "false",
		"hive.exec.counters.pull.interval":         "20",
		"mapreduce.client.completion.pollinterval": "20",
		"mapreduce.task.io.sort.mb":                "8",
		"hive.support.concurrency":                 "true",
		"hive.txn.manager":                         "org.apache.hadoop.hive.ql.lockmgr.DbTxnManager",
		"hive.exec.scratchdir":                     "file://" + h.path("scratch"),
		"hadoop.tmp.dir":                           h.path("tmp"),
		"mapreduce.jobtracker.staging.root.dir":    h.path("staging"),
	})
}
