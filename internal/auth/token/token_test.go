package token

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
)

var sample = File{
	Tokens: map[string]Token{
		"ha-hdfs:prod": {[]byte("\x00\x0betl@EXAMPLE\x00"), []byte("hunter2"), HDFS, "ha-hdfs:prod"},
		"hive":         {bytes.Repeat([]byte{7}, 200), bytes.Repeat([]byte{8}, 70000), Metastore, ""},
	},
	Secrets: map[string][]byte{"password": []byte("p\x00w")},
}

func TestRoundTrip(t *testing.T) {
	f, err := Parse(sample.Bytes())
	if err != nil || !bytes.Equal(f.Bytes(), sample.Bytes()) || string(f.Secrets["password"]) != "p\x00w" {
		t.Fatalf("got %v, %v", f.Tokens, err)
	}
	if found := f.OfKind(HDFS); len(found) != 1 || found[0].Owner() != "etl@EXAMPLE" {
		t.Errorf("the HDFS tokens are %v", found)
	}
	if text := fmt.Sprint(f.Tokens); strings.Contains(text, "hunter2") || strings.Contains(text, "104 117") {
		t.Errorf("a password is printed: %s", text)
	}
}

func TestACutFileIsRefused(t *testing.T) {
	data := sample.Bytes()
	for _, n := range []int{0, 4, 5, 6, 20, 300, len(data) - 1} {
		if _, err := Parse(data[:n]); err == nil {
			t.Errorf("the first %d bytes were accepted", n)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(File{Tokens: map[string]Token{"a": sample.Tokens["ha-hdfs:prod"]}, Secrets: sample.Secrets}.Bytes())
	f.Add([]byte("HDTS\x01\x08\x12\x06\x0a\x01k\x1a\x01v"))
	f.Fuzz(func(t *testing.T, data []byte) {
		first, err := Parse(data)
		if err != nil {
			return
		}
		if again, err := Parse(first.Bytes()); err != nil || !bytes.Equal(again.Bytes(), first.Bytes()) {
			t.Errorf("%x does not survive rewriting: %v", data, err)
		}
	})
}
