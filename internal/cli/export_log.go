package cli

import (
	"fmt"
	"time"
)

func (c *console) sqoopLine(level, logger, message string) {
	if !c.json {
		c.emit(c.log, "", nil, fmt.Sprintf("%s %s %s: %s", time.Now().Format("06/01/02 15:04:05"), level, logger, message))
	}
}

func (c *command) logTransfer(logger, verb string, rows, bytes int64, seconds float64) {
	c.console.sqoopLog("mapreduce.Job", fmt.Sprintf("Counters: 1\n\t\tMap output records=%d", rows))
	c.console.sqoopLog(logger, fmt.Sprintf("Transferred %s in %.4f seconds (%s/sec)", sqoopBytes(float64(bytes)), seconds, sqoopBytes(float64(bytes)/seconds)))
	c.console.sqoopLog(logger, fmt.Sprintf("%s %d records.", verb, rows))
}
