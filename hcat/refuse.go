package hcat

import (
	"errors"
	"fmt"
	"strings"

	"ladle/metastore"
)

const sparkProviderKey = "spark.sql.sources.provider"

// checkReadable refuses a table whose rows are not simply the files of the table or its partitions.
func checkReadable(t *metastore.Table) error {
	if kind := specialKind(t); kind != "" {
		return fmt.Errorf("it is %s, which Ladle cannot read or write; use a plain table, and copy the rows in Hive or Spark", kind)
	}
	if version := t.Parameters[versionKey]; version != "" && version != propertiesVersion {
		return fmt.Errorf("its Ladle properties have version %s; run the newer Ladle that wrote them", version)
	}
	return nil
}

func specialKind(t *metastore.Table) string {
	provider := strings.ToLower(t.Parameters[sparkProviderKey])
	switch {
	case strings.HasSuffix(t.Type, "_VIEW"):
		return "a view"
	case strings.EqualFold(t.Parameters["table_type"], "iceberg"):
		return "an Iceberg table"
	case provider == "delta":
		return "a Delta Lake table"
	case t.Parameters["storage_handler"] != "":
		return "stored by " + t.Parameters["storage_handler"]
	case provider != "" && provider != "hive" && !strings.Contains(strings.ToLower(t.Storage.SerDe), provider):
		// Spark keeps the real schema and format to itself, and shows Hive a placeholder.
		return "a Spark " + provider + " table"
	case provider != "" && provider != "hive" && t.Parameters["spark.sql.sources.schema.numPartCols"] != "" && t.Parameters["spark.sql.partitionProvider"] != "catalog":
		return "a Spark table whose partitions are not in the metastore"
	}
	return ""
}

// checkWritable refuses a table whose readers expect the rows in certain files.
func checkWritable(t *metastore.Table) error {
	switch {
	case t == nil:
	case t.Parameters["spark.sql.sources.schema.numBuckets"] != "":
		return errors.New("it is bucketed by Spark's own scheme, which Ladle cannot write; use a table that is CLUSTERED BY in Hive")
	case t.Storage.Skewed:
		return errors.New("it is skewed, which Ladle cannot write; use a table without SKEWED BY")
	}
	return nil
}

// isTrue reads a flag as Hive does, in any letter case.
func isTrue(t *metastore.Table, key string) bool {
	for k, v := range t.Parameters {
		if strings.EqualFold(k, key) && strings.EqualFold(v, "true") {
			return true
		}
	}
	return false
}
