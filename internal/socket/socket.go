// Package socket makes the private unix sockets of the agent and the server.
package socket

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// maxSocketPath is the room in sockaddr_un, less the NUL: unix(7).
const maxSocketPath = len(unix.RawSockaddrUnix{}.Path) - 1

// CheckPath refuses a path that cannot name a private socket.
func CheckPath(whose, path string) error {
	switch {
	// Go takes these for the abstract namespace, where no file mode protects a socket.
	case path == "" || strings.HasPrefix(path, "@"):
		return fmt.Errorf("the %s's socket %q is not a file's path", whose, path)
	case len(path) > maxSocketPath:
		return fmt.Errorf("the path of the %s's socket, %s, is longer than Linux's limit of %d bytes\nhint: choose a shorter one",
			whose, path, maxSocketPath)
	}
	return nil
}

// Listen makes a socket that only this uid and root can open.
func Listen(ctx context.Context, path string) (*net.UnixListener, error) {
	// Linux gives the file the mode that the socket had when it was bound, so
	// there is no moment at which others could connect.
	config := net.ListenConfig{Control: func(_, _ string, raw syscall.RawConn) error {
		return control(raw, func(fd int) error { return unix.Fchmod(fd, 0o600) })
	}}
	var listener net.Listener
	err := os.MkdirAll(filepath.Dir(path), 0o755) //nolint:gosec // Screen lockers must reach the agent's sockets.
	if err == nil {
		err = removeStale(path)
	}
	if err == nil {
		listener, err = config.Listen(context.WithoutCancel(ctx), "unix", path)
	}
	if errors.Is(err, fs.ErrPermission) {
		return nil, fmt.Errorf("%w\nhint: run this as root, or give it a socket in a folder of your own", err)
	} else if err != nil {
		return nil, err
	}
	return listener.(*net.UnixListener), nil
}

// removeStale removes a socket that nothing listens on, and no other file.
func removeStale(path string) error {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if info.Mode().Type() != fs.ModeSocket {
		return fmt.Errorf("%s exists and is not a socket\nhint: move it away, or choose another path", path)
	}
	conn, err := net.Dial("unix", path)
	switch {
	case errors.Is(err, unix.ECONNREFUSED):
		return os.Remove(path)
	case err == nil:
		_ = conn.Close()
	case !errors.Is(err, unix.EAGAIN): // a live listener's full backlog
		return err
	}
	return fmt.Errorf("another process is listening on %s\nhint: stop it first, or choose another path", path)
}

// Share lets every account open a socket. Its listener must ask who each peer is.
func Share(path string) error { return os.Chmod(path, 0o666) } //nolint:gosec // As it says.

// Peer returns the process and the effective uid that the other end had when it
// connected or listened, on the kernel's word.
func Peer(conn *net.UnixConn) (unix.Ucred, error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return unix.Ucred{}, err
	}
	var peer *unix.Ucred
	err = control(raw, func(fd int) (err error) {
		peer, err = unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
		return err
	})
	if err != nil {
		return unix.Ucred{}, fmt.Errorf("reading the peer's uid: %w", err)
	}
	return *peer, nil
}

func control(raw syscall.RawConn, call func(fd int) error) error {
	var failed error
	err := raw.Control(func(fd uintptr) { failed = call(int(fd)) })
	return errors.Join(err, failed)
}
