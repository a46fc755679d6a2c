package hcat

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"time"

	"ladle/internal/commit"
	"ladle/metastore"
)

// A ledger is the metastore's side of a commit. The point of no return is the one
// write that sets commitKey: the table's creation, or the alter that brings its statistics.
type ledger struct {
	load    *Load
	newRows int64

	// Prepare sets these.
	oldRows int64
	before  *metastore.Table
	dropped *metastore.Table
}

// A memo is the ledger's part of a commit record.
type memo struct {
	Table  metastore.TableName `json:"table"`
	Before *metastore.Table    `json:"before,omitempty"` // nil if the commit makes the table
	Drops  bool                `json:"drops,omitempty"`
}

var errChanged = errors.New("the table was dropped or altered while the rows were being read; run again")

func (e *ledger) Prepare(ctx context.Context, present commit.Totals) (_ json.RawMessage, err error) {
	l := e.load
	if e.before, err = l.warehouse.lookUp(ctx, l.options.Table); err != nil {
		return nil, err
	}
	if err := l.checkCreation(ctx, e.before); err != nil {
		return nil, err
	}
	switch {
	case l.options.Creation == Recreate:
		if e.dropped = e.before; e.before != nil && (l.found == nil || !e.sameTable(l.found)) {
			return nil, errChanged
		}
	case e.before == nil && l.created == nil, e.before != nil && !e.sameTable(l.table()):
		return nil, errChanged
	case e.before != nil:
		l.found, l.created = e.before, nil // another load may have made it meanwhile
	}
	if l.planned.Mode != commit.Overwrite {
		if zone := l.table().Parameters[zoneKey]; zone != "" && l.planned.Zone != "" && zone != l.planned.Zone {
			return nil, errChanged
		}
		e.oldRows = rowsIn(l.table().Parameters, present)
	}
	if err := l.checkPresent(present); err != nil {
		return nil, err
	}
	return json.Marshal(memo{Table: l.options.Table, Before: e.before, Drops: e.dropped != nil})
}

// sameTable reports whether files written for planned suit the table as it is now.
func (e *ledger) sameTable(planned *metastore.Table) bool {
	shape := func(s metastore.Storage) metastore.Storage {
		s.Location, s.Columns = "", slices.Clone(s.Columns)
		for i := range s.Columns {
			s.Columns[i].Comment = ""
		}
		return s
	}
	location, err := e.load.warehouse.Stores.Resolve(planned.Storage.Location)
	return err == nil && e.load.liesAt(e.before, location) && checkPlain(e.before) == nil &&
		reflect.DeepEqual(shape(e.before.Storage), shape(planned.Storage))
}

// Withdraw drops a table that is being replaced before its files change, since
// its readers would misread the new ones.
func (e *ledger) Withdraw(ctx context.Context) error {
	catalog, name := e.load.warehouse.Catalog, e.load.options.Table
	switch {
	case e.dropped != nil:
		return catalog.DropTable(ctx, name)
	case e.before != nil:
		return catalog.AlterParameters(ctx, name, clearStatistics)
	}
	return nil
}

func (e *ledger) Record(ctx context.Context, run string, published commit.Totals) error {
	l := e.load
	stamp := func(parameters map[string]string) {
		rows := int64(unknownRows)
		if e.oldRows != unknownRows {
			rows = e.oldRows + e.newRows
		}
		setStatistics(parameters, published, rows)
		parameters[versionKey], parameters[commitKey] = propertiesVersion, run
		parameters["transient_lastDdlTime"] = strconv.FormatInt(time.Now().Unix(), 10)
		if l.planned.Zone != "" {
			parameters[zoneKey] = l.planned.Zone
		} else if l.planned.Mode == commit.Overwrite {
			delete(parameters, zoneKey)
		}
	}
	if l.created == nil {
		return l.warehouse.Catalog.AlterParameters(ctx, l.options.Table, stamp)
	}
	stamp(l.created.Parameters)
	return l.warehouse.Catalog.CreateTable(ctx, l.created)
}

func (e *ledger) Recorded(ctx context.Context, run string, text json.RawMessage) (bool, error) {
	var m memo
	if err := json.Unmarshal(text, &m); err != nil {
		return false, err
	}
	// The two names differ if the table has been renamed since.
	for _, name := range slices.Compact([]metastore.TableName{m.Table, e.load.options.Table}) {
		if t, err := e.load.warehouse.lookUp(ctx, name); err != nil || t != nil && t.Parameters[commitKey] == run {
			return err == nil, err
		}
	}
	return false, nil
}

func (e *ledger) Restore(ctx context.Context, text json.RawMessage, present commit.Totals) error {
	var m memo
	if err := json.Unmarshal(text, &m); err != nil || m.Before == nil {
		return err
	}
	w := e.load.warehouse
	switch now, err := w.lookUp(ctx, m.Table); {
	case err != nil:
		return err
	case now == nil && m.Drops:
		return w.Catalog.CreateTable(ctx, m.Before)
	case now == nil || m.Drops || !describesFiles(m.Before.Parameters, present):
		return nil
	}
	maps.DeleteFunc(m.Before.Parameters, func(key, _ string) bool { return !isStatistic(key) })
	return w.Catalog.AlterParameters(ctx, m.Table, func(parameters map[string]string) {
		maps.Copy(parameters, m.Before.Parameters)
	})
}
