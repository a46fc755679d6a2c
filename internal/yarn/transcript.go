package yarn

import (
	"bytes"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strings"
)

// A transcript follows what Hadoop's client prints.
type transcript struct {
	// submitted, if set, is called once YARN has accepted the application.
	submitted func(application, url string)

	job         string   // known just before the submission
	application string   // known just after it
	ended       bool     // Hadoop has given its verdict
	failedTask  string   // the task that used up its attempts
	complaints  []string // the last lines that may explain a failure
	unreachable bool
	partial     []byte
}

const (
	maxComplaints = 8
	maxLineLength = 1000
)

var (
	jobPattern        = regexp.MustCompile(`(?:Submitting tokens for job|Running job): (job_\d+_\d+)`)
	urlPattern        = regexp.MustCompile(`The url to track the job: (\S+)`)
	acceptedPattern   = regexp.MustCompile(`Submitted application (application_\d+_\d+)`)
	verdictPattern    = regexp.MustCompile(`Job job_\d+_\d+ (?:completed successfully|failed with state)`)
	failedTaskPattern = regexp.MustCompile(`Task failed task_(\d+_\d+_m_\d+)`)
	retryPattern      = regexp.MustCompile(`Retrying connect to server: (\S+)\. `)
	logPrefixPattern  = regexp.MustCompile(`^[\d/-]+ [\d:,]+ (?:\[.*?\] )?([A-Z]+) +(?:\[.*?\] )?\S+: +`)
	// Stack frames and counters are indented.
	noisePattern = regexp.MustCompile(`^(?:\s|$|SLF4J:|packageJobJar:|WARNING:|DEPRECATED:|Streaming Command Failed|Try -help)`)
)

func (t *transcript) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		t.partial = append(t.partial, piece[:min(len(piece), maxLineLength-len(t.partial))]...)
		if piece[len(piece)-1] == '\n' {
			t.flush()
		}
	}
	return len(p), nil
}

// flush reads the line that has been gathered.
func (t *transcript) flush() {
	line := strings.TrimRight(string(t.partial), "\r\n")
	t.partial = t.partial[:0]
	if line == "" {
		return
	}
	slog.Debug("Hadoop: " + line)
	if m := jobPattern.FindStringSubmatch(line); m != nil {
		t.job = m[1]
	} else if m := acceptedPattern.FindStringSubmatch(line); m != nil {
		t.application = m[1]
	} else if m := urlPattern.FindStringSubmatch(line); m != nil && t.submitted != nil {
		t.submitted(t.application, m[1])
		t.submitted = nil
	} else if m := failedTaskPattern.FindStringSubmatch(line); m != nil {
		t.failedTask = m[1]
	} else if m := retryPattern.FindStringSubmatch(line); m != nil && t.application == "" && !t.unreachable {
		t.unreachable = true
		slog.Warn(fmt.Sprintf("Hadoop's client cannot reach %s and keeps trying; check yarn-site.xml.", m[1]))
	}
	verdict := verdictPattern.MatchString(line)
	t.ended = t.ended || verdict
	if m := logPrefixPattern.FindStringSubmatch(line); m != nil {
		if line = line[len(m[0]):]; m[1] != "ERROR" && m[1] != "FATAL" && !verdict {
			return
		}
	}
	if !noisePattern.MatchString(line) && !slices.Contains(t.complaints, line) {
		t.complaints = append(t.complaints[max(0, len(t.complaints)+1-maxComplaints):], line)
	}
}

// explain gives Hadoop's own words for a command that ended with err.
func (t *transcript) explain(err error) string {
	if t.flush(); len(t.complaints) == 0 {
		return err.Error()
	}
	return strings.Join(t.complaints, "\n")
}
