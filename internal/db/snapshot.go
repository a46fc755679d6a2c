package db

import (
	"context"
	"errors"
	"fmt"

	"ladle/internal/batch"
)

// A snapshot lends out sessions that all see the same moment.
type snapshot struct {
	sessions []Session
	free     chan Session
	why      string
}

func newSnapshot(sessions []Session, why string) *snapshot {
	s := &snapshot{sessions: sessions, free: make(chan Session, len(sessions)), why: why}
	for _, session := range sessions {
		s.free <- session
	}
	return s
}

func (s *snapshot) Readers() (int, string) { return len(s.sessions), s.why }

func (s *snapshot) Close() error { return CloseAll(s.sessions) }

func (s *snapshot) take(ctx context.Context) (Session, error) {
	select {
	case session := <-s.free:
		return session, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// within runs f on a free session, with the chunk that holds all of r.
func (s *snapshot) within(ctx context.Context, r *Relation, f func(Session, Chunk) error) error {
	session, err := s.take(ctx)
	if err != nil {
		return err
	}
	defer func() { s.free <- session }()
	all, err := boundedChunk(ctx, session, r)
	if err != nil {
		return fmt.Errorf("--boundary-query: %w", err)
	}
	return f(session, all)
}

func (s *snapshot) Digits(ctx context.Context, r *Relation, column int) (whole, fraction int, finite bool, err error) {
	err = s.within(ctx, r, func(session Session, all Chunk) (err error) {
		counter, ok := session.(DigitCounter)
		if !ok || !r.Columns[column].Type.Unbounded() {
			return fmt.Errorf("column %q has a declared precision", r.Columns[column].Name)
		}
		whole, fraction, finite, err = counter.Digits(ctx, r.Columns[column], session.Syntax().From(r, all))
		return err
	})
	return whole, fraction, finite, err
}

func (s *snapshot) Cut(ctx context.Context, r *Relation) (chunks []Chunk, err error) {
	err = s.within(ctx, r, func(session Session, all Chunk) (err error) {
		chunks = []Chunk{all}
		if cutter, ok := session.(Cutter); ok && len(s.sessions) > 1 {
			chunks, err = cut(ctx, cutter, r, all, len(s.sessions))
		}
		return err
	})
	return chunks, err
}

func (s *snapshot) Read(ctx context.Context, r *Relation, c Chunk, schema batch.Schema) (Rows, error) {
	if len(schema) != len(r.Columns) {
		return nil, fmt.Errorf("%d columns cannot be read into %d", len(r.Columns), len(schema))
	}
	session, err := s.take(ctx)
	if err != nil {
		return nil, err
	}
	rows, err := session.Read(ctx, r.Columns, session.Syntax().From(r, c), schema)
	if err != nil {
		s.free <- session
		return nil, err
	}
	return &lentRows{Rows: rows, session: session, free: s.free}, nil
}

// lentRows hands its session back when it is closed.
type lentRows struct {
	Rows
	session Session
	free    chan<- Session
}

func (r *lentRows) Read(b *batch.Batch) error {
	if r.session == nil {
		return errors.New("the chunk is closed")
	}
	if err := r.Rows.Read(b); err != nil {
		return err
	}
	for _, v := range b.Columns {
		if v.Type.Kind == batch.String {
			rejectInvalidText(v)
		}
	}
	return nil
}

func (r *lentRows) Close() error {
	if r.session == nil {
		return nil
	}
	err := r.Rows.Close()
	r.free <- r.session
	r.session = nil
	return err
}
