package auth

import (
	"regexp"
	"strconv"
	"strings"

	"ladle/internal/auth/kerberos"
)

// rulePattern matches one rule of hadoop.security.auth_to_local: DEFAULT, or
// RULE:[parts:format](filter)s/from/to/g/L, of which all after the brackets is optional.
var rulePattern = regexp.MustCompile(`DEFAULT|RULE:\[(\d+):([^\]]*)\](?:\(([^)]*)\))?(?:s/([^/]*)/([^/]*)/(g)?)?/?(L)?`)

var groupPattern = regexp.MustCompile(`\$(\d)`)

// shortName is the user that Hadoop takes a principal for. Where no rule applies it is the name's first part.
func shortName(p kerberos.Principal, rules, defaultRealm string) string {
	for _, rule := range rulePattern.FindAllStringSubmatch(rules, -1) {
		if rule[0] == "DEFAULT" && p.Realm == defaultRealm {
			break
		}
		filter, badFilter := regexp.Compile("^(?:" + rule[3] + ")$")
		from, badFrom := regexp.Compile(rule[4])
		if rule[1] != strconv.Itoa(len(p.Parts)) || badFilter != nil || badFrom != nil {
			continue
		}
		pieces := []string{"$0", p.Realm}
		for i, part := range p.Parts {
			pieces = append(pieces, "$"+strconv.Itoa(i+1), part)
		}
		name := strings.NewReplacer(pieces...).Replace(rule[2])
		if rule[3] != "" && !filter.MatchString(name) {
			continue
		}
		to := groupPattern.ReplaceAllString(rule[5], "$${$1}")
		if at := from.FindStringSubmatchIndex(name); rule[6] == "g" {
			name = from.ReplaceAllString(name, to)
		} else if at != nil {
			name = name[:at[0]] + string(from.ExpandString(nil, to, name, at)) + name[at[1]:]
		}
		if rule[7] == "L" {
			return strings.ToLower(name)
		}
		return name
	}
	return p.Parts[0]
}
