//go:build servers

package metastore

import (
	"strings"
	"testing"

	"ladle/internal/testenv"
)

func TestRelease(t *testing.T) {
	testenv.EachMetastore(t, func(t *testing.T, uri string) {
		_, major, _ := strings.Cut(t.Name(), "/hive")
		if got, version, err := dial(t, uri).Release(t.Context()); got != uri || !strings.HasPrefix(version, major+".") || err != nil {
			t.Errorf("%s has version %s: %v", got, version, err)
		}
	})
}
