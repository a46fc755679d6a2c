//go:build cluster

package csv

import (
	"testing"

	"ladle/internal/testenv"
)

func TestHive(t *testing.T) { testenv.EachHive(t, runWith) }
