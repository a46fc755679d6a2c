package metastore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	hms "github.com/beltran/gohive/hive_metastore"
)

// shortestTimeout keeps heartbeats from flooding a server, whatever its setting.
const shortestTimeout = 4 * time.Second

// longestBeat is short enough for a run to notice soon that it was aborted.
var longestBeat = 10 * time.Second

// A heart keeps transactions alive. It has a connection of its own, so that no slow call holds it up.
type heart struct {
	client client
	alive  context.Context // ends, with the cause, when a transaction is lost
	stop   func()

	mutex sync.Mutex
	txns  []int64
}

// txnTimeout is how long the server keeps a silent transaction.
func (c client) txnTimeout(ctx context.Context) (time.Duration, error) {
	const key = "hive.txn.timeout"
	var setting string
	err := c.read(ctx, func(ctx context.Context, api *hms.ThriftHiveMetastoreClient) (err error) {
		setting, err = api.GetConfigValue(ctx, key, "300")
		return err
	})
	timeout, _ := parseTimeout(strings.ToLower(setting)) // the server has accepted it
	return max(timeout, shortestTimeout), explain(err, "read", key)
}

func (c client) startHeart(ctx context.Context) (*heart, error) {
	timeout, err := c.txnTimeout(ctx)
	if err != nil {
		return nil, err
	}
	alive, lose := context.WithCancelCause(context.Background())
	beating, stop := context.WithCancel(context.Background())
	h, done := &heart{client: client{c.sibling()}, alive: alive}, make(chan struct{})
	h.stop = func() { stop(); <-done }
	go func() {
		defer close(done)
		defer h.client.Close()
		if err := h.run(beating, timeout); beating.Err() == nil {
			lose(err)
		}
	}()
	return h, nil
}

// sibling returns a session with the same servers, which connects at its first call.
func (s *session) sibling() *session {
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	other := *s
	other.turn, other.conn, other.spare = make(chan struct{}, 1), nil, nil
	return &other
}

// run beats until a transaction has ended, or the server has been out of reach for as long as it keeps one.
func (h *heart) run(ctx context.Context, timeout time.Duration) error {
	for answered := time.Now(); ; {
		select {
		case <-time.After(min(timeout/4, longestBeat)):
		case <-ctx.Done():
			return nil
		}
		switch err := h.beatAll(ctx, timeout/4); {
		case err == nil:
			answered = time.Now()
		case errors.Is(err, ErrAborted):
			return err
		case time.Since(answered) > timeout:
			return fmt.Errorf("no heartbeat has reached the metastore for %s, so the transaction is lost: %w", timeout, err)
		}
	}
}

func (h *heart) beatAll(ctx context.Context, limit time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for _, txn := range h.current() {
		// One that was dropped meanwhile has every right to have ended.
		if err := h.client.beat(ctx, txn); err != nil && slices.Contains(h.current(), txn) {
			return err
		}
	}
	return nil
}

func (c client) beat(ctx context.Context, txn int64) error {
	return explainTxn(c.read(ctx, func(ctx context.Context, api *hms.ThriftHiveMetastoreClient) error {
		return api.Heartbeat(ctx, &hms.HeartbeatRequest{Txnid: &txn})
	}), "send a heartbeat for", txn)
}

func (h *heart) current() []int64 {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return slices.Clone(h.txns)
}

func (h *heart) add(txn int64) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.txns = append(h.txns, txn)
}

func (h *heart) drop(txn int64) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.txns = slices.DeleteFunc(h.txns, func(id int64) bool { return id == txn })
}
