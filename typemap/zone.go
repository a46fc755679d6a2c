package typemap

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // a static binary cannot count on the machine's zone files
)

var offsetPattern = regexp.MustCompile(`^(?:GMT|UTC)?([+-])(1[0-8]|0?\d)(?::?([0-5]\d))?$`)

// LoadZone finds a zone by its IANA name, or by an offset as Java and MySQL
// spell it (+05:30, GMT+8). The zone's String loads it again.
func LoadZone(name string) (*time.Location, error) {
	upper := strings.ToUpper(name)
	if upper == "UTC" || upper == "GMT" || upper == "Z" {
		return time.UTC, nil
	}
	if m := offsetPattern.FindStringSubmatch(upper); m != nil {
		hours, _ := strconv.Atoi(m[2])
		minutes, _ := strconv.Atoi("0" + m[3])
		seconds := hours*3600 + minutes*60
		if m[1] == "-" {
			seconds = -seconds
		}
		return time.FixedZone(fmt.Sprintf("%s%02d:%02d", m[1], hours, minutes), seconds), nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" || name == "Local" {
		return nil, fmt.Errorf("unknown time zone %q (give a name such as Europe/Berlin or UTC, or an offset such as +05:30)", name)
	}
	return zone, nil
}
