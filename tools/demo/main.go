// Demo imports a small sample database into an ORC table in the embedded
// catalog, and shows the table. It leaves nothing behind.
package main

import (
	"database/sql"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	_ "modernc.org/sqlite"

	"ladle/internal/cli"
)

const sample = `
create table orders (id integer primary key, customer text, total decimal(10,2), paid boolean, placed datetime);
with recursive n(i) as (values (1) union all select i + 1 from n where i < 100000)
insert into orders select i, 'customer ' || (i * 37 % 500), (i * 7919 % 50000) / 100.0, i % 7 > 0,
	datetime('2026-01-01', '+' || (i * 311) || ' seconds') from n`

var commands = []string{
	"create-hive-database shop",
	"import --connect jdbc:sqlite:shop.db --table orders -m 1 --hcatalog-database shop --hcatalog-table orders --create-hcatalog-table",
	"describe shop.orders",
	"cat shop.orders --limit 5",
}

func main() {
	dir, err := os.MkdirTemp("", "ladle-demo-")
	if err == nil {
		err = errors.Join(run(dir), os.RemoveAll(dir))
	}
	if err != nil {
		log.Fatal(err)
	}
}

func run(dir string) error {
	if err := errors.Join(os.Chdir(dir), os.Setenv("LADLE_HOME", filepath.Join(dir, "ladle"))); err != nil {
		return err
	}
	database, err := sql.Open("sqlite", "shop.db")
	if err != nil {
		return err
	}
	if _, err := database.Exec(sample); errors.Join(err, database.Close()) != nil {
		return fmt.Errorf("making the sample database: %w", err)
	}
	for _, command := range commands {
		fmt.Printf("\n$ ladle %s\n", command)
		// On a cluster's machine too, the demo stays out of the real metastore.
		if cli.Main(strings.Fields("ladle "+command+" --metastore embedded")) != 0 {
			return errors.New("the demo failed")
		}
	}
	return nil
}
