package metastore

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// externalParameter, and not a table's type, decides whether dropping it keeps its files.
const externalParameter = "EXTERNAL"

// effectiveType returns the type that t behaves as.
func (t *Table) effectiveType() string {
	kind := cmp.Or(t.Type, ManagedTable)
	switch {
	case kind != ManagedTable && kind != ExternalTable:
		return kind
	case strings.EqualFold(t.Parameters[externalParameter], "true"):
		return ExternalTable
	}
	return ManagedTable
}

// forCreation returns a copy of t as a metastore stores it.
func (t *Table) forCreation() (*Table, error) {
	stored := *t
	stored.Name = t.Name.lower()
	stored.Storage.Columns, stored.PartitionKeys = lowerColumns(t.Storage.Columns), lowerColumns(t.PartitionKeys)
	stored.Parameters = cloneParameters(t.Parameters)
	if t.Type == ExternalTable {
		stored.Parameters[externalParameter] = "TRUE"
	}
	stored.Type = stored.effectiveType()
	// A Table holds neither a view's text nor a table's skewed values.
	if stored.Type != ManagedTable && stored.Type != ExternalTable || t.Storage.Skewed {
		return nil, fmt.Errorf("create table %s: views and skewed tables are not supported", t.Name)
	}
	return &stored, nil
}

func (n TableName) lower() TableName {
	return TableName{strings.ToLower(n.Database), strings.ToLower(n.Table)}
}

func lowerColumns(columns []Column) []Column {
	columns = slices.Clone(columns)
	for i := range columns {
		columns[i].Name = strings.ToLower(columns[i].Name)
	}
	return columns
}

// cloneParameters never returns nil.
func cloneParameters(parameters map[string]string) map[string]string {
	clone := map[string]string{}
	maps.Copy(clone, parameters)
	return clone
}
