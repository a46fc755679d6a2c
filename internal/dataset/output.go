package dataset

import (
	"context"
	"path"

	"ladle/internal/acid"
	"ladle/internal/batch"
	"ladle/internal/commit"
	"ladle/internal/format"
	"ladle/internal/format/formats"
	"ladle/internal/stats"
	"ladle/internal/store"
)

// An Output is one new file of a destination. It is not safe for concurrent use.
type Output struct {
	file      *commit.Writer
	writer    format.Writer
	collector *stats.Collector // nil if no statistics are wanted
	staged    Staged
}

// Create stages a file for p. Its number is its bucket, or else one that no other file of the run has in p.
func (d *Destination) Create(ctx context.Context, fs store.FS, stage commit.Stage, p Partition, number int) (_ *Output, err error) {
	layout := d.LayoutOf(p)
	f := formats.Get(layout.Format)
	name := commit.PartName(number, f.Extension(layout))
	if d.Buckets != nil {
		name = commit.BucketName(number, f.Extension(layout))
	}
	if d.Acid != nil {
		if name, err = d.Acid.Path(number, layout); err != nil {
			return nil, err
		}
	}
	o, at := &Output{staged: Staged{Partition: p}}, p.Location.Join(name).Path
	if o.file, err = stage.Create(ctx, fs, path.Dir(at), path.Base(at)); err != nil {
		return nil, err
	}
	if d.Acid != nil {
		o.writer, err = d.Acid.NewWriter(o.file, number, d.Schema, layout)
	} else {
		o.writer, err = f.NewWriter(o.file, d.Schema, layout)
	}
	if err != nil {
		o.Abandon()
		return nil, err
	}
	if d.Statistics {
		o.collector = stats.NewCollector(d.Schema)
	}
	return o, nil
}

// Write adds rows that have just the columns of the destination's Schema.
func (o *Output) Write(b *batch.Batch) error {
	if o.staged.Rows += int64(b.Rows); o.collector != nil {
		o.collector.Add(b)
	}
	return o.writer.Write(b)
}

// Size counts the bytes that have left memory.
func (o *Output) Size() int64 { return o.file.Size() }

// Close completes the file.
func (o *Output) Close() (Staged, error) {
	if err := o.writer.Close(); err != nil {
		o.Abandon()
		return Staged{}, err
	}
	if marked, ok := o.writer.(format.Marked); ok && marked.Marker() != "" {
		o.staged.Markers = []string{marked.Marker()}
	}
	if o.collector != nil {
		o.staged.Columns = o.collector.Columns()
	}
	part, err := o.file.Close()
	o.staged.Parts = []commit.Part{part}
	return o.staged, err
}

// Abandon frees a file that a failure left open. It goes with the rest of the stage.
func (o *Output) Abandon() { _, _ = o.file.Close() }

// WantsEmptyBuckets reports whether a bucket with no rows needs a file too.
func (d *Destination) WantsEmptyBuckets() bool {
	return d.Buckets != nil && (d.Acid == nil || d.Acid.Kind != acid.Full)
}
