package jobs

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"ladle/internal/db"
	"ladle/internal/increment"
	"ladle/internal/suggest"
)

// A Definition is a command line that has been parsed. It holds no secret.
type Definition struct {
	Tool      string            `json:"tool"`
	Flags     map[string]string `json:"flags"`
	Operand   string            `json:"operand,omitempty"`
	Defines   map[string]string `json:"defines,omitempty"`
	ConfFiles []string          `json:"conf_files,omitempty"`
}

// A Job is a saved command, and how far it has come.
type Job struct {
	Name string
	Definition
	// State is nil until an incremental import has run.
	State *increment.State
}

const longestName = 128

// Create saves a job under a name that is not taken.
func (s *Store) Create(ctx context.Context, name string, d Definition) error {
	if name == "" || len(name) > longestName || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf("a job's name has 1 to %d bytes of text, with no control character", longestName)
	}
	unlock, err := s.lock(ctx, name, deathWait)
	if err != nil {
		return err
	}
	defer unlock()
	if names, err := s.Names(ctx); err != nil {
		return err
	} else if slices.Contains(names, name) {
		return fmt.Errorf("there is already a job %q; remove it with --delete, or choose another name", name)
	}
	definition, _ := json.Marshal(d) // plain data
	_, err = s.change(ctx, "INSERT INTO ladle_jobs VALUES (%v, %v, 'null')", name, string(definition))
	return err
}

// Names lists the jobs, in order.
func (s *Store) Names(ctx context.Context) ([]string, error) {
	names, err := db.List(ctx, s.session, "SELECT name FROM ladle_jobs")
	slices.Sort(names)
	return names, err
}

// Job reads one job.
func (s *Store) Job(ctx context.Context, name string) (*Job, error) {
	rows, err := s.query(ctx, "SELECT definition, state FROM ladle_jobs WHERE name = %v", name)
	if err != nil {
		return nil, err
	} else if len(rows) == 0 {
		return nil, s.unknown(ctx, name)
	}
	job := &Job{Name: name}
	for i, part := range []any{&job.Definition, &job.State} {
		if err := json.Unmarshal([]byte(rows[0][i]), part); err != nil {
			return nil, fmt.Errorf("job %s is damaged (%w); remove it with --delete, and create it again", name, err)
		}
	}
	return job, nil
}

func (s *Store) unknown(ctx context.Context, name string) error {
	names, _ := s.Names(ctx)
	return fmt.Errorf("there is no job %q%s; see: ladle job --list", name, suggest.Hint(name, names))
}

// Delete removes a job that is not running, and its history.
func (s *Store) Delete(ctx context.Context, name string) error {
	unlock, err := s.lock(ctx, name, deathWait)
	if err != nil {
		return err
	}
	defer unlock()
	if _, err := s.change(ctx, "DELETE FROM ladle_runs WHERE job = %v", name); err != nil {
		return err
	}
	deleted, err := s.change(ctx, "DELETE FROM ladle_jobs WHERE name = %v", name)
	if err == nil && deleted == 0 {
		return s.unknown(ctx, name)
	}
	return err
}
