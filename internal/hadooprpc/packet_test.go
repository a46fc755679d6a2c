package hadooprpc

import (
	"bytes"
	"slices"
	"testing"
)

func FuzzReadPacket(f *testing.F) {
	f.Add(Packet{slices.Concat(Number(2, StatusFatal), Field(5, "no")), Number(1, 0)}.Bytes())
	f.Add([]byte("HTTP/1.1 400 Bad Request"))
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := ReadPacket(bytes.NewReader(data))
		if err != nil {
			return
		}
		_, _ = p.Exception().IsA("IOException"), p.Result().Field(1).All(3)
		if again, err := ReadPacket(bytes.NewReader(p.Bytes())); err != nil || !slices.EqualFunc(p, again, bytes.Equal) {
			t.Errorf("%x came back as %x, %v", p, again, err)
		}
	})
}
