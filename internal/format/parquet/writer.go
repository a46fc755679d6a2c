package parquet

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	pq "github.com/parquet-go/parquet-go/format"

	"ladle/internal/batch"
	"ladle/internal/format"
)

const (
	// workingMemory is what the columns of a writer may hold between them in open
	// pages and dictionaries. A third goes to pages, whose buffers are seldom full.
	workingMemory = 8 << 20
	minPageSize   = 1 << 10

	// createdBy must parse as "name version number", or parquet-java ignores the statistics of strings.
	createdBy = "ladle version 1.0.0"
)

type writer struct {
	options
	out     *bufio.Writer
	offset  int64
	columns []*column
	pager   *pager
	rows    int64 // in the open row group
	footer  footer
}

// footer is FileMetaData with the row groups already encoded, which takes a tenth of the memory.
type footer struct {
	Version      int32              `thrift:"1,required"`
	Schema       []pq.SchemaElement `thrift:"2,required"`
	NumRows      int64              `thrift:"3,required"`
	RowGroups    []encodedStruct    `thrift:"4,required"`
	Keys         []pq.KeyValue      `thrift:"5,optional"`
	CreatedBy    string             `thrift:"6,optional"`
	ColumnOrders []pq.ColumnOrder   `thrift:"7,optional"`
}

// NewWriter starts a file. Nothing reaches w before the first row group is full.
func (Format) NewWriter(w io.Writer, schema batch.Schema, layout format.Layout) (format.Writer, error) {
	o, err := parseOptions(layout)
	if err != nil {
		return nil, err
	}
	d, err := declare(schema, layout, o.unit)
	if err != nil {
		return nil, err
	}
	f := footer{Version: 1, Schema: d.elements, Keys: footerKeys(), CreatedBy: createdBy}
	for _, c := range d.columns {
		c.start(o.dictionary)
		f.ColumnOrders = append(f.ColumnOrders, pq.ColumnOrder{Value: &pq.TypeDefinedOrder{}})
	}
	out := bufio.NewWriterSize(w, 32<<10)
	n, err := out.WriteString(magic)
	pageSize := min(o.pageSize, max(minPageSize, workingMemory/3/len(d.columns)))
	return &writer{options: o, out: out, offset: int64(n), columns: d.columns, pager: newPager(o.codec, pageSize), footer: f}, err
}

func (w *writer) Write(b *batch.Batch) error {
	if b.Rows == 0 {
		return nil
	}
	var pending, held int
	for _, c := range w.columns {
		if err := c.write(w.pager, b.Columns[c.route[0]], b.Rows); err != nil {
			return err
		}
		pending, held = pending+c.pending(), held+c.held()
	}
	w.rows += int64(b.Rows)
	if held > workingMemory {
		for _, c := range w.columns {
			if err := c.shrink(w.pager, workingMemory/len(w.columns)); err != nil {
				return err
			}
		}
	}
	if w.pager.used+pending >= w.groupSize {
		return w.endGroup()
	}
	return nil
}

func (w *writer) endGroup() error {
	if w.rows == 0 {
		return nil
	}
	group := pq.RowGroup{NumRows: w.rows, FileOffset: w.offset, Ordinal: int16(len(w.footer.RowGroups))}
	group.Columns = make([]pq.ColumnChunk, len(w.columns))
	for i, c := range w.columns {
		chunk, err := c.flush(w.pager, w.out, w.offset)
		if err != nil {
			return err
		}
		c.start(w.dictionary)
		group.Columns[i] = chunk
		group.TotalByteSize += chunk.MetaData.TotalUncompressedSize
		group.TotalCompressedSize += chunk.MetaData.TotalCompressedSize
		w.offset += chunk.MetaData.TotalCompressedSize
	}
	encoded, err := thrift.Marshal(compact, &group)
	w.footer.RowGroups = append(w.footer.RowGroups, encodedStruct{encoded})
	w.footer.NumRows += w.rows
	w.rows, w.pager.used = 0, 0
	return err
}

func (w *writer) Close() error {
	if err := w.endGroup(); err != nil {
		return err
	}
	tail, err := thrift.Marshal(compact, &w.footer)
	if err != nil {
		return fmt.Errorf("encode the Parquet footer: %w", err)
	}
	tail = append(binary.LittleEndian.AppendUint32(tail, uint32(len(tail))), magic...)
	if _, err := w.out.Write(tail); err != nil {
		return err
	}
	return w.out.Flush()
}
