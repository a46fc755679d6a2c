package hcat

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"reflect"
	"strconv"
	"strings"
	"time"

	"ladle/internal/acid"
	"ladle/internal/commit"
	"ladle/internal/dataset"
	"ladle/metastore"
)

// A ledger is the metastore's side of a commit. The point of no return is the one
// write that sets the table's commitKey: its creation, or the alter that comes last.
// For a transactional table it is the commit of its transaction, just after that write.
type ledger struct {
	load   *Load
	intake dataset.Intake

	// Prepare sets these.
	before  *metastore.Table
	dropped *metastore.Table
	entries []entry

	registered map[string]bool // the partitions that Record has added
	stamped    bool
}

// An entry is an unpartitioned table, or a partition, that the commit fills.
type entry struct {
	*dataset.Staged
	before  *metastore.Partition // nil if the commit makes it
	oldRows int64                // that it keeps, or unknownRows
	// transactional leaves the statistics to commitTransaction.
	transactional bool
}

// count sets the statistics that the entry has once it is published.
func (en *entry) count(parameters map[string]string, published commit.Survey) {
	if touch(parameters); en.transactional {
		return
	}
	rows := int64(unknownRows)
	if en.oldRows != unknownRows {
		rows = en.oldRows + en.Rows
	}
	setStatistics(parameters, published[en.Location.Path], rows)
}

func touch(parameters map[string]string) {
	parameters["transient_lastDdlTime"] = strconv.FormatInt(time.Now().Unix(), 10)
}

var errChanged = errors.New("the table was dropped or altered while the rows were being read; run again")

func (e *ledger) Prepare(ctx context.Context, present commit.Survey) (_ json.RawMessage, err error) {
	l := e.load
	if err := e.findTable(ctx); err != nil {
		return nil, err
	}
	if zone := l.table().Parameters[zoneKey]; !l.replacesAll() && zone != "" && l.planned.Zone != "" && zone != l.planned.Zone {
		return nil, errChanged
	}
	if e.registered = map[string]bool{}; len(l.planned.Keys) > 0 {
		err = e.findEntries(ctx)
	} else if e.entries = []entry{{Staged: e.intake[""]}}; l.created == nil {
		e.entries[0].before = &metastore.Partition{Storage: l.found.Storage, Parameters: l.found.Parameters}
	}
	if err != nil {
		return nil, err
	}
	if err := e.checkUnclaimed(ctx, present); err != nil {
		return nil, err
	}
	for i := range e.entries {
		en := &e.entries[i]
		files := present[en.Location.Path]
		en.transactional = l.txn != nil
		if err := l.checkPresent(en.Location, files, en.before != nil); err != nil {
			return nil, err
		}
		if l.planned.Mode != commit.Overwrite && en.before != nil {
			en.oldRows = rowsIn(en.before.Parameters, files)
		} else if l.planned.Mode != commit.Overwrite {
			en.oldRows = rowsIn(nil, files)
		}
	}
	return e.memo(ctx)
}

// findTable checks the table as it is now against the one that the files were written for.
func (e *ledger) findTable(ctx context.Context) (err error) {
	l := e.load
	if e.before, err = l.warehouse.lookUp(ctx, l.options.Table); err != nil {
		return err
	}
	if err := l.checkCreation(ctx, e.before); err != nil {
		return err
	}
	switch {
	case l.options.Creation == Recreate:
		if e.dropped = e.before; e.before != nil && (l.found == nil || !e.sameTable(l.found)) {
			return errChanged
		}
	case e.before == nil && l.created == nil, e.before != nil && !e.sameTable(l.table()):
		return errChanged
	case e.before != nil && l.created != nil && l.planned.Acid != nil && l.planned.Mode == commit.Overwrite:
		return errChanged // the files were named for a table with no rows to hide
	case e.before != nil && l.created != nil && l.planned.Merges:
		return errors.New("another run made the table meanwhile, and this one has not merged with its rows; run again")
	case e.before != nil:
		l.found, l.created = e.before, nil // another load may have made it meanwhile
	}
	return nil
}

// sameTable reports whether files written for planned suit the table as it is now.
func (e *ledger) sameTable(planned *metastore.Table) bool {
	bare := func(columns []metastore.Column) (names []string) {
		for _, c := range columns {
			names = append(names, c.Name, c.Type)
		}
		return names
	}
	shape := func(t *metastore.Table) []any {
		s := t.Storage
		s.Location, s.Columns = "", nil
		return []any{s, acid.KindOf(t.Parameters), bare(t.Storage.Columns), bare(t.PartitionKeys), s.Buckets > 0 && t.Parameters[hashVersionKey] == "2"}
	}
	location, err := e.load.warehouse.Stores.Resolve(planned.Storage.Location)
	return err == nil && e.load.liesAt(e.before, location) && checkReadable(e.before) == nil && reflect.DeepEqual(shape(e.before), shape(planned))
}

