package ingest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync/atomic"

	"ladle/internal/batch"
	"ladle/internal/commit"
	"ladle/internal/db"
	"ladle/internal/format"
	"ladle/internal/format/formats"
	"ladle/typemap"
)

// A move carries one plan's rows into staged files. Any number of workers share it.
type move struct {
	plan     *Plan
	snapshot db.Snapshot
	run      *commit.Run
	meter    *meter

	taken atomic.Int64 // chunks
}

func (m *move) nextChunk() (db.Chunk, bool) {
	if i := m.taken.Add(1) - 1; i < int64(len(m.plan.Chunks)) {
		return m.plan.Chunks[i], true
	}
	return db.Chunk{}, false
}

// work takes chunks until none is left, and writes them all into one file.
func (m *move) work(ctx context.Context) error {
	chunk, ok := m.nextChunk()
	if !ok {
		return nil
	}
	projection, err := m.plan.projection()
	if err != nil {
		return err
	}
	w := worker{move: m, projection: projection, read: batch.New(m.plan.Read)}
	defer w.abandon()
	for ; ok; chunk, ok = m.nextChunk() {
		if err := w.copyChunk(ctx, chunk); err != nil {
			return err
		}
	}
	return w.closeFile(ctx)
}

// ensureFile gives a new directory with no rows one empty file, for the scripts that read part-m-00000.
func (m *move) ensureFile(ctx context.Context) error {
	if d := m.plan.Destination; m.meter.files.Load() > 0 || d.Table != "" || d.Mode == commit.Append {
		return nil
	}
	w := worker{move: m}
	defer w.abandon()
	if err := w.openFile(ctx); err != nil {
		return err
	}
	return w.closeFile(ctx)
}

// A worker is one goroutine's share of a move.
type worker struct {
	*move
	projection *typemap.Projection
	read       *batch.Batch

	// The file is opened at the first row, so that none is empty.
	file   io.WriteCloser
	writer format.Writer
}

func (w *worker) copyChunk(ctx context.Context, chunk db.Chunk) error {
	rows, err := w.snapshot.Read(ctx, w.plan.Relation, chunk, w.plan.Read)
	if err != nil {
		return fmt.Errorf("reading %s: %w", w.plan.Source(), err)
	}
	defer rows.Close()
	for {
		if err := rows.Read(w.read); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return fmt.Errorf("reading %s: %w", w.plan.Source(), err)
		}
		if err := w.write(ctx); err != nil {
			return w.plan.explain(err, w.read)
		}
		w.meter.rows.Add(int64(w.read.Rows))
	}
	w.meter.zeroDates.Add(rows.ZeroDates())
	w.meter.chunksDone.Add(1)
	slog.Debug(fmt.Sprintf("Read %s %s.", w.plan.Source(), chunk))
	return nil
}

func (w *worker) write(ctx context.Context) error {
	converted, err := w.projection.Apply(w.read)
	if err != nil {
		return err
	}
	if w.file == nil {
		if err := w.openFile(ctx); err != nil {
			return err
		}
	}
	return w.writer.Write(converted)
}

func (w *worker) openFile(ctx context.Context) error {
	d := &w.plan.Destination
	f := formats.Get(d.Layout.Format)
	file, err := w.run.CreatePart(ctx, f.Extension(d.Layout))
	if err != nil {
		return err
	}
	w.file = file
	w.meter.files.Add(1)
	w.writer, err = f.NewWriter(meteredWriter{file, &w.meter.bytes}, d.Schema, d.Layout)
	return err
}

func (w *worker) closeFile(ctx context.Context) error {
	if w.file == nil {
		return nil
	}
	if err := w.writer.Close(); err != nil {
		return err
	}
	if marked, ok := w.writer.(format.Marked); ok && marked.Marker() != "" {
		if err := w.run.Mark(ctx, marked.Marker()); err != nil {
			return err
		}
	}
	file := w.file
	w.file = nil
	return file.Close()
}

// abandon frees a file that a failure left open. It goes with the rest of the staging.
func (w *worker) abandon() {
	if w.file != nil {
		_ = w.file.Close()
	}
}

type meteredWriter struct {
	io.Writer
	bytes *atomic.Int64
}

func (w meteredWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	w.bytes.Add(int64(n))
	return n, err
}
