// Package smallfile reads local files of settings and credentials.
package smallfile

import (
	"fmt"
	"io"
	"os"
)

// MaxSize is far above real use. Hive's fully commented configuration is 300 kB.
const MaxSize = 16 << 20

// Read is os.ReadFile, except that it refuses a file larger than MaxSize.
func Read(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, MaxSize+1))
	if len(data) > MaxSize {
		return nil, fmt.Errorf("%s is larger than %d MiB", path, MaxSize>>20)
	}
	return data, err
}
