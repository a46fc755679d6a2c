package postgres

import (
	"encoding/binary"
	"math/big"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"
	"pgregory.net/rapid"

	"ladle/internal/batch"
	"ladle/internal/batch/batchtest"
	"ladle/internal/db"
	"ladle/internal/db/wire/wiretest"
)

var oids = map[batch.Kind]uint32{
	batch.Boolean: 16, batch.SmallInt: 21, batch.Int: 23, batch.BigInt: 20, batch.Float: 700, batch.Double: 701,
	batch.Decimal: numericOID, batch.Date: 1082, batch.Timestamp: 1114, batch.Varchar: 2950,
}

func play(t testing.TB, schema batch.Schema, data []byte, loop bool) *rows {
	var columns []db.Column
	for _, f := range schema {
		columns = append(columns, db.Column{Type: builtins[oids[f.Type.Kind]].SQLType})
	}
	return newRows(&session{Conn: wiretest.Play(t, data, loop)}, columns, schema)
}

func row(cells ...[]byte) []byte {
	data, _ := (&pgproto3.DataRow{Values: cells}).Encode(nil)
	return data
}

// numeric has pgx encode a value, as a second implementation.
func numeric(unscaled *big.Int, exponent int32) []byte {
	cell, _ := pgtype.NewMap().Encode(numericOID, pgtype.BinaryFormatCode, pgtype.Numeric{Int: unscaled, Exp: exponent, Valid: true}, nil)
	return cell
}

func TestNumerics(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		digits, exponent := rapid.StringMatching(`-?[1-9]\d{0,39}`).Draw(t, "digits"), rapid.Int32Range(-40, 20).Draw(t, "exponent")
		precision := rapid.IntRange(1, batch.MaxPrecision).Draw(t, "precision")
		kind := batch.DecimalType(precision, rapid.IntRange(0, precision).Draw(t, "scale"))
		unscaled, _ := new(big.Int).SetString(digits, 10)
		got := batch.NewVector(kind)
		want, fits := batch.ParseDecimal([]byte(digits+"e"+big.NewInt(int64(exponent)).String()), kind.Precision, kind.Scale)
		if !new(rows).appendNumeric(got, numeric(unscaled, exponent)) || got.IsNull(0) == fits || fits && got.Decimals[0] != want {
			t.Fatalf("got %v %v, want %v %t", got.Decimals, got.Misfits, want, fits)
		}
	})
}

func FuzzRows(f *testing.F) {
	schema := batchtest.Schema(f, "a:decimal(9,2),b:array<timestamp with local time zone>,c:array<binary>,d:date,e:timestamp,f:varchar(36)")
	f.Add(numeric(big.NewInt(125), -2), []byte(`{"2020-01-01 00:00:00+05:30",NULL}`), []byte(`{"\\x00"}`), uint64(7), []byte("Z\x00\x00\x00\x05I"))
	f.Fuzz(func(t *testing.T, a, b, c []byte, n uint64, rest []byte) {
		word := binary.BigEndian.AppendUint64(nil, n)
		wiretest.Drain(t, play(t, schema, append(row(a, b, c, word[:4], word, append(word, word...)), rest...), false), schema)
	})
}

func BenchmarkRows(b *testing.B) {
	wiretest.MeasureShapes(b, func(schema batch.Schema, texts []string) []byte {
		cells := make([][]byte, len(texts))
		for i, text := range texts {
			switch t := schema[i].Type; {
			case text == "":
			case t.Kind == batch.BigInt:
				cells[i] = binary.BigEndian.AppendUint64(nil, 1234567)
			case t.Kind == batch.Int || t.Kind == batch.Date:
				cells[i] = binary.BigEndian.AppendUint32(nil, 1234)
			case t.Kind == batch.Decimal:
				unscaled, _ := new(big.Int).SetString(strings.Replace(text, ".", "", 1), 10)
				cells[i] = numeric(unscaled, int32(-t.Scale))
			default:
				cells[i] = []byte(text)
			}
		}
		return row(cells...)
	}, func(t testing.TB, schema batch.Schema, data []byte) batch.Reader { return play(t, schema, data, true) })
}
