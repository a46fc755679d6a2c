package commit

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
)

// recordVersion covers a record and the workspace around it.
const recordVersion = 1

// A record is what a commit intends, written before it changes anything.
type record struct {
	Version int             `json:"version"`
	Moves   []move          `json:"moves"` // made in this order, one at a time
	Memo    json.RawMessage `json:"memo,omitempty"`
}

// writeRecord makes the record appear whole or not at all.
func (t Target) writeRecord(ctx context.Context, w workspace, rec *record) error {
	content, err := json.Marshal(rec)
	if err != nil {
		return err
	}
	draft := w.intent() + ".draft"
	if err := t.writeFile(ctx, draft, content); err != nil {
		return err
	}
	return t.FS.Rename(ctx, draft, w.intent())
}

func (t Target) readRecord(ctx context.Context, w workspace) (*record, error) {
	f, err := t.FS.Open(ctx, w.intent())
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var rec record
	if err := json.NewDecoder(io.NewSectionReader(f, 0, f.Size())).Decode(&rec); err != nil {
		return nil, fmt.Errorf("the commit record %s is damaged: %w", w.intent(), err)
	}
	if rec.Version != recordVersion {
		return nil, fmt.Errorf("the commit record %s has version %d; run the newer Ladle that wrote it", w.intent(), rec.Version)
	}
	for _, m := range rec.Moves {
		if !m.valid() {
			return nil, fmt.Errorf("the commit record %s is damaged: it moves %q to %q", w.intent(), m.From, m.To)
		}
	}
	return &rec, nil
}

// retire ends a record's hold on its workspace.
func (t Target) retire(ctx context.Context, w workspace) error {
	return t.FS.Rename(ctx, w.intent(), w.intent()+".retired")
}
