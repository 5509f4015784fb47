package client

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/tacit-auth/tacit/internal/socket"
)

// Local returns a client of the server that listens on a unix socket.
func Local(path string) *Client {
	return &Client{
		Name: path, base: "http://localhost", hint: "check that `tacit serve` is running, and read its log",
		// A connection for each call, so that a restarted server costs nobody a login.
		transport: &http.Transport{
			DialContext:       func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx, path) },
			DisableKeepAlives: true, DisableCompression: true, MaxResponseHeaderBytes: MaxReply,
		},
	}
}

// dial believes root, the agent's own uid, and the owner of the socket's folder.
// In a shared folder, anybody else could take the name while the server is down.
func dial(ctx context.Context, path string) (net.Conn, error) {
	var folder unix.Stat_t
	if err := unix.Stat(filepath.Dir(path), &folder); err != nil {
		return nil, fmt.Errorf("its folder: %w", err)
	}
	conn, err := new(net.Dialer).DialUnix(ctx, "unix", nil, &net.UnixAddr{Net: "unix", Name: path})
	if err != nil {
		return nil, err
	}
	peer, err := socket.Peer(conn)
	if err == nil && peer.Uid != 0 && peer.Uid != folder.Uid && int(peer.Uid) != os.Geteuid() {
		err = fmt.Errorf("uid %d listens there, but does not own the socket's folder", peer.Uid)
	}
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}
