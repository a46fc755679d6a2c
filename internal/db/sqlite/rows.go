package sqlite

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strconv"

	lib "modernc.org/sqlite/lib"

	"ladle/internal/batch"
	"ladle/internal/db"
)

type rows struct {
	*statement
	end       error
	text      []byte
	zeroDates int64
}

func (s *session) Read(ctx context.Context, columns []db.Column, from string, _ batch.Schema) (db.Rows, error) {
	st, err := s.prepare(ctx, "SELECT "+syntax.Columns(columns)+" "+from)
	if err != nil {
		return nil, err
	}
	return &rows{statement: st}, nil
}

func (r *rows) ZeroDates() int64 { return r.zeroDates }

func (r *rows) Close() error {
	r.close()
	return nil
}

func (r *rows) Read(b *batch.Batch) error {
	b.Reset()
	for size := 0; r.end == nil && b.Rows < batch.MaxRows && size < batch.MaxBytes; b.Rows++ {
		if more, err := r.step(); err != nil {
			r.end = err
			return err
		} else if !more {
			r.end = io.EOF
			break
		}
		size = 0
		for i, v := range b.Columns {
			r.decode(v, i)
			size += len(v.Data)
		}
	}
	if b.Rows == 0 {
		return r.end
	}
	return nil
}

// decode goes by the storage class of each value, since any column can hold any of them.
func (r *rows) decode(v *batch.Vector, i int) {
	switch storage, kind := r.storage(i), v.Type.Kind; {
	case storage == lib.SQLITE_NULL:
		v.AppendNull()
	case storage == lib.SQLITE_INTEGER && kind == batch.BigInt:
		v.Ints = append(v.Ints, r.integer(i))
	case kind == batch.Double && (storage == lib.SQLITE_FLOAT || storage == lib.SQLITE_INTEGER && fitsDouble(r.integer(i))):
		v.Floats = append(v.Floats, r.real(i))
	case storage == lib.SQLITE_TEXT && kind == batch.String, storage >= lib.SQLITE_TEXT && kind == batch.Binary:
		v.AppendBytes(r.bytes(i))
	case storage == lib.SQLITE_BLOB:
		v.AppendMisfit(fmt.Sprintf("X'%X'", r.bytes(i)))
	case kind == batch.Binary || kind == batch.Double:
		v.AppendMisfit(string(r.spell(nil, i)))
	case kind == batch.Date || kind == batch.Timestamp:
		r.decodeTime(v, r.bytes(i))
	default:
		r.text = r.spell(r.text[:0], i)
		db.AppendText(v, r.text)
	}
}

func (r *rows) decodeTime(v *batch.Vector, text []byte) {
	t, ok := batch.ParseTime(text)
	switch day, second := t.Split(); {
	case ok && v.Type.Kind == batch.Timestamp:
		v.Times = append(v.Times, t)
	case ok && second == 0 && t.Nanos == 0:
		v.Ints = append(v.Ints, day)
	case bytes.HasPrefix(text, []byte("0000-00-00")) && len(bytes.Trim(text, "0-:. ")) == 0:
		v.AppendNull()
		r.zeroDates++
	default:
		v.AppendMisfit(string(text))
	}
}

// spell appends a value as text. SQLite's own spelling of a real may drop digits.
func (st *statement) spell(dst []byte, i int) []byte {
	switch st.storage(i) {
	case lib.SQLITE_INTEGER:
		return strconv.AppendInt(dst, st.integer(i), 10)
	case lib.SQLITE_FLOAT:
		return strconv.AppendFloat(dst, st.real(i), 'f', -1, 64)
	}
	return append(dst, st.bytes(i)...)
}
