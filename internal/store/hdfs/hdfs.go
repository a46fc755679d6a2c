// Package hdfs stores files in the Hadoop Distributed File System.
//
// A cancelled context ends a call that only looks. A call that changes
// something runs to its end once begun, so that its outcome is known.
package hdfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"ladle/internal/hadoopconf"
	"ladle/internal/store"
)

// The umask narrows these.
const (
	fileMode = 0o666
	dirMode  = 0o777
)

// A fileSystem is one client of a NameNode, with one lease for all the files that it is writing.
type fileSystem struct {
	client   *hdfs.Client
	root     string // hdfs://authority
	settings settings
	close    func() error
}

// Dial connects to the file system with this authority, as Authority spells it.
func Dial(ctx context.Context, conf *hadoopconf.Conf, authority string) (store.FS, error) {
	s, err := readSettings(conf, authority)
	if err != nil {
		return nil, err
	}
	f, err := dial(ctx, "hdfs://"+authority, s)
	if err != nil {
		return nil, err
	}
	return f, nil
}

func dial(ctx context.Context, root string, s settings) (*fileSystem, error) {
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	client, err := hdfs.NewClient(hdfs.ClientOptions{
		Addresses:           []string{root}, // a link knows the real ones
		User:                s.user,
		UseDatanodeHostname: s.dataNodesByName,
		NamenodeDialFunc: func(context.Context, string, string) (net.Conn, error) {
			return &link{life: life, settings: s}, life.Err()
		},
		DatanodeDialFunc: func(_ context.Context, network, address string) (net.Conn, error) {
			socket, err := (&net.Dialer{Timeout: s.dataNodeTimeout}).DialContext(life, network, address)
			return watchedConn{socket, s.dataNodeTimeout}, err
		},
	})
	if err != nil {
		end()
		return nil, fmt.Errorf("connect to %s: %w", root, err)
	}
	f := &fileSystem{client: client, root: root, settings: s, close: sync.OnceValue(func() error {
		end()
		return client.Close()
	})}
	// The first call shows that this is a NameNode. The library also keeps the answer without a lock, so it must come now.
	defaults, err := look(ctx, client.ServerDefaults)
	if err != nil {
		f.Close()
		return nil, f.explain("connect to", "", err)
	}
	f.settings.confirmed = true
	f.settings.replication = cmp.Or(s.replication, defaults.Replication)
	f.settings.blockSize = cmp.Or(s.blockSize, defaults.BlockSize)
	return f, nil
}

// A watchedConn fails when a DataNode falls silent.
type watchedConn struct {
	net.Conn
	timeout time.Duration
}

func (c watchedConn) Read(p []byte) (int, error) {
	if err := c.SetReadDeadline(time.Now().Add(c.timeout)); err != nil {
		return 0, err
	}
	return c.Conn.Read(p)
}

func (c watchedConn) Write(p []byte) (int, error) {
	if err := c.SetWriteDeadline(time.Now().Add(c.timeout)); err != nil {
		return 0, err
	}
	return c.Conn.Write(p)
}

// look runs a call that changes nothing, and leaves it behind if ctx ends first.
func look[T any](ctx context.Context, call func() (T, error)) (T, error) {
	var result, none T
	if ctx.Err() != nil {
		return none, context.Cause(ctx)
	}
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = call()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}

// change runs a call that changes something, unless ctx has ended.
func change(ctx context.Context, call func() error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return call()
}

func (f *fileSystem) stat(ctx context.Context, path string) (fs.FileInfo, error) {
	return look(ctx, func() (fs.FileInfo, error) { return f.client.Stat(path) })
}

func status(info fs.FileInfo) *hdfs.FileStatus {
	s, _ := info.Sys().(*hdfs.FileStatus)
	return s
}

// refuseErasureCoding guards against the library, which would take striped blocks for plain ones.
func refuseErasureCoding(info fs.FileInfo) error {
	if policy := status(info).GetEcPolicy(); policy != nil {
		return errors.New("erasure coding is not supported: use a replicated directory (hdfs ec -setPolicy -replicate -path DIR)")
	}
	return nil
}

func (f *fileSystem) Stat(ctx context.Context, path string) (store.Entry, error) {
	info, err := f.stat(ctx, path)
	if err != nil {
		return store.Entry{}, f.explain("stat", path, err)
	}
	return store.EntryOf(info), nil
}

func (f *fileSystem) List(ctx context.Context, dir string) ([]store.Entry, error) {
	infos, err := look(ctx, func() ([]fs.FileInfo, error) { return f.client.ReadDir(dir) })
	entries := make([]store.Entry, len(infos))
	for i, info := range infos {
		entries[i] = store.EntryOf(info)
	}
	// The NameNode compares names as signed bytes.
	slices.SortFunc(entries, func(a, b store.Entry) int { return cmp.Compare(a.Name, b.Name) })
	return entries, f.explain("list", dir, err)
}

func (f *fileSystem) MkdirAll(ctx context.Context, dir string) error {
	return f.explain("mkdir", dir, change(ctx, func() error { return f.client.MkdirAll(dir, dirMode&^f.settings.umask) }))
}

// Rename does not overwrite, though the library's does: see amendments.
func (f *fileSystem) Rename(ctx context.Context, from, to string) error {
	err := change(ctx, func() error { return f.client.Rename(from, to) })
	// Between a file and a directory, the refusal has no class of its own.
	if threw(err, "IOException") {
		if _, err := f.stat(ctx, to); err == nil {
			return f.explain("rename", from+" to "+to, fs.ErrExist)
		}
	}
	return f.explain("rename", from+" to "+to, err)
}

func (f *fileSystem) Remove(ctx context.Context, path string) error {
	return f.explain("remove", path, change(ctx, func() error { return f.client.Remove(path) }))
}

func (f *fileSystem) RemoveAll(ctx context.Context, path string) error {
	return f.explain("remove", path, change(ctx, func() error { return f.client.RemoveAll(path) }))
}

func (f *fileSystem) Close() error { return f.close() }
