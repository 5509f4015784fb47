// Package durable makes private files that a crash leaves whole or absent.
package durable

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

// Create writes a new file. It never replaces one.
func Create(path string, content []byte) error {
	return Build(path, func(draft string) error { return os.WriteFile(draft, content, 0o600) })
}

// Build is [Create] for a file that fill writes under another name, where it finds an empty one.
// What root makes belongs to the folder's owner, so that the server's account can use it.
func Build(path string, fill func(draft string) error) error {
	return write(path, filepath.Dir(path), fill, os.Link)
}

// Replace changes a file's content, and keeps its owner.
func Replace(path string, content []byte) error {
	return write(path, path, func(draft string) error { return os.WriteFile(draft, content, 0o600) }, os.Rename)
}

func write(path, ownedLike string, fill func(string) error, publish func(from, to string) error) error {
	draft, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"-*")
	if failed, ok := errors.AsType[*os.PathError](err); ok { // The draft's name would mean nothing to the reader.
		return fmt.Errorf("cannot make a file in the folder %s: %w", filepath.Dir(path), failed.Err)
	} else if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	defer draft.Close()
	if err := fill(draft.Name()); err != nil {
		return err
	}
	if os.Geteuid() == 0 {
		info, err := os.Stat(ownedLike)
		if err != nil {
			return err
		}
		owner := info.Sys().(*syscall.Stat_t)
		if err := draft.Chown(int(owner.Uid), int(owner.Gid)); err != nil {
			return err
		}
	}
	if err := draft.Sync(); err != nil {
		return err
	}
	if err := publish(draft.Name(), path); err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// Lock waits until no other process holds the lock on a folder.
func Lock(dir string) (unlock func(), err error) {
	file, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return func() { _ = file.Close() }, nil
}
