package parquet

import (
	"errors"
	"io"
	"reflect"

	"github.com/parquet-go/parquet-go/encoding/thrift"
)

var compact = &thrift.CompactProtocol{}

// An encodedStruct is written as the bytes that it holds. It is never read or left out.
type encodedStruct struct{ Bytes []byte }

func (encodedStruct) Type() thrift.Type                                   { return thrift.STRUCT }
func (encodedStruct) DecodeFunc(thrift.DecodeFuncCache) thrift.DecodeFunc { return nil }
func (encodedStruct) NullFunc() thrift.NullFunc                           { return nil }

func (encodedStruct) EncodeFunc(thrift.EncodeFuncCache) thrift.EncodeFunc {
	return func(w thrift.Writer, v reflect.Value, _ thrift.Flags) error {
		_, err := w.Writer().Write(v.Field(0).Bytes())
		return err
	}
}

// maxThriftDepth is several times as deep as Parquet's metadata goes.
const maxThriftDepth = 32

var errThriftShape = errors.New("the metadata is not shaped like Parquet's")

// decodeThrift reads one struct from r into v.
func decodeThrift(r io.Reader, v any) error {
	return thrift.NewDecoder(&shallowReader{protocolReader: compact.NewReader(r), open: []int32{1}}).Decode(v)
}

type protocolReader = thrift.Reader

// A shallowReader limits nesting. The library skips unknown fields by recursion,
// so a run of the wrong byte would overflow the stack.
type shallowReader struct {
	protocolReader
	open []int32 // the structs left to read at each level
}

func (r *shallowReader) ReadField() (thrift.Field, error) {
	f, err := r.protocolReader.ReadField()
	switch last := len(r.open) - 1; {
	case err != nil:
	case last < 0 || last >= maxThriftDepth || f.Type == thrift.MAP || f.Type == thrift.SET:
		err = errThriftShape
	case f.Type == thrift.STRUCT:
		r.open = append(r.open, 1)
	case f.Type == thrift.STOP:
		if r.open[last]--; r.open[last] == 0 {
			r.open = r.open[:last]
		}
	}
	return f, err
}

func (r *shallowReader) ReadList() (thrift.List, error) {
	l, err := r.protocolReader.ReadList()
	switch {
	case err != nil:
	case l.Type == thrift.LIST || l.Type == thrift.MAP || l.Type == thrift.SET:
		err = errThriftShape
	case l.Type == thrift.STRUCT && l.Size > 0:
		r.open = append(r.open, l.Size)
	}
	return l, err
}
