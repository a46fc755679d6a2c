package metastore

import (
	"context"

	"github.com/apache/thrift/lib/go/thrift"
	hms "github.com/beltran/gohive/hive_metastore"
)

// An Insert is the files that one load put in a table or partition that was there before.
type Insert struct {
	Values   []string // of the partition, or nil
	Files    []string
	Replaced bool
}

func (c client) AnnounceInserts(ctx context.Context, table TableName, inserts []Insert) error {
	if len(inserts) == 0 {
		return nil
	}
	t, err := c.storedTable(ctx, table)
	if err != nil {
		return err
	}
	for _, insert := range inserts {
		// Hive's own listener fails unless each file has a checksum, if only an empty one.
		data := &hms.InsertEventRequestData{Replace: &insert.Replaced, FilesAdded: insert.Files, FilesAddedChecksum: make([]string, len(insert.Files))}
		var args thrift.TStruct = &hms.ThriftHiveMetastoreFireListenerEventArgs{Rqst: &hms.FireEventRequest{
			Successful: true, DbName: &t.DbName, TableName: &t.TableName, PartitionVals: insert.Values,
			Data: &hms.FireEventRequestData{InsertData: data},
		}}
		if t.CatName == nil { // catalogs came with Hive 3
			data.Replace, args = nil, hive2Event{args}
		}
		err := c.once(ctx, func(ctx context.Context, api *hms.ThriftHiveMetastoreClient) error {
			_, err := api.Client_().Call(ctx, "fire_listener_event", args, &hms.ThriftHiveMetastoreFireListenerEventResult{})
			return err
		})
		if err != nil {
			return explain(err, "announce the new files of", "table "+table.String())
		}
	}
	return nil
}

// A hive2Event lacks the replace flag, so the fields after it come one earlier.
type hive2Event struct{ thrift.TStruct }

func (e hive2Event) Write(ctx context.Context, p thrift.TProtocol) error {
	return e.TStruct.Write(ctx, filesFirst{p})
}

type filesFirst struct{ thrift.TProtocol }

func (p filesFirst) WriteFieldBegin(ctx context.Context, name string, kind thrift.TType, id int16) error {
	if name == "filesAdded" || name == "filesAddedChecksum" {
		id--
	}
	return p.TProtocol.WriteFieldBegin(ctx, name, kind, id)
}
