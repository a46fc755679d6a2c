package ddl

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"ladle/internal/batch"
	"ladle/internal/format"
	"ladle/metastore"
)

// CreateTable returns the statement that declares t in Hive or Spark, with no
// closing semicolon. It leaves out what the engines keep for themselves, such as statistics.
func CreateTable(t *metastore.Table) string {
	create := "CREATE TABLE "
	if t.Type == metastore.ExternalTable {
		create = "CREATE EXTERNAL TABLE "
	}
	lines := []string{create + quoteName(t.Name.Database) + "." + quoteName(t.Name.Table) + " " + columnList(t.Storage.Columns)}
	if comment, ok := t.Parameters[commentParameter]; ok {
		lines = append(lines, "COMMENT "+quoteString(comment))
	}
	if len(t.PartitionKeys) > 0 {
		lines = append(lines, "PARTITIONED BY "+columnList(t.PartitionKeys))
	}
	if t.Storage.Buckets > 0 && len(t.Storage.BucketColumns) > 0 {
		lines = append(lines, bucketClause(t.Storage))
	}
	lines = append(lines, formatClauses(t.Storage)...)
	if t.Storage.Location != "" {
		lines = append(lines, "LOCATION "+quoteString(t.Storage.Location))
	}
	properties := maps.Clone(t.Parameters)
	maps.DeleteFunc(properties, func(key, _ string) bool { return isBookkeeping(key) })
	if len(properties) > 0 {
		lines = append(lines, "TBLPROPERTIES "+propertyList(properties))
	}
	return strings.Join(lines, "\n")
}

func isBookkeeping(key string) bool {
	switch key {
	case commentParameter, "EXTERNAL", "TRANSLATED_TO_EXTERNAL", "transient_lastDdlTime", "last_modified_by", "last_modified_time",
		"COLUMN_STATS_ACCURATE", "numRows", "numFiles", "numFilesErasureCoded", "numPartitions", "totalSize", "rawDataSize":
		return true
	}
	return strings.HasPrefix(key, "spark.sql.")
}

func indentedList(items []string) string { return "(\n  " + strings.Join(items, ",\n  ") + "\n)" }

func columnList(columns []metastore.Column) string {
	items := make([]string, len(columns))
	for i, c := range columns {
		items[i] = quoteName(c.Name) + " " + c.Type
		if t, err := batch.ParseType(c.Type); err == nil {
			items[i] = quoteName(c.Name) + " " + quoteMembers(t).String()
		}
		if c.Comment != "" {
			items[i] += " COMMENT " + quoteString(c.Comment)
		}
	}
	return indentedList(items)
}

// quoteMembers puts the names within t in backticks, as any of them may be a keyword.
func quoteMembers(t batch.Type) batch.Type {
	for i, f := range t.Fields {
		t.Fields[i] = batch.Field{Name: quoteName(f.Name), Type: quoteMembers(f.Type)}
	}
	return t
}

func propertyList(properties map[string]string) string {
	var items []string
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		items = append(items, quoteString(key)+"="+quoteString(properties[key]))
	}
	return indentedList(items)
}

func bucketClause(s metastore.Storage) string {
	var names, orders []string
	for _, name := range s.BucketColumns {
		names = append(names, quoteName(name))
	}
	for _, c := range s.SortColumns {
		order := quoteName(c.Name)
		if c.Descending {
			order += " DESC"
		}
		orders = append(orders, order)
	}
	clause := "CLUSTERED BY (" + strings.Join(names, ", ") + ")"
	if len(orders) > 0 {
		clause += " SORTED BY (" + strings.Join(orders, ", ") + ")"
	}
	return fmt.Sprintf("%s INTO %d BUCKETS", clause, s.Buckets)
}

// formatClauses uses a keyword alone only where every engine takes it to mean the same.
func formatClauses(s metastore.Storage) []string {
	for _, f := range storageFormats {
		portable := f.name != format.RCFile && f.name != format.JSON && len(f.keywords) > 0
		if portable && s.InputFormat == f.input && s.OutputFormat == f.output && s.SerDe == f.serDes[0] &&
			maps.Equal(s.SerDeParameters, f.storage().SerDeParameters) {
			return []string{"STORED AS " + strings.ToUpper(f.keywords[0])}
		}
	}
	rows := "ROW FORMAT SERDE " + quoteString(s.SerDe)
	if len(s.SerDeParameters) > 0 {
		rows += "\nWITH SERDEPROPERTIES " + propertyList(s.SerDeParameters)
	}
	if s.InputFormat == textInput && s.OutputFormat == textOutput {
		return []string{rows, "STORED AS TEXTFILE"}
	}
	return []string{rows, "STORED AS INPUTFORMAT " + quoteString(s.InputFormat), "OUTPUTFORMAT " + quoteString(s.OutputFormat)}
}
