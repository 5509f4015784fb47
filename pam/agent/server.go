package agent

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/tacit-auth/tacit/internal/socket"
	"github.com/tacit-auth/tacit/pam/api"
)

// maxReply bounds a reply's header and its body, in bytes.
const maxReply = 256 << 10

// server is the agent's client of pam/api.
type server struct {
	socket    string
	transport *http.Transport
}

func newServer(socket string) *server {
	s := &server{socket: socket}
	// A connection for each call, so that a restarted server costs nobody a login.
	s.transport = &http.Transport{
		DialContext:            s.dial,
		DisableKeepAlives:      true,
		DisableCompression:     true,
		MaxResponseHeaderBytes: maxReply,
	}
	return s
}

// dial believes root, the agent's own uid, and the owner of the socket's folder.
// In a shared folder, anybody else could take the name while the server is down.
func (s *server) dial(ctx context.Context, _, _ string) (net.Conn, error) {
	var folder unix.Stat_t
	if err := unix.Stat(filepath.Dir(s.socket), &folder); err != nil {
		return nil, fmt.Errorf("its folder: %w", err)
	}
	conn, err := new(net.Dialer).DialUnix(ctx, "unix", nil, &net.UnixAddr{Net: "unix", Name: s.socket})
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

// Call decodes the server's reply, or returns an error that quotes nothing of it,
// in case the server echoed an answer.
func (s *server) Call(ctx context.Context, path string, message, reply any) error {
	body, err := s.post(ctx, path, message)
	if err != nil {
		return fmt.Errorf("the server at %s: %w\nhint: check that `tacit serve` is running, and read its log", s.socket, err)
	}
	if len(body) > maxReply || json.Unmarshal(body, reply) != nil {
		return s.malformed()
	}
	return nil
}

func (s *server) malformed() error {
	return fmt.Errorf("the server at %s sent a malformed reply\nhint: run the same release as agent and server", s.socket)
}

// call returns a well-formed reply about a PAM request.
func (s *server) call(ctx context.Context, path string, message any) (reply api.Reply, err error) {
	if err = s.Call(ctx, path, message, &reply); err == nil && !wellFormed(reply) {
		err = s.malformed()
	}
	return reply, err
}

func (s *server) post(ctx context.Context, path string, message any) ([]byte, error) {
	body, err := json.Marshal(message)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://localhost"+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := s.transport.RoundTrip(request) // follows no redirect
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("it could not decide (status %d)", response.StatusCode)
	}
	return io.ReadAll(io.LimitReader(response.Body, maxReply+1))
}

func wellFormed(reply api.Reply) bool {
	if reply.Verdict == api.Prompt {
		return reply.Prompt != "" && reply.Request != ""
	}
	_, known := verdicts[reply.Verdict]
	return known && reply.Prompt == "" && reply.Request == ""
}
