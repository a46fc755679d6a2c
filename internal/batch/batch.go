package batch

// A reader ends a batch at MaxRows rows, or after the row that takes it past
// MaxBytes. Batches this small stay in the processor's cache between decoding
// and encoding.
const (
	MaxRows  = 1024
	MaxBytes = 1 << 20
)

// A Batch is a run of rows, held by column.
type Batch struct {
	Rows    int
	Columns []*Vector
}

// New returns an empty batch with the columns of schema.
func New(schema Schema) *Batch {
	b := &Batch{Columns: make([]*Vector, len(schema))}
	for i, f := range schema {
		b.Columns[i] = NewVector(f.Type)
	}
	return b
}

// Reset empties b and keeps its buffers.
func (b *Batch) Reset() {
	b.Rows = 0
	for _, v := range b.Columns {
		v.Reset()
	}
}

// Size is the memory that the rows take, in bytes.
func (b *Batch) Size() int {
	n := 0
	for _, v := range b.Columns {
		n += v.Size()
	}
	return n
}

// A Reader yields rows a batch at a time. It is not safe for concurrent use.
type Reader interface {
	// Read resets b and refills it with at least one row, or returns io.EOF
	// after the last. The caller may pass a different batch each time.
	Read(b *Batch) error
	Close() error
}

// A ValueError reports one cell that cannot arrive unchanged. Whoever holds the
// batch adds the column's name and the row's key.
type ValueError struct {
	Column, Row int   // within the batch
	Err         error // the value, the cause and the way out
}

func (e *ValueError) Error() string { return e.Err.Error() }
func (e *ValueError) Unwrap() error { return e.Err }
