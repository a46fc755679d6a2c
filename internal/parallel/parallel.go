// Package parallel runs steps that must not be cut short.
package parallel

import (
	"context"

	"golang.org/x/sync/errgroup"
)

// Each runs do for 0 to n-1, so many at once. After a failure it starts no more, and waits for the rest.
func Each(n, atOnce int, do func(i int) error) error {
	group, failed := errgroup.WithContext(context.Background())
	group.SetLimit(atOnce)
	for i := 0; i < n && failed.Err() == nil; i++ {
		group.Go(func() error { return do(i) })
	}
	return group.Wait()
}
