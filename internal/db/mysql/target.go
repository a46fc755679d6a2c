package mysql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ladle/internal/batch"
	"ladle/internal/db"
	"ladle/typemap"
)

var _ db.Writer = (*session)(nil)

func (s *session) DefaultSchema(context.Context) (string, error) { return s.Database, nil }

// typeFacts are the same in the lists of columns and of parameters.
const typeFacts = `data_type, character_maximum_length, character_octet_length, numeric_precision, numeric_scale, datetime_precision,
	character_set_name, collation_name`

func (s *session) Inspect(ctx context.Context, t *db.Table) (shape db.Shape, err error) {
	schema, name := s.syntax.Text(t.Schema), s.syntax.Text(t.Name)
	rows, err := db.Query(ctx, s, fmt.Sprintf(`SELECT
		EXISTS (SELECT 1 FROM information_schema.triggers WHERE event_object_schema = %s AND event_object_table = %s),
		(SELECT MIN(table_name) FROM information_schema.referential_constraints WHERE unique_constraint_schema = %[1]s AND referenced_table_name = %[2]s
			AND NOT (constraint_schema = %[1]s AND table_name = %[2]s) AND delete_rule IN ('CASCADE', 'SET NULL'))`, schema, name))
	if err != nil {
		return shape, err
	}
	shape.Triggers, shape.Cascades = rows[0][0] == "1", rows[0][1]
	if shape.Unsafe, err = s.unsafeEngine(ctx, t); err != nil {
		return shape, err
	}
	rows, err = db.Query(ctx, s, "SELECT column_name, is_nullable, column_default IS NOT NULL, extra, column_type, "+typeFacts+
		" FROM information_schema.columns WHERE "+s.naming(t.Schema, t.Name)+" ORDER BY ordinal_position")
	for _, row := range rows {
		extra := strings.ToUpper(row[3])
		if !strings.Contains(extra, "INVISIBLE") {
			shape.Visible = append(shape.Visible, row[0])
		}
		if strings.Contains(extra, "VIRTUAL") || strings.Contains(extra, "STORED") || strings.Contains(extra, "PERSISTENT") {
			shape.Generated = append(shape.Generated, row[0])
			continue
		}
		c := s.targetColumn(row[4], row[5:])
		c.Name, c.Nullable = row[0], row[1] == "YES" || strings.Contains(extra, "AUTO_INCREMENT")
		c.Optional = c.Nullable || row[2] == "1"
		shape.Columns = append(shape.Columns, c)
	}
	shape.ZoneBound = s.zoneMayShift() && (shape.Triggers || shape.Generated != nil)
	return shape, err
}

var qualifiedName = regexp.MustCompile("`((?:[^`]|``)+)`\\.`((?:[^`]|``)+)`")

// unsafeEngine names the engine of t, or of a table beneath that view, if it has no transactions.
func (s *session) unsafeEngine(ctx context.Context, t *db.Table) (string, error) {
	if !t.View {
		found, err := db.List(ctx, s, "SELECT engine FROM information_schema.tables WHERE "+s.naming(t.Schema, t.Name)+
			" AND engine NOT IN (SELECT engine FROM information_schema.engines WHERE transactions = 'YES')")
		return strings.Join(found, ""), err
	}
	definition, err := db.List(ctx, s, "SELECT view_definition FROM information_schema.views WHERE "+s.naming(t.Schema, t.Name))
	seen := map[string]bool{s.syntax.Table(t): true}
	for _, m := range qualifiedName.FindAllStringSubmatch(strings.Join(definition, ""), -1) {
		if seen[m[0]] {
			continue
		}
		seen[m[0]] = true
		beneath, err := s.FindTable(ctx, strings.ReplaceAll(m[1], "``", "`"), strings.ReplaceAll(m[2], "``", "`"))
		if err != nil {
			return "", err
		} else if beneath == nil {
			continue
		}
		if engine, err := s.unsafeEngine(ctx, beneath); engine != "" || err != nil {
			return engine, err
		}
	}
	return "", err
}

func (s *session) Procedures(ctx context.Context, schema, name string) (all []db.Procedure, err error) {
	if schema = cmp.Or(schema, s.Database); schema == "" {
		return nil, errors.New("--call: name the procedure's database, here or in --connect")
	}
	names, err := db.List(ctx, s, "SELECT routine_name FROM information_schema.routines WHERE routine_type = 'PROCEDURE' AND routine_schema = "+s.syntax.Text(schema))
	for _, found := range names {
		p := db.Procedure{Table: db.Table{Schema: schema, Name: found}}
		if strings.EqualFold(found, name) {
			if err := s.findParameters(ctx, &p); err != nil {
				return nil, err
			}
		}
		all = append(all, p)
	}
	return all, err
}

func (s *session) findParameters(ctx context.Context, p *db.Procedure) error {
	rows, err := db.Query(ctx, s, fmt.Sprintf(`SELECT parameter_name, parameter_mode, dtd_identifier, %s FROM information_schema.parameters
		WHERE routine_type = 'PROCEDURE' AND specific_schema = %s AND specific_name = %s ORDER BY ordinal_position`, typeFacts, s.syntax.Text(p.Schema), s.syntax.Text(p.Name)))
	for _, row := range rows {
		c := s.targetColumn(row[2], row[3:])
		c.Name, c.Nullable = row[0], true
		if p.Parameters = append(p.Parameters, c); row[1] != "IN" {
			p.Output = c.Name
		}
	}
	return err
}

