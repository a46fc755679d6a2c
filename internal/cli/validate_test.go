//go:build servers

package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func (n nightly) export(rows string, flags ...string) (string, error) {
	if err := os.WriteFile(filepath.Join(n.dir, "rows"), []byte(rows), 0o600); err != nil {
		n.t.Fatal(err)
	}
	output, err := n.command(slices.Concat([]string{"export", "--connect", n.URL, "--username", n.User, "--table", "t", "--export-dir", "rows", "--validate"}, flags)...).CombinedOutput()
	return string(output), err
}

func TestExportValidationAcceptsWhatIsRight(t *testing.T) {
	eachNightly(t, func(n nightly) {
		n.sql("create table t (id int primary key, a char(5), b varchar(9), c decimal(9,2), d float, f json, g time, e %s)",
			n.dialect("timestamptz, h numeric, i uuid", "timestamp(3) null, h decimal(50,3), i enum('A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11')"))
		n.sql("create table staged as select * from t")
		row := func(id string) string {
			return id + ",x ,é ,1.5,0.1,[ 1 ],10:00:00,2024-01-01 10:00:00.25,01.50,A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11\n"
		}
		nulls := func(id string) string { return id + strings.Repeat(",null", 9) + "\n" }
		for _, c := range []struct{ rows, flags string }{
			{row("1") + nulls("2"), ""},
			{row("3"), "--staging-table staged"},
			{nulls("1") + row("2") + row("4"), "--update-key id"},
			{row("1") + row("5"), "--update-key id --update-mode allowinsert"},
			{row("6"), "--truncate"},
		} {
			if output, err := n.export(c.rows, strings.Fields(c.flags)...); err != nil || !strings.Contains(output, "Data successfully validated") {
				n.t.Errorf("%s: %v: %s", c.flags, err, output)
			}
		}
	})
}

func TestExportValidationUndoesWhatIsWrong(t *testing.T) {
	eachNightly(t, func(n nightly) {
		n.sql("create table t (id int, price decimal(9,2)); insert into t values (1, 1)")
		faults := []struct{ rows, flags, want string }{
			{"2,10.25\n", "", `column "price" differ`},
			{"1,10.25\n", "--update-key id", `column "price" differ`},
		}
		if n.Kind == "postgres" { // MySQL lets a trigger neither skip nor add a row
			n.sql(`create function fault() returns trigger language plpgsql as $$ begin
					if new.id = 4 and pg_trigger_depth() = 1 then insert into t values (new.*); end if;
					if new.price = 10.25 then new.price = 10.26; end if;
					if new.id = 3 then delete from t where id = 2; end if;
					return new; end $$;
				create trigger fault before insert or update on t for each row execute function fault()`)
			faults = append(faults, []struct{ rows, flags, want string }{
				{"2,1\n3,1\n", "", "2 rows where there should be 3"}, {"4,1\n", "", "3 rows where there should be 2"},
			}...)
		} else {
			n.sql("create trigger a before insert on t for each row set new.price = 10.26; create trigger b before update on t for each row set new.price = 10.26")
		}
		for _, c := range faults {
			if output, err := n.export(c.rows, strings.Fields(c.flags)...); err == nil || !strings.Contains(output, c.want) {
				n.t.Errorf("%q: got %v, want %q: %s", c.rows, err, c.want, output)
			}
		}
		var sum float64
		if err := n.SQL.QueryRow("select sum(id * price) from t").Scan(&sum); err != nil || sum != 1 {
			n.t.Errorf("the table changed: %v, %v", sum, err)
		}
	})
}
