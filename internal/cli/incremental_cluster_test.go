//go:build servers && cluster

package cli

import (
	"strings"
	"testing"
	"time"

	"ladle/internal/testenv"
)

// A replica lists none of its primary's transactions, which must not pass for there being none.
func TestAReplicaIsReadWithAnOverlap(t *testing.T) {
	for _, kind := range []string{"postgres", "mariadb", "mysql"} {
		t.Run(kind, func(t *testing.T) {
			primary, replica := testenv.Replicated(t, kind)
			writer, n := newNightly(t, primary), newNightly(t, replica)
			await := func(want int) {
				for rows := 0; rows != want; time.Sleep(10 * time.Millisecond) {
					_ = replica.SQL.QueryRow("select count(*) from t").Scan(&rows) // the table may not be there yet
				}
			}
			writer.sql("create table t (id int primary key, v int); insert into t values (2, 2)")
			late := writer.begin("insert into t values (1, 1)")
			await(1)
			n.create("j", "t", "--incremental append --check-column id")
			if output := n.exec("j", 1); !strings.Contains(output, "Open transactions cannot be seen, since the server is a") {
				t.Errorf("the replica went unnoticed: %s", output)
			}
			writer.commit(late)
			await(2)
			n.exec("j", 1)
		})
	}
}
