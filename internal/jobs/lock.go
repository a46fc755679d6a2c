package jobs

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cespare/xxhash/v2"

	"ladle/internal/store"
	"ladle/internal/store/local"
)

// ErrRunning reports a job that another process is running.
var ErrRunning = errors.New("is running in another process; let that finish")

const (
	// A server takes a moment to notice that a killed run's connection is gone.
	deathWait    = 2 * time.Second
	creationWait = time.Minute
	lockPoll     = 25 * time.Millisecond
)

// lock takes a lock that ends with this process: a server's on the connection, or else one on a file.
func (s *Store) lock(ctx context.Context, name string, wait time.Duration) (unlock func(), err error) {
	key := int64(xxhash.Sum64String("ladle job "+name) >> 1)
	for deadline := time.Now().Add(wait); ; {
		if unlock, err = s.tryLock(ctx, key); !errors.Is(err, store.ErrLocked) {
			return unlock, err
		} else if time.Now().After(deadline) {
			return nil, fmt.Errorf("job %s %w", name, ErrRunning)
		}
		time.Sleep(lockPoll)
	}
}

func (s *Store) tryLock(ctx context.Context, key int64) (unlock func(), err error) {
	lasting := context.WithoutCancel(ctx) // and if unlocking fails, closing the store does it
	if s.file != "" {
		lock, err := local.New().TryLock(ctx, fmt.Sprintf("%s-%016x.lock", s.file, key))
		return func() { _ = lock.Release(lasting) }, err
	}
	take, release := "SELECT pg_try_advisory_lock(%v)::int", "SELECT pg_advisory_unlock(%v)"
	if s.x.MySQL { // whose locks belong to the whole server
		const name = "CONCAT('ladle ', CRC32(DATABASE()), ' ', %v)"
		take, release = "SELECT GET_LOCK("+name+", 0)", "SELECT RELEASE_LOCK("+name+")"
	}
	rows, err := s.query(ctx, take, key)
	if err == nil && rows[0][0] != "1" {
		err = store.ErrLocked
	}
	return func() { _, _ = s.query(lasting, release, key) }, err
}
