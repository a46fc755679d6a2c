package yarn

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"ladle/internal/auth"
)

// A client is the cluster's own commands, each as its leading words.
type client struct{ streaming, job []string }

// Where Apache's archive, and the distributions, keep the streaming jar under a Hadoop home.
var jarPatterns = []string{
	"share/hadoop/tools/lib/hadoop-streaming-[0-9]*.jar", "hadoop-streaming.jar", "../hadoop-mapreduce/hadoop-streaming.jar",
}

// findClient prefers "hadoop jar", since Hadoop 2 has no "mapred streaming".
func findClient(homes []string, jar string) (client, error) {
	homes = slices.DeleteFunc(slices.Concat(homes, []string{os.Getenv("HADOOP_MAPRED_HOME"), os.Getenv("HADOOP_HOME")}),
		func(home string) bool { return home == "" })
	hadoop, mapred := findCommand(homes, "hadoop"), findCommand(homes, "mapred")
	if target, err := filepath.EvalSymlinks(hadoop); hadoop != "" && err == nil {
		homes = append(homes, filepath.Dir(filepath.Dir(target)))
	}
	if jar == "" {
		jar = findJar(homes)
	} else if _, err := os.Stat(jar); err != nil {
		return client{}, fmt.Errorf("--streaming-jar: %w", err)
	} else if hadoop == "" {
		return client{}, errors.New("--streaming-jar needs the cluster's hadoop command; put it on the PATH, or set HADOOP_HOME")
	}
	switch {
	case hadoop != "" && jar != "":
		return client{[]string{hadoop, "jar", jar}, []string{hadoop, "job"}}, nil
	case mapred != "":
		return client{[]string{mapred, "streaming"}, []string{mapred, "job"}}, nil
	case hadoop != "":
		return client{}, fmt.Errorf("--engine yarn found %s but not Hadoop Streaming; name hadoop-streaming.jar with --streaming-jar", hadoop)
	}
	return client{}, errors.New("--engine yarn needs the cluster's mapred or hadoop command; put one on the PATH, or set HADOOP_HOME")
}

func findCommand(homes []string, name string) string {
	for _, home := range homes {
		if path, err := exec.LookPath(filepath.Join(home, "bin", name)); err == nil {
			return path
		}
	}
	if path, err := exec.LookPath(name); err == nil {
		return path
	}
	return ""
}

func findJar(homes []string) string {
	for _, home := range homes {
		for _, pattern := range jarPatterns {
			if found, _ := filepath.Glob(filepath.Join(home, pattern)); len(found) > 0 {
				return found[0]
			}
		}
	}
	return ""
}

// command has a process group of its own, so that ending ctx reaches the JVM behind any wrapper script.
func (e *Engine) command(ctx context.Context, words []string, log *transcript) *exec.Cmd {
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	// The application's id is known only from a line of the log.
	cmd.Env = append(os.Environ(), "HADOOP_ROOT_LOGGER=INFO,console")
	if keytab := e.conf.Get(auth.KeytabKey); keytab != "" {
		if login, err := e.conf.Identity().Kerberos(); err == nil { // or HDFS has refused it by now
			cmd.Env = append(cmd.Env, "KRB5KEYTAB="+keytab, "KRB5PRINCIPAL="+login.Principal.String())
		}
	}
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = 10 * time.Second
	return cmd
}
