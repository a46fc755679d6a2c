package parquet

import (
	"cmp"
	"fmt"
	"strings"

	pq "github.com/parquet-go/parquet-go/format"

	"ladle/internal/format"
	"ladle/internal/format/calendar"
	"ladle/typemap"
)

// The footer keys that say how dates and times are stored.
const (
	hiveZone          = "writer.time.zone"
	hiveProleptic     = "writer.date.proleptic"
	hiveOldRules      = "writer.zone.conversion.legacy"
	sparkSchema       = "org.apache.spark.sql.parquet.row.metadata"
	sparkVersion      = "org.apache.spark.version"
	sparkZone         = "org.apache.spark.timeZone"
	sparkHybrid       = "org.apache.spark.legacyDateTime"
	sparkHybridInt96s = "org.apache.spark.legacyINT96"
)

var footerKeys = []pq.KeyValue{
	{Key: hiveZone, Value: "UTC"},
	{Key: hiveProleptic, Value: "true"},
	{Key: hiveOldRules, Value: "false"},
	// Spark 3 fails on old dates unless a file names a release whose calendar it knows.
	{Key: sparkVersion, Value: "3.1.0"},
}

// times says how the writer of a file stored dates and times.
type times struct {
	hybridDates    bool
	int96s, int64s calendar.Clock
	err            error // fails only the reading of timestamps
}

func timesOf(meta *pq.FileMetaData, layout format.Layout) (t times) {
	keys := map[string]string{}
	for _, kv := range meta.KeyValueMetadata {
		keys[kv.Key] = kv.Value
	}
	has := func(key string) bool { _, ok := keys[key]; return ok }
	zone := keys[hiveZone]
	switch {
	case has(sparkVersion) || has(sparkSchema):
		// Spark compares its versions as text too.
		t.hybridDates = keys[sparkVersion] < "3.0.0" || has(sparkHybrid)
		t.int64s = sparkClock(t.hybridDates)
		t.int96s = sparkClock(keys[sparkVersion] < "3.1.0" || has(sparkHybridInt96s))
		zone = keys[sparkZone]
	case has(hiveZone):
		t.hybridDates = keys[hiveProleptic] == "false"
		t.int96s = calendar.Clock{Hybrid: true, OldRules: keys[hiveOldRules] == "true"}
	case strings.HasPrefix(meta.CreatedBy, "parquet-mr") && len(meta.Schema) > 0 && meta.Schema[0].Name == "hive_schema":
		// Before 3.1.2, Hive did not say which zone it was in.
		t.hybridDates = true
		t.int96s = calendar.Clock{Hybrid: true, OldRules: true}
		zone = layout.Properties[hiveZone]
	}
	location, err := typemap.LoadZone(cmp.Or(zone, "UTC"))
	if err != nil {
		t.err = fmt.Errorf("the writer's zone: %w", err)
	}
	if t.int96s.Hybrid {
		t.int96s.Zone = location
	}
	if t.int64s.Hybrid {
		t.int64s.Zone = location
	}
	return t
}

func sparkClock(legacy bool) calendar.Clock {
	return calendar.Clock{Hybrid: legacy, OldRules: legacy, Moments: legacy}
}