var (
	dataKinds = map[string]byte{
		"tinyint": kindTiny, "smallint": kindShort, "mediumint": kindInt24, "int": kindLong, "bigint": kindLongLong, "year": kindYear,
		"float": kindFloat, "double": kindDouble, "date": kindDate, "datetime": kindDateTime, "timestamp": kindTimestamp, "time": kindTime,
		"json": kindJSON, "bit": kindBit,
	}
	binaryType   = regexp.MustCompile(`binary|blob|geom|point|linestring|polygon|vector`)
	labelPattern = regexp.MustCompile(`'((?:[^']|'')*)'`)
)

// targetColumn describes a column, less its name, from its declaration and typeFacts.
func (s *session) targetColumn(declared string, facts []string) db.TargetColumn {
	fact := func(i int) int {
		n, _ := strconv.Atoi(facts[i])
		return n
	}
	name, characters, bytes, precision, scale, timeDigits := facts[0], fact(1), fact(2), fact(3), fact(4), fact(5)
	c := db.TargetColumn{Type: typemap.SQLType{Name: declared}}
	switch kind, plain := dataKinds[name]; {
	case plain:
		f := field{kind: kind, length: precision, decimals: timeDigits}
		if strings.HasPrefix(declared, "tinyint(1)") {
			f.length = 1
		}
		if strings.Contains(declared, "unsigned") {
			f.flags = flagUnsigned
		}
		c.Type = f.sqlType(s.tinyIntIsBoolean)
		c.Limits = db.Limits{Year: kind == kindYear, Finite: c.Type.Class == typemap.Float}
		if facts[5] != "" {
			c.Limits.TimeDigits = &timeDigits
		} else if facts[4] != "" || kind == kindYear || kind == kindBit {
			c.Limits.Scale = &scale
		}
		c.Limits.Drops = map[byte]string{kindTime: db.DatePart, kindBit: `\D|^$`}[kind]
	case name == "decimal":
		c.Type.Class, c.Type.Precision, c.Type.Scale, c.Limits.Scale = typemap.Decimal, precision, scale, &scale
	case name == "enum" || name == "set":
		for _, m := range labelPattern.FindAllStringSubmatch(declared, -1) {
			c.Limits.Labels = append(c.Limits.Labels, m[1])
		}
		if c.Type.Name = name; strings.Contains(declared, "?") { // as the catalog shows an emoji
			declared = "text"
		}
	case binaryType.MatchString(name):
		c.Type.Class, c.Limits.Bytes = typemap.Binary, bytes
	case strings.HasSuffix(name, "char"):
		c.Limits = db.Limits{Characters: characters, Padded: name == "char"}
	case strings.HasPrefix(facts[6], "utf8"):
		c.Limits.Bytes = bytes
	}
	if c.Declared = declared; facts[7] != "" {
		c.Declared += " COLLATE " + facts[7]
	}
	return c
}

var newTypes = map[batch.Kind]string{
	batch.TinyInt: "tinyint", batch.SmallInt: "smallint", batch.Int: "int", batch.BigInt: "bigint", batch.Float: "float", batch.Double: "double",
	batch.Date: "date", batch.Timestamp: "datetime", batch.Instant: "timestamp", batch.Binary: "longblob",
}

// longestVarchar keeps several in one row, or three in one key.
const longestVarchar = 255

func (s *session) Declare(t batch.Type, key bool) db.TargetColumn {
	name, size := cmp.Or(newTypes[t.Kind], "longtext"), ""
	facts := make([]string, 8)
	switch kind := t.Kind; {
	case kind == batch.Boolean:
		return db.TargetColumn{Type: typemap.SQLType{Name: "boolean", Class: typemap.Boolean}, Declared: "boolean"}
	case kind == batch.Decimal:
		name, size, facts[3], facts[4] = "decimal", fmt.Sprintf("(%d,%d)", t.Precision, t.Scale), strconv.Itoa(t.Precision), strconv.Itoa(t.Scale)
		if t.Scale > 30 { // more than MySQL keeps
			name, size = "varchar", "(41)"
		}
	case kind == batch.Timestamp || kind == batch.Instant:
		size, facts[5] = "(6)", "6"
	case kind.IsText() && (key || t.Length > 0 && t.Length <= longestVarchar):
		facts[1] = strconv.Itoa(min(cmp.Or(t.Length, longestVarchar), longestVarchar))
		if name, size = "varchar", "("+facts[1]+")"; key {
			facts[7] = "utf8mb4_bin" // Hive tells keys apart by letter case
		}
	case kind == batch.Binary && key:
		name, size, facts[2] = "varbinary", fmt.Sprintf("(%d)", longestVarchar), strconv.Itoa(longestVarchar)
	case kind.IsNested() && !holdsDecimal(t): // whose digits json would round to a double's
		name = "json"
	}
	facts[0] = name
	c := s.targetColumn(name+size, facts)
	if t.Kind == batch.Instant { // or an older server makes it the time of the last update
		if c.Declared += " NULL"; key {
			c.Declared = "timestamp(6) DEFAULT CURRENT_TIMESTAMP(6)"
		}
	}
	return c
}

func holdsDecimal(t batch.Type) bool {
	return t.Kind == batch.Decimal || slices.ContainsFunc(t.Fields, func(f batch.Field) bool { return holdsDecimal(f.Type) })
}
