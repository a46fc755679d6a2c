package db

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

// Activity is what came of waiting for writers. Its zero value says that all have ended.
type Activity struct {
	// Hidden says, in words for the user, why the database may have writers that it does not show.
	Hidden string
	// Open has the transactions that outlasted the wait.
	Open Transactions
}

// Transactions has words for the user about each transaction, under an id that no later one shares.
type Transactions map[string]string

// String names the first few.
func (t Transactions) String() string {
	const shown = 3
	names := slices.Compact(slices.Sorted(maps.Values(t)))
	if len(names) > shown {
		names = append(names[:shown], fmt.Sprint(len(names)-shown, " more"))
	}
	return strings.Join(names, ", ")
}

// A Probe lists some of the server's open transactions. It returns ErrStale if it should be asked again.
type Probe func(ctx context.Context) (Transactions, error)

// ErrStale means that the server answered from a cache.
var ErrStale = errors.New("the server keeps giving an old list of its transactions")

// A Watcher is a Session whose database has several writers at a time.
type Watcher interface {
	Catalog
	// Probes says how to find the transactions that may have drawn a number, or
	// with times a clock reading. One that leaves a probe's list without ending
	// joins a later probe's.
	Probes(ctx context.Context, times bool) (probes []Probe, hidden string, err error)
}

func (s *source) AwaitWriters(ctx, patience context.Context, r *Relation, c *Check) (Activity, error) {
	return borrow(ctx, s, func(session Session) (Activity, error) {
		w, ok := session.(Watcher)
		if !ok { // the one writer's values all come after those that are committed
			return Activity{}, nil
		}
		a, err := awaitWriters(ctx, patience, w, r, c)
		if err != nil {
			return a, fmt.Errorf("looking for open transactions: %w", err)
		}
		return a, nil
	})
}

func awaitWriters(ctx, patience context.Context, w Watcher, r *Relation, c *Check) (a Activity, err error) {
	probes, hidden, err := w.Probes(ctx, c.IsTime())
	if err != nil {
		return a, err
	}
	needs, err := Depend(ctx, w, r)
	if err != nil {
		return a, err
	}
	a = Activity{Hidden: hidden, Open: Transactions{}}
	if i := slices.IndexFunc(needs.Definitions, func(d Definition) bool { return d.Opaque && d.Table != nil }); i >= 0 && hidden == "" {
		a.Hidden = "the rows of " + needs.Definitions[i].Table.Name + " may come from another server"
	}
	for _, probe := range probes {
		open, err := outlast(ctx, patience, probe)
		if errors.Is(err, ErrStale) {
			a.Hidden = err.Error()
		} else if err != nil {
			return a, err
		}
		maps.Copy(a.Open, open)
	}
	return a, nil
}

// MySQL renews its list only if nobody has read it for 100 ms, so runs that wait side by side must leave gaps.
const (
	firstPause   = 2 * time.Millisecond
	longestPause = 400 * time.Millisecond
)

// outlast returns those of a probe's first list that are still on it when patience ends.
func outlast(ctx, patience context.Context, probe Probe) (open Transactions, err error) {
	for pause := firstPause; ; pause = min(3*pause, longestPause) {
		listed, err := probe(ctx)
		switch {
		case errors.Is(err, ErrStale):
			pause = max(pause, longestPause/3)
		case err != nil:
			return nil, err
		case open == nil:
			open = Transactions{}
			if maps.Copy(open, listed); len(open) > 0 {
				slog.Debug("Waiting for " + open.String() + ".")
			}
		default:
			maps.DeleteFunc(open, func(id, _ string) bool { return listed[id] == "" })
		}
		if open != nil && (len(open) == 0 || patience.Err() != nil) {
			return open, nil
		} else if patience.Err() != nil {
			return nil, err
		}
		select {
		case <-patience.Done():
		case <-time.After(pause + rand.N(pause)):
		}
	}
}

// ListTransactions runs a query for the ids of transactions and words about them.
func ListTransactions(ctx context.Context, s Session, sql string) (Transactions, error) {
	rows, err := Query(ctx, s, sql)
	listed := Transactions{}
	for _, row := range rows {
		listed[row[0]] = row[1]
	}
	return listed, err
}
