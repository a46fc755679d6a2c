package local

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"
)

func renameExclusive(from, to string) error {
	err := unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, to, unix.RENAME_NOREPLACE)
	if errors.Is(err, unix.EINVAL) {
		return fmt.Errorf("%w (some file systems, such as NFS, cannot rename without the risk of overwriting: use a local disk or HDFS)", err)
	}
	return err
}
