package testenv

import "testing"

// Hive3 is Hive for version 3.1.
func Hive3(t testing.TB) *Engine {
	t.Helper()
	return newEngine(t, "HIVE3", "3")
}
