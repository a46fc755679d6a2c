package format

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// reservedWords are the names that Sqoop's generated class cannot give a member.
var reservedWords = strings.Fields(`abstract assert boolean break byte case catch char class const continue
	default do double else enum extends false final finally float for goto if implements import instanceof int
	interface long native new null package private protected public return short static strictfp super switch
	synchronized this throw throws transient true try void volatile while Text PROTOCOL_VERSION`)

var dollars = regexp.MustCompile(`\$+`)

// SqoopName is the name that Sqoop gives a column in Avro and Parquet files:
// "a b" becomes ab, "a-b" a_b, "1x" _1x, "_x" __x and "class" _class.
func SqoopName(column string) string {
	name := strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return -1
		case unicode.IsLetter(r) || unicode.IsDigit(r) || r == '$':
			return r
		}
		return '_'
	}, column)
	if name == "" || strings.HasPrefix(strings.TrimSpace(column), "_") ||
		strings.IndexFunc(name, unicode.IsDigit) == 0 || slices.Contains(reservedWords, name) {
		name = "_" + name
	}
	return dollars.ReplaceAllString(name, "_")
}

// columnsProperty lists the columns of the files that a directory already holds.
const columnsProperty = "ladle.columns"

// KeepNames returns the layout properties under which StoredNames leaves the given names as they are.
func KeepNames(names []string) map[string]string {
	list, _ := json.Marshal(names) // strings always encode
	return map[string]string{columnsProperty: string(list)}
}

// StoredNames returns the names that Avro and Parquet files give columns: a Hive
// table's own, and in a plain directory Sqoop's, unless KeepNames has kept them.
func StoredNames(columns []string, layout Layout) ([]string, error) {
	var list []string
	if text, ok := layout.Properties[columnsProperty]; ok {
		if err := json.Unmarshal([]byte(text), &list); err != nil {
			return nil, fmt.Errorf("property %s: %w", columnsProperty, err)
		}
	}
	kept := map[string]bool{}
	for _, name := range list {
		kept[name] = true
	}
	// SqoopName changes its own results, so a source's __x must not be taken for the stored form of its _x.
	fromSource := !slices.ContainsFunc(columns, func(column string) bool { return !kept[SqoopName(column)] })

	names, owners := slices.Clone(columns), map[string]string{}
	for i, column := range columns {
		if layout.SerDe == "" && (fromSource || !kept[column]) {
			names[i] = SqoopName(column)
		}
		if other, taken := owners[names[i]]; taken {
			return nil, fmt.Errorf("columns %q and %q would both be stored as %q (rename one with AS in a --query)", other, column, names[i])
		}
		owners[names[i]] = column
	}
	return names, nil
}
