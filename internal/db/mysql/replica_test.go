//go:build servers && cluster

package mysql_test

import (
	"fmt"
	"testing"
	"time"

	"ladle/internal/db"
	"ladle/internal/db/dbtest"
)

func TestReplica(t *testing.T) {
	for _, kind := range []string{"mariadb", "mysql"} {
		t.Run(kind, func(t *testing.T) {
			primary, replica := dbtest.Replicated(t, kind)
			dbtest.CheckReplica(t, primary, replica)
			reader := account(t, primary, "").Via(replica.Addr)
			primary.Exec(t, "INSERT INTO savings VALUES (3001, 0)")
			replica.Await(t, 3001, "SELECT count(*) FROM savings")
			replica.Exec(t, "STOP REPLICA")
			defer replica.Exec(t, "START REPLICA")
			checkQuiet(t, reader)
			checkStopped(t, primary, replica)
		})
	}
}

// With no right to lock, readers start together at a moment when the server does nothing else.
func checkQuiet(t *testing.T, reader dbtest.DB) {
	for deadline := time.Now().Add(time.Minute); ; {
		r := reader.Begin(t, 3, db.Selection{Table: "savings"})
		n, why := r.Readers()
		if r.Close(); n == 3 {
			return
		} else if time.Now().After(deadline) {
			t.Fatal(why)
		}
	}
}

func checkStopped(t *testing.T, primary, replica dbtest.DB) {
	for i, disturb := range []func(){
		func() { replica.Exec(t, "UPDATE loans SET money = money WHERE id = 1") },
		func() {
			replica.Exec(t, "START REPLICA")
			replica.Await(t, 3003, "SELECT count(*) FROM savings")
			replica.Exec(t, "STOP REPLICA")
		},
	} {
		holder := replica.BeginWith(t, db.SnapshotOptions{Readers: 4, Elsewhere: true}, db.Selection{Table: "savings"})
		token, chunks := holder.Share(t)
		primary.Exec(t, fmt.Sprintf("INSERT INTO savings VALUES (%d, 0)", 3002+i))
		task := replica.Join(t, holder, token)
		rows := dbtest.Must(task.Some(t.Context(), 0, chunks...))(t).Rows
		dbtest.Equal(t, "digests, rows and confirmation", []any{len(token.Digests), len(rows), holder.Confirm(t.Context())}, "[0 3001 <nil>]")
		disturb()
		dbtest.Fails(t, holder.Confirm(t.Context()), "the replica was started or written to")
		task.Close()
		holder.Close()
	}
}
