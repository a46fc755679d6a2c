// Package token reads and writes Hadoop's token files, in which Oozie and YARN
// hand delegation tokens and secret keys to a process.
package token

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"ladle/internal/smallfile"
	"ladle/internal/writable"
)

// FileVariable is the environment variable that names a process's token file.
const FileVariable = "HADOOP_TOKEN_FILE_LOCATION"

// The kinds of token that Ladle logs in with.
const (
	HDFS      = "HDFS_DELEGATION_TOKEN"
	Metastore = "HIVE_DELEGATION_TOKEN"
)

const (
	magic = "HDTS"
	// The layouts that can follow the magic.
	writableFormat = 0
	protobufFormat = 1
)

// A Token lets its holder act as its owner towards one service.
type Token struct {
	Identifier, Password []byte
	Kind, Service        string
}

// String leaves the password out.
func (t Token) String() string { return fmt.Sprintf("%s for %q", t.Kind, t.Service) }

var errDamaged = errors.New("it is cut short or damaged")

// Owner is the user or principal that a delegation token stands for.
func (t Token) Owner() string {
	r := writable.Cursor{Rest: t.Identifier}
	r.Bytes(1) // the version
	return string(r.Text())
}

// A File holds tokens and secret keys, each by its alias.
type File struct {
	Tokens  map[string]Token
	Secrets map[string][]byte
}

// OfKind lists the tokens of one kind, in the order of their aliases.
func (f File) OfKind(kind string) []Token {
	var found []Token
	for _, alias := range slices.Sorted(maps.Keys(f.Tokens)) {
		if t := f.Tokens[alias]; t.Kind == kind {
			found = append(found, t)
		}
	}
	return found
}

// ReadFile parses the token file at a local path.
func ReadFile(path string) (File, error) {
	data, err := smallfile.Read(path)
	if err != nil {
		return File{}, fmt.Errorf("read the token file: %w", err)
	}
	f, err := Parse(data)
	if err != nil {
		return File{}, fmt.Errorf("token file %s: %w", path, err)
	}
	return f, nil
}

// Parse reads either of the layouts that Hadoop writes. The result shares data's memory.
func Parse(data []byte) (File, error) {
	body, ok := bytes.CutPrefix(data, []byte(magic))
	if !ok || len(body) == 0 {
		return File{}, errors.New("it is not a Hadoop token file, such as hdfs fetchdt writes")
	}
	f := File{Tokens: map[string]Token{}, Secrets: map[string][]byte{}}
	switch body[0] {
	case writableFormat:
		return f, f.parseWritable(body[1:])
	case protobufFormat:
		return f, f.parseProtobuf(body[1:])
	}
	return File{}, fmt.Errorf("it has format %d, and Ladle knows only 0 and 1", body[0])
}

func (f File) parseWritable(body []byte) error {
	r := writable.Cursor{Rest: body}
	count := func() int64 {
		n := r.VInt()
		r.Failed = r.Failed || n < 0
		return n
	}
	for n := count(); n > 0 && !r.Failed; n-- {
		alias := string(r.Text())
		f.Tokens[alias] = Token{Identifier: r.Text(), Password: r.Text(), Kind: string(r.Text()), Service: string(r.Text())}
	}
	for n := count(); n > 0 && !r.Failed; n-- {
		alias := string(r.Text())
		f.Secrets[alias] = r.Text()
	}
	if r.Failed {
		return errDamaged
	}
	return nil
}

// parseProtobuf reads a CredentialsProto of Hadoop's Security.proto.
func (f File) parseProtobuf(body []byte) error {
	message, n := protowire.ConsumeBytes(body)
	lists, err := fields(message)
	if n < 0 || err != nil {
		return errDamaged
	}
	for _, pair := range slices.Concat(lists[1], lists[2]) {
		entry, err := fields(pair)
		t, badToken := fields(entry.last(2))
		if err != nil || badToken != nil {
			return errDamaged
		}
		if alias := string(entry.last(1)); len(t) > 0 {
			f.Tokens[alias] = Token{t.last(1), t.last(2), string(t.last(3)), string(t.last(4))}
		} else {
			f.Secrets[alias] = entry.last(3)
		}
	}
	return nil
}

// byTag holds the fields of a message that has only strings and messages.
type byTag map[protowire.Number][][]byte

func fields(message []byte) (byTag, error) {
	all := byTag{}
	for len(message) > 0 {
		tag, kind, n := protowire.ConsumeTag(message)
		if n < 0 || kind != protowire.BytesType {
			return nil, errDamaged
		}
		value, size := protowire.ConsumeBytes(message[n:])
		if size < 0 {
			return nil, errDamaged
		}
		all[tag], message = append(all[tag], value), message[n+size:]
	}
	return all, nil
}

func (b byTag) last(tag protowire.Number) []byte {
	if values := b[tag]; len(values) > 0 {
		return values[len(values)-1]
	}
	return nil
}

// Bytes spells f in the layout that every version of Hadoop reads.
func (f File) Bytes() []byte {
	data := writable.AppendVInt(append([]byte(magic), writableFormat), int64(len(f.Tokens)))
	for _, alias := range slices.Sorted(maps.Keys(f.Tokens)) {
		t := f.Tokens[alias]
		for _, part := range [][]byte{[]byte(alias), t.Identifier, t.Password, []byte(t.Kind), []byte(t.Service)} {
			data = writable.AppendText(data, part)
		}
	}
	data = writable.AppendVInt(data, int64(len(f.Secrets)))
	for _, alias := range slices.Sorted(maps.Keys(f.Secrets)) {
		data = writable.AppendText(writable.AppendText(data, alias), f.Secrets[alias])
	}
	return data
}
