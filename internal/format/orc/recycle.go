package orc

import (
	"bufio"
	"reflect"
	"sync"
)

// A load into many partitions writes thousands of small files, one after another.
// Each takes over the buffers that the last one grew.
var (
	outputBuffers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, 64<<10) }}
	closedWriters sync.Pool
)

// maxRecycled is the most memory worth passing on. A larger file repays its own buffers.
const maxRecycled = 2 << 20

// recycle ends a writer whose last stripe has been flushed.
func (w *writer) recycle() {
	w.out.Reset(nil)
	outputBuffers.Put(w.out)
	if w.held() <= min(maxRecycled, w.stripeSize/8) {
		closedWriters.Put(&writer{options: w.options, schema: w.rootType().Fields, workspace: w.workspace, root: w.root, columns: w.columns})
	}
	w.root, w.columns, w.workspace, w.out = nil, nil, nil, nil
}

// borrowColumns reports whether it found those of a like file.
func (w *writer) borrowColumns() bool {
	closed, _ := closedWriters.Get().(*writer)
	if closed == nil || !rowType(closed.schema).Equal(w.rootType()) || !reflect.DeepEqual(closed.options, w.options) {
		return false
	}
	w.workspace, w.root, w.columns = closed.workspace, closed.root, closed.columns
	w.zone = 0
	for _, c := range w.columns {
		if text, ok := c.values.(*textWriter); ok {
			text.startFile()
		}
	}
	return true
}
