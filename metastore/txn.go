package metastore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	hms "github.com/beltran/gohive/hive_metastore"
)

// An Access is what a transaction does to its table. None of them keeps readers waiting.
type Access uint8

// Appends run side by side. An Overwrite or Update takes turns with Ladle's other writers.
const (
	Read Access = iota
	Append
	Overwrite
	Update // deletes rows of its snapshot, and may add rows
)

// TxnOptions describes a transaction.
type TxnOptions struct {
	Table       TableName
	Access      Access
	Partitioned bool
	// Run names the run in its locks.
	Run string
	// Dead reports whether another run that writes the table has ended for certain,
	// so that its transaction can be aborted before it times out. It may be nil.
	Dead func(ctx context.Context, run string) bool
	// Waiting is told of one holder of a lock, whenever a wait begins. It may be nil.
	Waiting func(holder string)
}

// A Txn is an open transaction, kept alive by heartbeats until Close.
type Txn struct {
	ID      int64
	WriteID int64 // 0 for a Read
	// Snapshot was taken under the lock. It does not have the transaction's own write.
	Snapshot Snapshot

	client  client
	options TxnOptions
	heart   *heart
	turn    int64 // the transaction that holds the turn among Ladle's writers

	before    Snapshot // taken before the transaction was opened
	counted   Snapshot // the one that the statistics were altered in
	committed bool
}

