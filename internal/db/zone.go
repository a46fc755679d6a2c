package db

import (
	"errors"
	"os"
	"strings"
	"time"

	"ladle/typemap"
)

// MachineZone is this machine's time zone, under a name that means the same anywhere.
func MachineZone() (*time.Location, error) {
	name, set := os.LookupEnv("TZ")
	if !set {
		name = systemZoneName()
	}
	name = strings.TrimPrefix(name, ":")
	if name == localtime {
		name = systemZoneName()
	}
	if _, below, found := strings.Cut(name, "zoneinfo/"); found {
		name = strings.TrimPrefix(below, "posix/")
	}
	if name == "" {
		return time.UTC, nil
	}
	// In TZ, an offset such as GMT+8 lies west of Greenwich to some programs and east to others.
	if _, err := time.LoadLocation(name); err != nil {
		return nil, errors.New("this machine's time zone has no IANA name: give one with --time-zone")
	}
	return typemap.LoadZone(name)
}

const localtime = "/etc/localtime"

func systemZoneName() string {
	if target, err := os.Readlink(localtime); err == nil {
		return target
	} else if errors.Is(err, os.ErrNotExist) {
		return ""
	}
	if name, err := os.ReadFile("/etc/timezone"); err == nil {
		return strings.TrimSpace(string(name))
	}
	return localtime
}
