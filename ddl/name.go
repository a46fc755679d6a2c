package ddl

import "fmt"

// The metastore's limit on a database's name, and a file system's on the directory named after a table.
const (
	maxDatabaseName = 128
	maxTableName    = 255
)

// CheckName refuses a name that some version of Hive would. The kind is "database" or "table".
func CheckName(kind, name string) error {
	limit := maxTableName
	if kind == "database" {
		limit = maxDatabaseName
	}
	for _, r := range name {
		if !isWordCharacter(r) {
			return fmt.Errorf("the Hive %s name %.80q holds %q: use only the letters a to z, digits and _", kind, name, r)
		}
	}
	switch {
	case name == "":
		return fmt.Errorf("the Hive %s name is empty", kind)
	case len(name) > limit:
		return fmt.Errorf("the Hive %s name %.40q... has %d characters: use at most %d", kind, name, len(name), limit)
	}
	return nil
}

func isWordCharacter(r rune) bool {
	return r == '_' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
}
