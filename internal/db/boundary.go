package db

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"ladle/internal/batch"
	"ladle/typemap"
)

// boundedChunk returns the one chunk that holds every row of r within its --boundary-query.
func boundedChunk(ctx context.Context, s Session, r *Relation) (Chunk, error) {
	x := s.Syntax()
	query := x.embed(r.Selection.BoundaryQuery, "")
	if query == "" {
		return Chunk{}, nil
	}
	bounds, err := readBounds(ctx, s, query)
	if err != nil {
		return Chunk{}, err
	}
	test := " BETWEEN " + bounds[0] + " AND " + bounds[1]
	switch {
	case bounds == [2]string{}: // as in Sqoop: the column holds nothing but NULL
		test = " IS NULL"
	case bounds[0] == "" || bounds[1] == "":
		return Chunk{}, errors.New("one bound is NULL: give both")
	}
	if r.SplitInside {
		return Chunk{Conditions: "(" + x.embed(r.Selection.SplitBy, "") + ")" + test}, nil
	}
	return Chunk{Where: r.Split[0].SQL + test}, nil
}

// readBounds returns the first two values of a query as SQL, with "" for NULL.
func readBounds(ctx context.Context, s Session, query string) (bounds [2]string, err error) {
	columns, err := s.Columns(ctx, query)
	if err != nil {
		return bounds, err
	}
	var result collector
	if len(columns) >= 2 {
		if _, err := s.Run(ctx, query, &result); err != nil {
			return bounds, err
		}
	}
	if len(result.rows) == 0 {
		return bounds, errors.New("it must give a row with the least and the greatest value")
	}
	for i, cell := range result.rows[0][:2] {
		if cell != nil && columns[i].Type.Class == typemap.Float {
			if cell, err = exactFloat(ctx, s, query, len(columns), i, columns[i].Type); err != nil {
				return bounds, err
			}
		}
		if cell != nil {
			bounds[i] = s.Syntax().Literal(columns[i].Type, string(cell))
		}
	}
	return bounds, nil
}

// exactFloat reads a bound again with all of its digits. Its text is rounded,
// and would shut out the very row that it came from.
func exactFloat(ctx context.Context, s Session, query string, width, i int, t typemap.SQLType) (_ []byte, err error) {
	names := make([]string, width)
	for c := range names {
		names[c] = "c" + strconv.Itoa(c)
	}
	from := fmt.Sprintf("FROM (WITH bounds(%s) AS (%s) SELECT * FROM bounds LIMIT 1) AS t1", Join(names, s.Syntax().Name), query)
	schema := batch.Schema{{Type: t.Exact()}}
	rows, err := s.Read(ctx, []Column{{Name: names[i], Type: t}}, from, schema)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	b := batch.New(schema)
	if err := rows.Read(b); err != nil {
		return nil, err
	}
	return batch.SpellFloat(nil, b.Columns[0].Floats[0], 64), nil
}

var numberPattern = regexp.MustCompile(`^-?\d+(\.\d+)?([eE][-+]?\d+)?$`)

// Literal turns a value of type t, as Run gives it, into SQL.
func (x Syntax) Literal(t typemap.SQLType, value string) string {
	switch {
	case (t.Class == typemap.Integer || t.Class == typemap.Float || t.Class == typemap.Decimal) && numberPattern.MatchString(value):
		return value
	case t.Class == typemap.Binary && !x.PostgreSQL:
		return fmt.Sprintf("X'%x'", value)
	}
	return x.Text(value)
}
