package store

import "errors"

// ErrWriteLost matches a failure of a file's Write or Close that lost this one
// file, as when a DataNode dies. The file system is sound: remove the file and
// write it again through the same FS, which then keeps away from the failed server.
var ErrWriteLost = errors.New("the file was lost while it was being written")
