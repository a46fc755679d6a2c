package acid

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// The kinds of directory.
const (
	basePrefix   = "base_"
	deltaPrefix  = "delta_"
	deletePrefix = "delete_delta_"
)

const (
	bucketPrefix  = "bucket_"
	flushedSuffix = "_flush_length"
	metadataName  = "_metadata_acid"
)

// noStatement marks a directory that holds all statements of its writes.
const noStatement = -1

// A version is what the name of a base or delta says.
type version struct {
	name, prefix string
	low, high    int64 // its write ids; a base has every one up to high
	statement    int
	compactor    int64 // the transaction that made it, or 0
}

var (
	basePattern  = regexp.MustCompile(`^(base_)()(-?\d+)()(?:_v(\d+))?$`)
	deltaPattern = regexp.MustCompile(`^((?:delete_)?delta_)(\d+)_(\d+)(?:_(\d+))?(?:_v(\d+))?$`)
)

func isVersion(name string) bool {
	return strings.HasPrefix(name, basePrefix) || strings.HasPrefix(name, deltaPrefix) || strings.HasPrefix(name, deletePrefix)
}

func parseVersion(name string) (version, error) {
	bad := fmt.Errorf("%s is not a name that Hive gives a base or delta; move the directory out of the table", name)
	m := basePattern.FindStringSubmatch(name)
	if m == nil {
		m = deltaPattern.FindStringSubmatch(name)
	}
	if m == nil {
		return version{}, bad
	}
	var errs error
	number := func(text string, absent int64) int64 {
		if text == "" {
			return absent
		}
		n, err := strconv.ParseInt(text, 10, 64)
		errs = errors.Join(errs, err)
		return n
	}
	v := version{name: name, prefix: m[1], high: number(m[3], 0), statement: int(number(m[4], noStatement)), compactor: number(m[5], 0)}
	if v.low = number(m[2], min(0, v.high)); errs != nil || v.low > v.high || v.statement > MaxNumber {
		return version{}, bad
	}
	return v, nil
}

func baseName(write int64) string { return fmt.Sprintf("%s%07d", basePrefix, write) }

func deltaName(prefix string, write int64, statement int) string {
	return fmt.Sprintf("%s%07d_%07[2]d_%04d", prefix, write, statement)
}

func bucketName(number int) string { return fmt.Sprintf("%s%05d", bucketPrefix, number) }

var plainPattern = regexp.MustCompile(`^(\d+)_\d+(?:_copy_\d+)?$`)

// plainNumber reads the bucket from the name of a file whose rows have no ids of their own.
func plainNumber(name string) (number int, ok bool) {
	m := plainPattern.FindStringSubmatch(name)
	if m == nil {
		return 0, false
	}
	number, err := strconv.Atoi(m[1])
	return number, err == nil && number <= MaxNumber
}
