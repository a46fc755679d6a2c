package db

import (
	"context"
	"errors"

	"ladle/internal/batch"
)

type sink struct{ *source }

func (s *source) Sink() Sink { return sink{s} }

func (s sink) Describe(context.Context, Destination) (*Target, error) {
	return nil, errors.ErrUnsupported
}

func (s sink) Load(context.Context, *Target, batch.Schema, batch.Reader) (Counts, error) {
	return Counts{}, errors.ErrUnsupported
}
