package metastore

import (
	"cmp"

	hms "github.com/beltran/gohive/hive_metastore"
)

// How Hive stores the absence of buckets, and the direction of a sort.
const (
	noBuckets  = -1
	descending = 0
	ascending  = 1
)

func tableFromThrift(from *hms.Table) *Table {
	t := &Table{
		Name:          TableName{from.DbName, from.TableName},
		Type:          from.TableType,
		Owner:         from.Owner,
		Storage:       storageFromThrift(cmp.Or(from.Sd, hms.NewStorageDescriptor())),
		PartitionKeys: convertAll(from.PartitionKeys, columnFromThrift),
		Parameters:    cloneParameters(from.Parameters),
	}
	t.Type = t.effectiveType()
	return t
}

func tableToThrift(from *Table) *hms.Table {
	t := hms.NewTable() // a literal would send zeros that are not the defaults
	t.DbName, t.TableName, t.TableType, t.Owner = from.Name.Database, from.Name.Table, from.Type, from.Owner
	t.Sd = storageToThrift(from.Storage)
	t.PartitionKeys = convertAll(from.PartitionKeys, columnToThrift)
	t.Parameters = from.Parameters
	return t
}

func storageFromThrift(sd *hms.StorageDescriptor) Storage {
	s := Storage{
		Columns:      convertAll(sd.Cols, columnFromThrift),
		Location:     sd.Location,
		InputFormat:  sd.InputFormat,
		OutputFormat: sd.OutputFormat,
		Buckets:      max(0, int(sd.NumBuckets)),
		SortColumns: convertAll(sd.SortCols, func(o *hms.Order) SortColumn {
			return SortColumn{Name: o.Col, Descending: o.Order == descending}
		}),
		Skewed: sd.GetStoredAsSubDirectories() || sd.SkewedInfo != nil && len(sd.SkewedInfo.SkewedColNames) > 0,
	}
	if len(sd.BucketCols) > 0 {
		s.BucketColumns = sd.BucketCols
	}
	if sd.SerdeInfo != nil {
		s.SerDe, s.SerDeParameters = sd.SerdeInfo.SerializationLib, sd.SerdeInfo.Parameters
	}
	return s
}

func storageToThrift(s Storage) *hms.StorageDescriptor {
	return &hms.StorageDescriptor{
		Cols:         convertAll(s.Columns, columnToThrift),
		Location:     s.Location,
		InputFormat:  s.InputFormat,
		OutputFormat: s.OutputFormat,
		SerdeInfo:    &hms.SerDeInfo{SerializationLib: s.SerDe, Parameters: s.SerDeParameters},
		NumBuckets:   int32(cmp.Or(s.Buckets, noBuckets)),
		BucketCols:   s.BucketColumns,
		SortCols: convertAll(s.SortColumns, func(c SortColumn) *hms.Order {
			if c.Descending {
				return &hms.Order{Col: c.Name, Order: descending}
			}
			return &hms.Order{Col: c.Name, Order: ascending}
		}),
		SkewedInfo:             hms.NewSkewedInfo(),
		StoredAsSubDirectories: new(false),
	}
}

// alterStorage copies what an alter may change, and keeps the many fields that a Storage lacks.
func alterStorage(sd *hms.StorageDescriptor, from Storage) {
	if sd != nil && sd.SerdeInfo != nil {
		sd.Cols, sd.SerdeInfo.Parameters = convertAll(from.Columns, columnToThrift), from.SerDeParameters
	}
}

func columnFromThrift(f *hms.FieldSchema) Column {
	return Column{Name: f.Name, Type: f.Type, Comment: f.Comment}
}

func columnToThrift(c Column) *hms.FieldSchema {
	return &hms.FieldSchema{Name: c.Name, Type: c.Type, Comment: c.Comment}
}

func convertAll[From, To any](all []From, convert func(From) To) []To {
	var converted []To
	for _, one := range all {
		converted = append(converted, convert(one))
	}
	return converted
}
