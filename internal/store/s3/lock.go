package s3

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/middleware"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"

	"ladle/internal/store"
)

// A lock's metadata.
const (
	versionKey  = "ladle-version"
	leaseKey    = "ladle-lease"
	lockVersion = "1"
)

const renewalsPerLease = 6

var errUnconditional = errors.New("the server ignores conditional writes (If-None-Match), without which two runs could overwrite each other: upgrade it")

// A lock is an object that its holder keeps rewriting. Anyone may replace one that
// is older than its lease by the server's own clock. Every write is conditional.
type lock struct {
	fs          *fileSystem
	path, token string

	mu    sync.Mutex // one renewal at a time
	stop  context.CancelFunc
	beats sync.WaitGroup
}

func (f *fileSystem) TryLock(ctx context.Context, path string) (store.Lock, error) {
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	// Giving up half way could leave the lock taken for its lease.
	ctx = context.WithoutCancel(ctx)
	l := &lock{fs: f, path: path, token: rand.Text()}
	if err := l.take(ctx); err != nil {
		return nil, f.explain("lock", path, err)
	}
	ctx, l.stop = context.WithCancel(ctx)
	l.beats.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(f.lease / renewalsPerLease):
				// A cancelled write might land after Release. If the lock is lost, the next Check says so.
				_ = l.Check(context.WithoutCancel(ctx))
			}
		}
	})
	return l, nil
}

// write gives the object new bytes, and so a new ETag, each time.
func (l *lock) write(ctx context.Context, etag *string) error {
	object := l.fs.newObject(l.path, []byte(rand.Text()))
	object.Metadata, object.StorageClass = map[string]string{tokenKey: l.token, versionKey: lockVersion, leaseKey: l.fs.lease.String()}, ""
	return l.fs.put(ctx, object, etag)
}

func (l *lock) take(ctx context.Context) error {
	err := l.write(ctx, nil)
	if err == nil && !l.fs.proven.Load() {
		return l.proveConditions(ctx)
	}
	if errors.Is(err, fs.ErrExist) {
		var held *sdk.HeadObjectOutput
		if held, err = l.fs.head(ctx, l.path); err == nil {
			if err = checkExpired(held); err == nil {
				err = l.write(ctx, held.ETag)
			}
		}
		if errors.Is(err, fs.ErrExist) || errors.Is(err, fs.ErrNotExist) { // it changed hands just now
			return store.ErrLocked
		}
	}
	return err
}

// checkExpired fails if the object is a live lock.
func checkExpired(object *sdk.HeadObjectOutput) error {
	switch version := object.Metadata[versionKey]; version {
	case "":
		return nil
	case lockVersion:
	default:
		return fmt.Errorf("it is a lock of version %.20s, from a later Ladle", version)
	}
	lease, err := time.ParseDuration(object.Metadata[leaseKey])
	now, told := middleware.GetServerTime(object.ResultMetadata)
	if err != nil || !told || now.Sub(aws.ToTime(object.LastModified)) <= lease+time.Second { // both times are in whole seconds
		return store.ErrLocked
	}
	return nil
}

// proveConditions tries to create the lock's object again, which must fail.
func (l *lock) proveConditions(ctx context.Context) error {
	err := l.fs.put(ctx, l.fs.newObject(l.path, nil), nil)
	if errors.Is(err, fs.ErrExist) {
		l.fs.proven.Store(true)
		return nil
	}
	_ = l.fs.delete(ctx, key(l.path)) // if this fails, the lease frees it
	return cmp.Or(err, errUnconditional)
}

// Check renews the lock, so that a whole lease follows it.
func (l *lock) Check(ctx context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	held, err := l.fs.head(ctx, l.path)
	if err == nil && held.Metadata[tokenKey] != l.token {
		err = store.ErrLockLost
	} else if err == nil {
		err = l.write(ctx, held.ETag)
	}
	if errors.Is(err, fs.ErrExist) || errors.Is(err, fs.ErrNotExist) {
		err = store.ErrLockLost
	}
	return l.fs.explain("lock", l.path, err)
}

// Release goes on after ctx has ended, or a cancelled run would hold up the next for a lease.
func (l *lock) Release(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	l.stop()
	l.beats.Wait()
	if err := l.Check(ctx); err != nil {
		return err
	}
	// A repeat, after a lost reply, might delete the next holder's lock.
	_, err := l.fs.client.DeleteObject(ctx, &sdk.DeleteObjectInput{Bucket: l.fs.bucket, Key: key(l.path)},
		func(o *sdk.Options) { o.Retryer = aws.NopRetryer{} })
	return l.fs.explain("unlock", l.path, err)
}
