package mysql

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"ladle/internal/batch"
	"ladle/internal/batch/batchtest"
	"ladle/internal/db"
	"ladle/internal/db/wire"
	"ladle/internal/db/wire/wiretest"
	"ladle/typemap"
)

var kinds = map[batch.Kind]byte{
	batch.Boolean: kindTiny, batch.Int: kindLong, batch.BigInt: kindLongLong, batch.Float: kindFloat, batch.Decimal: kindDecimal,
	batch.String: kindFixed, batch.Date: kindDate, batch.Timestamp: kindDateTime, batch.Instant: kindDecimal,
}

func play(t testing.TB, schema batch.Schema, data []byte, loop bool) *rows {
	r := &rows{session: &session{Conn: wiretest.Play(t, data, loop), server: &server{}}, gaps: make(wire.Gaps, len(schema))}
	for _, f := range schema {
		d, _ := newDecoder(field{kind: kinds[f.Type.Kind]}, f.Type.Kind)
		if f.Name == "time" {
			d, _ = newDecoder(field{kind: kindTime, decimals: 3}, f.Type.Kind)
		}
		r.decoders = append(r.decoders, d)
	}
	return r
}

func TestDecimals(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := []byte(rapid.StringMatching(`-?\d{0,40}([.x]\d{0,20}){0,2}`).Draw(t, "text"))
		scale := len(text) - 1 - bytes.LastIndexByte(text, '.') // as in a column, unless it is drawn anew
		if scale > 20 || rapid.Bool().Draw(t, "other scale") {
			scale = rapid.IntRange(0, 4).Draw(t, "scale")
		}
		kind := batch.DecimalType(rapid.IntRange(max(scale, 1), 38).Draw(t, "precision"), scale)
		got, want := batch.NewVector(kind), batch.NewVector(kind)
		appendDecimal(got, text)
		if db.AppendText(want, text); fmt.Sprint(got) != fmt.Sprint(want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestPlainDay(t *testing.T) {
	for year := firstYear - 2; year < firstYear+202; year++ {
		for i := range 14 * 33 {
			want, valid := batch.Day(year, i/33, i%33)
			got, ok := plainDay([]byte{byte(year), byte(year >> 8), byte(i / 33), byte(i % 33)})
			if ok != (valid && year >= firstYear && year < firstYear+200) || ok && got != want {
				t.Fatalf("%d-%d-%d: got %d, %t", year, i/33, i%33, got, ok)
			}
		}
	}
}

func FuzzRows(f *testing.F) {
	schema := batchtest.Schema(f, "a:boolean,b:decimal(9,2),c:date,d:timestamp,time:string,e:timestamp with local time zone")
	f.Add([]byte("\x00\x00\x01\x041.25\x04\xe4\x07\x01\x01\x00\x00\x011"), []byte("\x01\x00\x00\x00\xfe"))
	f.Fuzz(func(t *testing.T, row, rest []byte) {
		parseField(row)
		wiretest.Drain(t, play(t, schema, append(frame(nil, row), rest...), false), schema)
	})
}

func TestEndlessRow(t *testing.T) {
	schema := batchtest.Schema(t, "a:string")
	piece := frame(nil, make([]byte, maxPayload))[:4+maxPayload]
	if err := play(t, schema, piece, true).Read(batch.New(schema)); !errors.Is(err, db.ErrRowTooLarge) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkRows(b *testing.B) {
	wiretest.MeasureShapes(b, func(schema batch.Schema, cells []string) []byte {
		row := make([]byte, (10+len(cells)+7)/8)
		for i, cell := range cells {
			n, _ := strconv.ParseUint(cell, 10, 64)
			switch kind := schema[i].Type.Kind; {
			case cell == "":
				row[(10+i)/8] |= 1 << ((10 + i) % 8)
			case kind.IsInteger():
				row = binary.LittleEndian.AppendUint64(row, n)[:len(row)+kind.Bits()/8]
			case kind == batch.Date:
				row = append(row, "\x04\xcc\x07\x03\x0d"...)
			case len(cell) < nullCell:
				row = append(append(row, byte(len(cell))), cell...)
			default:
				row = append(binary.LittleEndian.AppendUint32(row, 0xfd|uint32(len(cell))<<8), cell...)
			}
		}
		return frame(nil, row)
	}, func(t testing.TB, schema batch.Schema, data []byte) batch.Reader { return play(t, schema, data, true) })
}

func TestIdentifyZone(t *testing.T) {
	candidates := []string{"America/Regina", "America/Winnipeg", "America/Chicago", "Asia/Taipei", "Asia/Shanghai"} // all are CST
	for name, want := range map[string]string{"America/Chicago": "America/Chicago", "PRC": "Asia/Shanghai", "Asia/Kolkata": "+05:30", "America/Havana": "none"} {
		actual, _ := typemap.LoadZone(name)
		zone, err := identifyZone(candidates, func(moments []int64) (offsets []int, _ error) {
			for _, at := range moments {
				_, offset := time.Unix(at, 0).In(actual).Zone()
				offsets = append(offsets, offset)
			}
			return offsets, nil
		})
		if err != nil || zone == nil && want != "none" || zone != nil && zone.String() != want {
			t.Errorf("%s: got %v, %v", name, zone, err)
		}
	}
}

func TestTLSParameters(t *testing.T) {
	for url, want := range map[string]wire.Mode{
		"mysql://h/d":                                          wire.Unstated,
		"mysql://h/d?useSSL=false":                             wire.Disable,
		"mysql://h/d?useSSL=true":                              wire.Require,
		"mysql://h/d?requireSSL=true":                          wire.Require,
		"mysql://h/d?verifyServerCertificate=true":             wire.VerifyCA,
		"mysql://h/d?useSSL=false&sslmode=verify_identity":     wire.VerifyFull,
		"mariadb://h/d?useSsl=true":                            wire.VerifyFull,
		"mariadb://h/d?useSsl=true&trustServerCertificate=yes": wire.Require,
		"mariadb://h/d?sslMode=verify-ca":                      wire.VerifyCA,
	} {
		u, err := db.ParseURL(db.Config{URL: "jdbc:" + url}, 1)
		if got := parseTLS(u, url[1] == 'a').Mode; err != nil || got != want || u.Check(irrelevant) != nil {
			t.Errorf("%s: got mode %d, want %d (%v)", url, got, want, u.Check(irrelevant))
		}
	}
}
