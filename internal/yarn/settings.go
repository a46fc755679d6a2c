package yarn

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"ladle/internal/auth/token"
	"ladle/internal/db"
	"ladle/internal/hadoopconf"
	"ladle/internal/store"
)

// TaskTool is the tool that a task's Ladle is started with.
const TaskTool = "yarn-task"

const (
	credentialsKey = "mapreduce.job.credentials.binary"
	fileSystemsKey = "mapreduce.job.hdfs-servers"
	secretsAlias   = "ladle.secrets"
)

// essentials come after the user's settings, since each task must run by itself and leave one readable report.
var essentials = map[string]string{
	"mapreduce.framework.name":                    "yarn",
	"mapreduce.input.lineinputformat.linespermap": "1",
	"mapreduce.job.ubertask.enable":               "false",
	"mapreduce.map.failures.maxpercent":           "0",
	"mapreduce.output.fileoutputformat.compress":  "false",
	"stream.non.zero.exit.is.failure":             "true",
}

// secretKey matches the settings that must stay out of a job's configuration, which others can read.
var secretKey = regexp.MustCompile(`(?i)secret|passw|[._](pass|key|token|credential)$`)

// defines spells settings as arguments. Of two for one key, Hadoop takes the later.
func defines(settings map[string]string) (args []string) {
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		if !secretKey.MatchString(key) {
			args = append(args, "-D", key+"="+settings[key])
		}
	}
	return args
}

// clusterArguments gives every Hadoop command the user's configuration.
func (o *Options) clusterArguments() (args []string) {
	for _, file := range o.Hadoop.Files {
		args = append(args, "-conf", file)
	}
	// As in Sqoop, there is no speculation unless it is asked for: a second attempt reads the rows again.
	defaults := map[string]string{"mapreduce.job.name": o.Name, "mapreduce.map.speculative": "false"}
	return slices.Concat(args, defines(defaults), defines(o.Hadoop.Overrides), defines(essentials))
}

// jobArguments describes the streaming job. Hadoop fetches a delegation token for each of the targets' file systems.
func (e *Engine) jobArguments(dir store.Location, targets []store.Location, credentials string) []string {
	dir = e.forHadoop(dir)
	fileSystems := strings.FieldsFunc(e.conf.Get(fileSystemsKey), func(r rune) bool { return r == ',' })
	for _, l := range append(slices.Clone(targets), dir) {
		if l.Scheme == "hdfs" {
			fileSystems = append(fileSystems, "hdfs://"+e.forHadoop(l).Authority)
		}
	}
	slices.Sort(fileSystems)
	own := map[string]string{credentialsKey: credentials, fileSystemsKey: strings.Join(slices.Compact(fileSystems), ",")}
	files := append([]string{dir.Join(programFile).String(), dir.Join(workFile).String()}, e.Files...)
	args := slices.Concat(e.clusterArguments(), defines(own), []string{"-files", strings.Join(files, ",")})
	if len(e.Archives) > 0 {
		args = append(args, "-archives", strings.Join(e.Archives, ","))
	}
	return append(args,
		"-input", dir.Join(linesFile).String(), "-inputformat", "org.apache.hadoop.mapred.lib.NLineInputFormat",
		"-output", dir.Join(reportsDir).String(), "-mapper", "./"+programFile+" "+TaskTool, "-numReduceTasks", "0",
		// A time in --where, and a count of milliseconds, must mean what they do here.
		"-cmdenv", "TZ="+e.zone)
}

// forHadoop spells a name service that has one NameNode by its address, since Hadoop's client knows only those with a standby by name.
func (e *Engine) forHadoop(l store.Location) store.Location {
	if e.conf.Get("dfs.ha.namenodes."+l.Authority) == "" {
		l.Authority = cmp.Or(e.conf.Get("dfs.namenode.rpc-address."+l.Authority), l.Authority)
	}
	return l
}

// secrets is what a task needs besides the work. It travels in the job's credentials.
type secrets struct {
	Database db.Config
	Dir      store.Location
	User     string
	Settings map[string]string // the submitter's, of file systems
}

var fileSystemKey = regexp.MustCompile(`^(fs|dfs|hadoop|ipc)\.`)

func newSecrets(conf *hadoopconf.Conf, database db.Config, dir store.Location) secrets {
	s := secrets{Database: database, Dir: dir, User: conf.User(), Settings: conf.All()}
	maps.DeleteFunc(s.Settings, func(key, _ string) bool { return !fileSystemKey.MatchString(key) })
	return s
}

// save writes an owner-only token file, which also has the tokens that this process was given.
func (s secrets) save(conf *hadoopconf.Conf) (path string, err error) {
	var credentials token.File
	if given := cmp.Or(conf.Get(credentialsKey), os.Getenv(token.FileVariable)); given != "" {
		if credentials, err = token.ReadFile(store.ParseLocation(given).Path); err != nil {
			return "", err
		}
	}
	if credentials.Secrets == nil {
		credentials.Secrets = map[string][]byte{}
	}
	if credentials.Secrets[secretsAlias], err = json.Marshal(s); err != nil {
		return "", err
	}
	file, err := os.CreateTemp("", "ladle-credentials-")
	if err != nil {
		return "", err
	}
	_, err = file.Write(credentials.Bytes())
	if err = errors.Join(err, file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	return file.Name(), nil
}

// loadSecrets reads the credentials that YARN gives a container.
func loadSecrets() (s secrets, err error) {
	credentials, err := token.ReadFile(os.Getenv(token.FileVariable))
	if err != nil {
		return s, fmt.Errorf("the job's credentials: %w", err)
	}
	if json.Unmarshal(credentials.Secrets[secretsAlias], &s) != nil {
		return s, errors.New("the job's credentials hold nothing from Ladle")
	}
	return s, nil
}

// conf is the submitter's view of the file systems, whatever this machine's own files say.
func (s secrets) conf() (*hadoopconf.Conf, error) {
	return hadoopconf.Load(hadoopconf.Options{Overrides: s.Settings, Etc: os.DevNull, Getenv: func(name string) string {
		switch name {
		case "HADOOP_USER_NAME":
			return s.User
		case "HADOOP_CONF_DIR", "HADOOP_HOME", "HIVE_CONF_DIR", "HIVE_HOME", "CONTAINER_ID":
			return ""
		}
		return os.Getenv(name)
	}})
}
