package postgres

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"

	"ladle/internal/db"
	"ladle/typemap"
)

const (
	bpcharOID  = 1042
	varcharOID = 1043
	numericOID = 1700
	// A modifier counts the header of the value too.
	modifierBase = 4
)

// builtins lists, by OID, the types that are read in binary. All others are read as text.
var builtins = map[uint32]struct {
	typemap.SQLType
	op    opcode
	width int // for display
}{
	16:         {typemap.SQLType{Class: typemap.Boolean}, opBool, 1},
	17:         {typemap.SQLType{Class: typemap.Binary}, opBytea, 0},
	20:         {typemap.SQLType{Class: typemap.Integer, Bits: 64}, opInt8, 20},
	21:         {typemap.SQLType{Class: typemap.Integer, Bits: 16}, opInt2, 6},
	23:         {typemap.SQLType{Class: typemap.Integer, Bits: 32}, opInt4, 11},
	26:         {typemap.SQLType{Class: typemap.Integer, Bits: 32, Unsigned: true}, opOID, 10},
	700:        {typemap.SQLType{Class: typemap.Float, Bits: 32}, opFloat4, 15},
	701:        {typemap.SQLType{Class: typemap.Float, Bits: 64}, opFloat8, 25},
	1082:       {typemap.SQLType{Class: typemap.Date}, opDate, 13},
	1114:       {typemap.SQLType{Class: typemap.Timestamp}, opTimestamp, 29},
	1184:       {typemap.SQLType{Class: typemap.Instant}, opTimestamp, 35},
	numericOID: {typemap.SQLType{Class: typemap.Decimal}, opNumeric, 0},
	2950:       {typemap.SQLType{Name: "uuid"}, opUUID, 0},
}

func sqlType(name string, oid uint32, modifier int32) typemap.SQLType {
	t := builtins[oid].SQLType
	t.Name = name
	if bits := modifier - modifierBase; oid == numericOID && bits >= 0 {
		t.Precision, t.Scale = int(bits>>16), int(bits<<21>>21) // the scale is 11 bits, with a sign
	}
	t.WholeMillis = builtins[oid].op == opTimestamp && modifier >= 0 && modifier <= 3
	return t
}

// displaySize is the width that JDBC reports.
func displaySize(oid uint32, modifier int32) int {
	switch t := sqlType("", oid, modifier); {
	case t.Precision > 0:
		return 1 + t.Precision + min(1, max(0, t.Scale))
	case modifier > modifierBase && (oid == bpcharOID || oid == varcharOID):
		return int(modifier - modifierBase)
	}
	return cmp.Or(builtins[oid].width, db.UnlimitedWidth)
}

func (s *session) Columns(ctx context.Context, sql string) ([]db.Column, error) {
	if err := s.send(ctx, &pgproto3.Parse{Query: sql}, &pgproto3.Describe{ObjectType: 'S'}, &pgproto3.Sync{}); err != nil {
		return nil, err
	}
	var columns []db.Column
	var keys []typeKey
	var parameters pgproto3.ParameterDescription
	err := s.receive(func(kind byte, body []byte) (err error) {
		var d pgproto3.RowDescription
		switch kind {
		case parameterDescription:
			err = parameters.Decode(body)
		case rowDescription:
			err = d.Decode(body)
		}
		for _, f := range d.Fields {
			columns = append(columns, db.Column{Name: string(f.Name)})
			keys = append(keys, typeKey{f.DataTypeOID, f.TypeModifier})
		}
		return err
	})
	if len(parameters.ParameterOIDs) > 0 {
		return nil, db.ErrPlaceholder
	} else if err != nil || len(columns) == 0 {
		return nil, err
	}
	if err := s.learnTypes(ctx, keys); err != nil {
		return nil, err
	}
	for i, key := range keys {
		columns[i].Type = s.types[key]
	}
	return columns, nil
}

type typeKey struct {
	oid      uint32
	modifier int32
}

// typesQuery follows each column's type through domains, and into an array's element.
const typesQuery = `WITH RECURSIVE step(n, type, modifier, element, depth) AS (VALUES %s UNION ALL
	SELECT n, CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END, CASE typtype WHEN 'd' THEN typtypmod ELSE modifier END,
		element OR typtype <> 'd', depth + 1
	FROM step, LATERAL (SELECT * FROM pg_catalog.pg_type WHERE oid = type OFFSET 0) AS t
	WHERE typtype = 'd' OR NOT element AND typoutput = 'pg_catalog.array_out'::regproc)
SELECT n, type, modifier, element, pg_catalog.format_type(type, modifier) FROM step ORDER BY depth`

// learnTypes looks up those that the session has not met yet.
func (s *session) learnTypes(ctx context.Context, keys []typeKey) error {
	var values []string
	for i, key := range keys {
		if _, known := s.types[key]; !known && slices.Index(keys, key) == i {
			values = append(values, fmt.Sprintf("(%d, %d::oid, %d, false, 0)", i, key.oid, key.modifier))
		}
	}
	if values == nil {
		return nil
	}
	rows, err := db.Query(ctx, s, fmt.Sprintf(typesQuery, strings.Join(values, ", ")))
	for _, row := range rows {
		key, t := keys[number(row[0])], sqlType(row[4], uint32(number(row[1])), int32(number(row[2])))
		if array := s.types[key]; row[3] == "t" {
			array.Class, array.Element = typemap.Array, &t
			s.types[key] = array
		} else {
			s.types[key] = t
		}
	}
	return err
}

// number reads an integer that the server wrote, or 0 for NULL.
func number(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}
