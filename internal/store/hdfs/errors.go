package hdfs

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"slices"
	"strings"

	"github.com/colinmarc/hdfs/v2"
)

// isException reports whether a Java class has one of these simple names.
func isException(class string, names ...string) bool {
	return slices.Contains(names, class[strings.LastIndexByte(class, '.')+1:])
}

// threw reports whether err is one of these exceptions from the NameNode.
func threw(err error, names ...string) bool {
	var remote hdfs.Error
	return errors.As(err, &remote) && isException(remote.Exception(), names...)
}

func firstLine(message string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(message), "\n")
	return fmt.Sprintf("%.500s", line)
}

// describe says in a user's words why a NameNode gave no answer.
func describe(err error) string {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return fmt.Sprintf("%s (for a directory write hdfs:///%s, with three slashes; a name service needs hdfs-site.xml)", lookup.Err, lookup.Name)
	}
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return "no answer came in time"
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return "it closed the connection"
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Err.Error()
	}
	return err.Error()
}

// explain makes one line of the library's error, with the full location and no Java trace.
func (f *fileSystem) explain(op, path string, err error) error {
	if err == nil {
		return nil
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	var remote hdfs.Error
	switch {
	case threw(err, "FileNotFoundException"):
		err = fs.ErrNotExist
	case threw(err, "AccessControlException"), errors.Is(err, fs.ErrPermission):
		err = fmt.Errorf("%w for user %s", fs.ErrPermission, f.settings.user)
	case errors.As(err, &remote):
		err = errors.New(cmp.Or(firstLine(remote.Message()), remote.Exception()))
	}
	return &fs.PathError{Op: op, Path: f.root + path, Err: err}
}