func (c client) Begin(ctx context.Context, o TxnOptions) (_ *Txn, err error) {
	o.Table = o.Table.lower()
	t := &Txn{client: c, options: o}
	if t.heart, err = c.startHeart(ctx); err != nil {
		return nil, err
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	defer t.OnLoss(fail)()
	if err := t.acquire(ctx); err != nil {
		_ = t.Close(ctx) // what is left times out
		return nil, err
	}
	return t, nil
}

// OnLoss calls fail if a heartbeat finds the transaction lost before stop is called.
func (t *Txn) OnLoss(fail context.CancelCauseFunc) (stop func()) {
	unwatch := context.AfterFunc(t.heart.alive, func() { fail(context.Cause(t.heart.alive)) })
	return func() { unwatch() }
}

// Check fails unless the transaction is still open.
func (t *Txn) Check(ctx context.Context) error { return t.client.beat(ctx, t.ID) }

// open starts a transaction. If a reply is lost, one with no locks is left to time out.
func (t *Txn) open(ctx context.Context, kind hms.TxnType) (id int64, err error) {
	request := hms.NewOpenTxnRequest()
	request.NumTxns, request.TxnType = 1, kind
	request.User, request.Hostname, request.AgentInfo = t.identity()
	err = t.client.read(ctx, func(ctx context.Context, api *hms.ThriftHiveMetastoreClient) error {
		reply, err := api.OpenTxns(ctx, request)
		if err == nil {
			id = reply.TxnIds[0]
			t.heart.add(id)
		}
		return err
	})
	return id, explain(err, "open", "a transaction")
}

// unquoted drops what would end a literal, since Hive 3 pastes these names into its SQL.
var unquoted = strings.NewReplacer(`'`, "", `\`, "").Replace

func (t *Txn) identity() (user, host, agent string) {
	host, _ = os.Hostname()
	return unquoted(t.client.user), unquoted(cmp.Or(host, "unknown")), unquoted(strings.TrimSpace(agentName + " " + t.options.Run))
}

func (t *Txn) allocate(ctx context.Context) error {
	table := t.options.Table
	request := &hms.AllocateTableWriteIdsRequest{DbName: table.Database, TableName: table.Table, TxnIds: []int64{t.ID}}
	return explainTxn(t.client.read(ctx, func(ctx context.Context, api *hms.ThriftHiveMetastoreClient) error {
		reply, err := api.AllocateTableWriteIds(ctx, request)
		if err == nil {
			t.WriteID = reply.TxnToWriteIds[0].WriteId
		}
		return err
	}), "get a write id in", t.ID)
}

// Touch records the partitions that are about to get files, by name. Hive 3 forgets
// an aborted transaction that touched nothing, and its files then look committed.
func (t *Txn) Touch(ctx context.Context, partitions []string) error {
	table := t.options.Table
	for some := range slices.Chunk(partitions, partitionsPerCall) {
		request := &hms.AddDynamicPartitions{
			Txnid: t.ID, Writeid: t.WriteID, Dbname: table.Database, Tablename: table.Table,
			Partitionnames: some, OperationType: accessLocks[t.options.Access].operation,
		}
		err := t.client.read(ctx, func(ctx context.Context, api *hms.ThriftHiveMetastoreClient) error {
			return api.AddDynamicPartitions(ctx, request)
		})
		if err != nil {
			return explainTxn(err, "add partitions to", t.ID)
		}
	}
	return nil
}

// Commit makes the writes visible. After an error, only Settle tells whether it did.
func (t *Txn) Commit(ctx context.Context) error {
	// Asked for a write id in an aborted transaction, the server fails without saying why.
	if err := t.Check(ctx); err != nil {
		return err
	}
	// Dropping a table forgets its write ids, and a new one of its name would not see these files.
	had := t.WriteID
	if err := t.allocate(ctx); err != nil {
		return err
	} else if t.WriteID != had {
		t.WriteID = had
		return fmt.Errorf("table %s was dropped while it was being written; run again", t.options.Table)
	}
	t.heart.drop(t.ID)
	err := t.client.commit(ctx, t.ID)
	t.committed = err == nil
	return err
}

// closeTimeout bounds how long a failing or interrupted run tries to free its locks.
const closeTimeout = 30 * time.Second

// Close aborts a write that has not committed, and frees the table. It works after ctx has ended.
func (t *Txn) Close(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeTimeout)
	defer cancel()
	t.heart.stop()
	if t.ID != 0 && !t.committed {
		err = t.end(ctx, t.ID, t.options.Access != Read)
	}
	if t.turn != 0 {
		err = cmp.Or(err, t.end(ctx, t.turn, false))
	}
	return err
}

// end commits a transaction that cannot have written, which leaves nothing for Hive's cleaner.
func (t *Txn) end(ctx context.Context, txn int64, writes bool) error {
	t.heart.drop(txn)
	if writes {
		return t.client.abort(ctx, txn)
	}
	if err := t.client.commit(ctx, txn); !errors.Is(err, ErrAborted) {
		return err
	}
	return nil
}

func (c client) commit(ctx context.Context, txn int64) error {
	request := hms.NewCommitTxnRequest()
	request.Txnid = txn
	return explainTxn(c.read(ctx, func(ctx context.Context, api *hms.ThriftHiveMetastoreClient) error {
		return api.CommitTxn(ctx, request)
	}), "commit", txn)
}

// abort succeeds for a transaction that has ended in either way.
func (c client) abort(ctx context.Context, txn int64) error {
	err := c.read(ctx, func(ctx context.Context, api *hms.ThriftHiveMetastoreClient) error {
		return api.AbortTxn(ctx, &hms.AbortTxnRequest{Txnid: txn})
	})
	if hasEnded(err) {
		return nil
	}
	return explainTxn(err, "abort", txn)
}

func (c client) Settle(ctx context.Context, txn int64) (committed bool, err error) {
	if err := c.abort(ctx, txn); err != nil {
		return false, err
	}
	err = c.read(ctx, func(ctx context.Context, api *hms.ThriftHiveMetastoreClient) error {
		// The server forgets an aborted transaction only once no file of it is left.
		reply, err := api.GetOpenTxns(ctx)
		committed = err == nil && !slices.Contains(reply.OpenTxns, txn)
		return err
	})
	return committed, explainTxn(err, "look up", txn)
}

// ErrAborted means that a transaction was ended from outside.
var ErrAborted = errors.New("was aborted by an administrator, a conflicting write or a timeout; run again")

func hasEnded(err error) bool {
	_, missing := errors.AsType[*hms.NoSuchTxnException](err)
	_, aborted := errors.AsType[*hms.TxnAbortedException](err)
	return missing || aborted
}

func explainTxn(err error, action string, txn int64) error {
	if hasEnded(err) {
		return fmt.Errorf("transaction %d %w (the metastore says: %s)", txn, ErrAborted, serverMessage(err))
	}
	return explain(err, action, fmt.Sprint("transaction ", txn))
}
