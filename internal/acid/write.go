package acid

import (
	"fmt"
	"io"
	"maps"
	"path"
	"slices"

	"ladle/internal/batch"
	"ladle/internal/format"
	"ladle/internal/format/formats"
	"ladle/internal/format/orc"
	"ladle/metastore"
)

// A Write is plain data that says how one transaction's files are named and made.
type Write struct {
	ID   int64 `json:"id"`
	Kind Kind  `json:"kind"`
	// Base says that the rows replace all earlier ones of their partitions.
	Base bool `json:"base,omitempty"`
}

// Path is that of a file within its partition. Its number is its bucket, or else
// one that no other file of the write has there.
func (w Write) Path(number int, layout format.Layout) (string, error) {
	dir := deltaName(deltaPrefix, w.ID, 0)
	if w.Base {
		dir = baseName(w.ID)
	}
	switch {
	case w.Kind != Full:
		return fmt.Sprintf("%s/%06d_0%s", dir, number, formats.Get(layout.Format).Extension(layout)), nil
	case number > MaxNumber:
		return "", fmt.Errorf("one write to a full ACID table can have at most %d files in a partition; raise --max-file-size", MaxNumber+1)
	}
	return path.Join(dir, bucketName(number)), nil
}

// NewWriter starts the file of that number, for batches of the table's columns.
func (w Write) NewWriter(out io.Writer, number int, schema batch.Schema, layout format.Layout) (format.Writer, error) {
	if w.Kind != Full {
		return formats.Get(layout.Format).NewWriter(out, schema, layout)
	}
	events, err := newEventWriter(out, schema, layout, w.ID, insertion)
	if err != nil {
		return nil, err
	}
	return &inserter{eventWriter: events, next: RowID{Write: w.ID, Bucket: packBucket(number, 0)}}, nil
}

// View reads the write's own files back. It is nil if they are ordinary ones.
func (w Write) View() *View {
	if w.Kind != Full {
		return nil
	}
	return &View{Writes: metastore.Committed{HighWater: w.ID}}
}

// Each directory of a full ACID table has a file that gives the version of its layout.
const (
	VersionName = "_orc_acid_version"
	Version     = "2"
)

type inserter struct {
	*eventWriter
	next RowID
	ids  []RowID
}

func (w *inserter) Write(b *batch.Batch) error {
	w.ids = w.ids[:0]
	for range b.Rows {
		w.ids = append(w.ids, w.next)
		w.next.Row++
	}
	w.events.Columns[rowColumn].Children = b.Columns
	defer func() { w.events.Columns[rowColumn].Children = nil }()
	return w.write(w.ids)
}

// WriteDeletes writes the delete delta of a partition, whose rows have that schema.
// create makes a file at a path within the partition.
func (w Write) WriteDeletes(deleted *IDSet, schema batch.Schema, layout format.Layout, create func(path string, fill func(io.Writer) error) error) error {
	// Hive looks for a row's deletion only in the file that has the number of the row's own.
	byNumber := map[int]*IDSet{}
	for key, b := range deleted.blocks {
		if byNumber[key.number()] == nil {
			byNumber[key.number()] = &IDSet{map[RowID]*block{}}
		}
		byNumber[key.number()].blocks[key] = b
	}
	for _, number := range slices.Sorted(maps.Keys(byNumber)) {
		err := create(path.Join(deltaName(deletePrefix, w.ID, 0), bucketName(number)), func(out io.Writer) error {
			return w.writeDeleteFile(out, byNumber[number], schema, layout)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (w Write) writeDeleteFile(out io.Writer, deleted *IDSet, schema batch.Schema, layout format.Layout) error {
	events, err := newEventWriter(out, schema, layout, w.ID, deletion)
	if err != nil {
		return err
	}
	row := events.events.Columns[rowColumn]
	var ids []RowID
	flush := func() error {
		if row.Len() != len(ids) {
			row.Reset()
			for range ids {
				row.AppendNull()
			}
		}
		defer func() { ids = ids[:0] }()
		return events.write(ids)
	}
	for id := range deleted.All() {
		if ids = append(ids, id); len(ids) == batch.MaxRows {
			if err := flush(); err != nil {
				return err
			}
		}
	}
	if err := flush(); err != nil {
		return err
	}
	return events.Close()
}

// An eventWriter makes a full ACID file of one write's insertions, or of its deletions.
type eventWriter struct {
	format.Writer
	writeID, operation int64

	events   *batch.Batch
	before   int64 // rows before those of events
	last     RowID // of those rows
	keyIndex []byte
}

func newEventWriter(out io.Writer, schema batch.Schema, layout format.Layout, writeID, operation int64) (_ *eventWriter, err error) {
	w := &eventWriter{writeID: writeID, operation: operation, events: batch.New(header)}
	w.events.Columns = append(w.events.Columns, batch.NewVector(batch.Type{Kind: batch.Struct, Fields: schema}))
	envelope := orc.Envelope{Header: header, Name: "row", StripeEnded: w.indexStripe, Metadata: w.metadata}
	w.Writer, err = envelope.NewWriter(out, schema, layout)
	return w, err
}

// write adds events for the rows that are in place in the last column.
func (w *eventWriter) write(ids []RowID) error {
	if len(ids) == 0 {
		return nil
	}
	var columns [rowColumn][]int64
	for c := range columns {
		v := w.events.Columns[c]
		v.Ints = slices.Grow(v.Ints[:0], len(ids))[:len(ids)]
		columns[c] = v.Ints
	}
	for i, id := range ids {
		columns[operationColumn][i], columns[changeColumn][i] = w.operation, w.writeID
		columns[writeColumn][i], columns[bucketColumn][i], columns[rowIDColumn][i] = id.Write, id.Bucket, id.Row
	}
	w.events.Rows = len(ids)
	err := w.Write(w.events)
	w.before, w.last = w.before+int64(len(ids)), ids[len(ids)-1]
	return err
}

// indexStripe notes a stripe's last id. Hive splits a file by them, and needs one for every stripe.
func (w *eventWriter) indexStripe(rows int64) {
	id := w.last
	if rows > w.before {
		id = idAt(w.events, int(rows-w.before-1))
	}
	w.keyIndex = fmt.Appendf(w.keyIndex, "%d,%d,%d;", id.Write, id.Bucket, id.Row)
}

func (w *eventWriter) metadata() map[string]string {
	var counts [deletion + 1]int64
	counts[w.operation] = w.before
	return map[string]string{
		"hive.acid.key.index": string(w.keyIndex),
		"hive.acid.stats":     fmt.Sprintf("%d,%d,%d", counts[insertion], counts[update], counts[deletion]),
		"hive.acid.version":   Version,
	}
}
