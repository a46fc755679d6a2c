package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"strings"

	"github.com/colinmarc/hdfs/v2"

	"ladle/internal/auth"
	"ladle/internal/hadooprpc"
)

// thrown is the NameNode's exception within err, or nil.
func thrown(err error) *hadooprpc.Exception {
	if remote := hdfs.Error(nil); errors.As(err, &remote) {
		return &hadooprpc.Exception{Class: remote.Exception(), Message: remote.Message()}
	}
	return nil
}

// describe says in a user's words why a server gave no answer.
func describe(err error) string {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return fmt.Sprintf("%s (for a directory write hdfs:///%s, with three slashes; a name service needs hdfs-site.xml)", lookup.Err, lookup.Name)
	}
	e, _ := errors.AsType[*hadooprpc.Exception](err)
	switch {
	case e.IsA(standbyClasses...):
		return "it is a standby"
	case e.IsA("InvalidToken"):
		return "it does not accept the delegation token, which has expired, was cancelled or is another cluster's"
	case e != nil && strings.Contains(e.Message, "SIMPLE authentication is not enabled"):
		return "it requires Kerberos: point HADOOP_CONF_DIR at the cluster's configuration, or give -D " + auth.MethodKey + "=kerberos"
	case errors.Is(err, hadooprpc.ErrNotHadoop):
		return "it does not answer as a NameNode: give its RPC port, usually 8020 or 9000, not its web port"
	case errors.Is(err, os.ErrDeadlineExceeded), errors.Is(err, context.DeadlineExceeded):
		return "no answer came in time"
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return "it closed the connection"
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Err.Error()
	}
	return err.Error()
}

// weakDataNode is how the library says that it would not settle for less protection.
const weakDataNode = "negotiating data protection"

// explain makes one line of the library's error, with the full location and no Java trace.
func (f *fileSystem) explain(op, path string, err error) error {
	if err == nil {
		return nil
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	switch e := thrown(err); {
	case e.IsA("FileNotFoundException"):
		err = fs.ErrNotExist
	case e.IsA("AccessControlException"), errors.Is(err, fs.ErrPermission):
		err = fmt.Errorf("%w for user %s", fs.ErrPermission, f.settings.login.User)
	case e != nil:
		err = e
	case strings.Contains(err.Error(), "KMS address"):
		err = errors.New("it is in an encryption zone, and Ladle has no client for Hadoop's key server")
	case strings.Contains(err.Error(), weakDataNode):
		err = fmt.Errorf("%s, which a DataNode does not offer: use the cluster's own configuration", f.settings.dataProtection)
	}
	return &fs.PathError{Op: op, Path: f.root + path, Err: err}
}