// Withdraw drops a table that is being replaced before its files change, since
// its readers would misread the new ones.
func (e *ledger) Withdraw(ctx context.Context) error {
	catalog, name := e.load.warehouse.Catalog, e.load.options.Table
	if e.load.txn != nil {
		if err := e.openForFiles(ctx); err != nil {
			return err
		}
	}
	if e.dropped != nil {
		return catalog.DropTable(ctx, name)
	} else if e.before == nil || e.load.txn != nil {
		return nil
	}
	if hasStatistics(e.before.Parameters) {
		if err := metastore.AlterParameters(ctx, catalog, name, clearStatistics); err != nil {
			return err
		}
	}
	var counted []string
	for _, en := range e.entries {
		if en.Name != "" && en.before != nil && hasStatistics(en.before.Parameters) {
			counted = append(counted, en.Name)
		}
	}
	return catalog.AlterPartitions(ctx, e.before, counted, func(_ string, p *metastore.Partition) { clearStatistics(p.Parameters) })
}

func (e *ledger) Record(ctx context.Context, run string, published commit.Survey) error {
	if !e.stamped {
		if err := e.register(ctx, run, published); err != nil || e.load.txn == nil {
			return err
		}
		e.stamped = true
	}
	return e.commitTransaction(ctx)
}

// register brings the table and its partitions up to date, and ends by setting commitKey.
func (e *ledger) register(ctx context.Context, run string, published commit.Survey) error {
	l := e.load
	stamp := func(t *metastore.Table) {
		l.addColumns(t)
		if len(l.planned.Keys) == 0 {
			e.entries[0].count(t.Parameters, published)
		}
		touch(t.Parameters)
		t.Parameters[versionKey], t.Parameters[commitKey] = propertiesVersion, run
		delete(t.Parameters, pendingKey)
		if l.planned.Zone != "" {
			t.Parameters[zoneKey] = l.planned.Zone
		} else if l.replacesAll() {
			delete(t.Parameters, zoneKey)
		}
	}
	if l.created != nil && l.txn == nil && (len(l.planned.Keys) == 0 || len(e.entries) == 0) {
		stamp(l.created)
		return e.create(ctx)
	}
	if l.created != nil {
		// Partitions and transactions need their table, so it comes before the point of no return, marked as unfinished.
		l.created.Parameters[versionKey], l.created.Parameters[pendingKey] = propertiesVersion, run
		if err := e.create(ctx); err != nil {
			if t, _ := l.warehouse.lookUp(ctx, l.options.Table); t == nil || t.Parameters[pendingKey] != run && t.Parameters[commitKey] != run {
				return err
			}
		}
	}
	if len(l.planned.Keys) > 0 {
		if err := e.recordPartitions(ctx, run, published); err != nil {
			return err
		}
	}
	return l.warehouse.Catalog.AlterTable(ctx, l.options.Table, stamp)
}

// create registers the new table, without its comments if it must: many a metastore's database holds only Latin-1.
func (e *ledger) create(ctx context.Context) error {
	catalog, t := e.load.warehouse.Catalog, e.load.created
	err := catalog.CreateTable(ctx, t)
	if err == nil || !strings.Contains(err.Error(), "Incorrect string value") {
		return err
	}
	slog.Warn(fmt.Sprintf("Table %s has no comments, since the metastore's database cannot store their letters.", t.Name))
	delete(t.Parameters, commentKey)
	for _, columns := range [][]metastore.Column{t.Storage.Columns, t.PartitionKeys} {
		for i := range columns {
			columns[i].Comment = ""
		}
	}
	return catalog.CreateTable(ctx, t)
}

func (e *ledger) Announce(ctx context.Context, published commit.Survey) {
	l := e.load
	if l.txn != nil {
		return
	}
	t := *l.table()
	t.Parameters = maps.Clone(t.Parameters)
	l.addColumns(&t)
	places := make([]filled, len(e.entries))
	for i, en := range e.entries {
		p := filled{storage: t.Storage, oldRows: en.oldRows, replaced: l.planned.Mode == commit.Overwrite, columns: en.Columns}
		if en.Name != "" {
			p.values = metastore.PartitionValues(en.Name)
		}
		if en.before != nil {
			p.before, p.storage = en.before.Parameters, en.before.Storage
			p.storage.Columns = t.Storage.Columns
		}
		if en.Thinned || published[en.Location.Path].Directories > 0 {
			p.oldRows = unknownRows
		}
		for _, name := range published[en.Location.Path].Added {
			p.files = append(p.files, en.Location.Join(name).String())
		}
		places[i] = p
	}
	if err := afterCommit(ctx, l.warehouse.Catalog, &t, places); err != nil {
		slog.Warn(fmt.Sprintf("The rows are in table %s, but it lacks some column statistics or insert events: %v", t.Name, err))
	}
}
