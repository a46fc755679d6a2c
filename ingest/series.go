package ingest

import (
	"context"

	"ladle/internal/batch"
	"ladle/internal/dataset"
)

// A series is the files that one writer makes for a slot, each ended at the plan's size.
type series struct {
	*move
	partition *partition
	bucket    int
	into      dataset.Intake
	file      *dataset.Output // nil until there are rows for it
}

// A slot is a bucket of a partition. A table without either has just one of it.
func (m *move) slot(partition, bucket int) int { return partition*m.bucketCount() + bucket }

func (m *move) bucketCount() int {
	if m.Destination.Buckets == nil {
		return 1
	}
	return m.Destination.Buckets.Count
}

func (m *move) newSeries(slot int, into dataset.Intake) *series {
	return &series{move: m, partition: m.filled.at(slot / m.bucketCount()), bucket: slot % m.bucketCount(), into: into}
}

func (s *series) open(ctx context.Context) (err error) {
	number := s.bucket
	if s.Destination.Buckets == nil {
		number = s.task.index + s.task.count*int(s.partition.files.Add(1)-1)
	}
	if s.file, err = s.Destination.Create(ctx, s.fs, s.Stage, s.partition.Partition, number); err != nil {
		return s.explain(err, nil, nil)
	}
	return nil
}

func (s *series) write(ctx context.Context, b *batch.Batch) error {
	if s.file == nil {
		if err := s.open(ctx); err != nil {
			return err
		}
	}
	before := s.file.Size()
	if err := s.file.Write(b); err != nil {
		return s.explain(err, s.Destination.Schema, b)
	}
	if s.meter.bytes.Add(s.file.Size() - before); s.filledTo(1) {
		return s.close()
	}
	return nil
}

// filledTo reports whether the file has that share of its size. A bucket is always one file.
func (s *series) filledTo(share float64) bool {
	return s.file != nil && s.MaxFileSize > 0 && s.Destination.Buckets == nil && float64(s.file.Size()) >= share*float64(s.MaxFileSize)
}

func (s *series) close() error {
	if s.file == nil {
		return nil
	}
	staged, err := s.file.Close()
	if s.file = nil; err != nil {
		return s.explain(err, nil, nil)
	}
	s.into.Add(staged)
	return nil
}

func (s *series) abandon() {
	if s.file != nil {
		s.file.Abandon()
	}
}
