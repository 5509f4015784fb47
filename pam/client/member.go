package client

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"github.com/tacit-auth/tacit/pam/api"
)

// StateDir is where a host keeps what outlasts its agent, below the root of its files.
const StateDir = "var/lib/tacit-host"

const (
	memberFile, caFile = "fleet.json", "ca.pem"
	// A connection that comes too late for its own call is kept for the next.
	connectPatience = 5 * time.Second
	// idleLife is longer than the time between check-ins, and shorter than the server's patience.
	idleLife = 100 * time.Second
)

// Member is a host that has joined a fleet.
type Member struct {
	*Client
	Host string
	// Dir holds its state.
	Dir string
}

// saved is the text of memberFile.
type saved struct {
	Server string `json:"server"`
	// OwnCA says that caFile, and not the system's roots, vouches for the server.
	OwnCA      bool   `json:"own_ca"`
	Host       string `json:"host"`
	Credential string `json:"credential"`
}

// Remote returns a client that has no credential yet. Ca holds the certificates that vouch
// for the server, or is nil for the system's. There is no way to skip verification.
func Remote(server string, ca []byte) (*Client, error) {
	u, err := url.Parse(strings.TrimSuffix(server, "/"))
	if err != nil || u.Scheme != "https" || u.Hostname() == "" || *u != (url.URL{Scheme: u.Scheme, Host: u.Host}) {
		return nil, errors.New("the server's address must be https://HOST or https://HOST:PORT\nhint: it is the issuer in the server's tacit.toml")
	}
	verified := &tls.Config{MinVersion: tls.VersionTLS12, ClientSessionCache: tls.NewLRUClientSessionCache(1)}
	if ca != nil {
		if verified.RootCAs = x509.NewCertPool(); !verified.RootCAs.AppendCertsFromPEM(ca) {
			return nil, errors.New("the CA file holds no certificate\nhint: it must be in PEM form, which begins with -----BEGIN CERTIFICATE-----")
		}
	}
	return &Client{
		Name: u.String(), base: u.String(), ca: ca, hint: "check the network, the server's certificate, and that `tacit serve` is running there",
		transport: &http.Transport{
			DialContext: (&net.Dialer{Timeout: connectPatience}).DialContext, TLSClientConfig: verified, TLSHandshakeTimeout: connectPatience,
			IdleConnTimeout: idleLife, DisableCompression: true, MaxResponseHeaderBytes: MaxReply,
		},
	}, nil
}

// Load returns the membership that [Client.Join] kept in dir, or nil if the host has not joined.
func Load(dir string) (*Member, error) {
	path := filepath.Join(dir, memberFile)
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("%w\nhint: run this as root", err)
	}
	if info.Mode().Perm()&0o077 != 0 {
		return nil, fmt.Errorf("the credential in %s is open to other accounts\nhint: chmod 600 %[1]s; if one may have read it, revoke the host and join again", path)
	}
	var s saved
	var ca []byte
	m := &Member{Dir: dir}
	text, err := os.ReadFile(path)
	if err == nil && (json.Unmarshal(text, &s) != nil || s.Credential == "") {
		err = errors.New("it is damaged\nhint: revoke the host, and run `tacit host join --replace`")
	}
	if err == nil && s.OwnCA {
		ca, err = os.ReadFile(filepath.Join(dir, caFile))
	}
	if err == nil {
		m.Client, err = Remote(s.Server, ca)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	m.Host, m.credential = s.Host, s.Credential
	return m, nil
}

// HasJoined reports whether dir holds a membership, usable or not.
func HasJoined(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, memberFile))
	return err == nil
}

// Join spends a token at a [Remote] server, and keeps the credential in dir, in place of any other.
func (c *Client) Join(ctx context.Context, dir, token string) (joined api.Joined, err error) {
	defer c.Close()
	// What can fail on this side does so before the token is spent.
	var draft *renameio.PendingFile
	if err = os.MkdirAll(dir, 0o700); err == nil {
		draft, err = renameio.NewPendingFile(filepath.Join(dir, memberFile), renameio.WithTempDir(dir), renameio.WithStaticPermissions(0o600))
	}
	if err != nil {
		return joined, fmt.Errorf("%w\nhint: run this as root", err)
	}
	defer draft.Cleanup() //nolint:errcheck // It removes a draft that was not used.

	err = c.Call(ctx, api.JoinPath, api.Join{Token: token}, &joined)
	if unverified, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return joined, fmt.Errorf("the server at %s is not believed, and was not given the token: %w\n"+
			"hint: use the name that is in its certificate, and give your own CA with --ca FILE", c.Name, unverified.Err)
	} else if err != nil {
		return joined, err
	} else if joined.Host == "" || joined.Credential == "" {
		return joined, c.Malformed()
	}
	if c.ca != nil {
		err = renameio.WriteFile(filepath.Join(dir, caFile), c.ca, 0o600)
	}
	if err == nil {
		err = json.NewEncoder(draft).Encode(saved{Server: c.Name, OwnCA: c.ca != nil, Host: joined.Host, Credential: joined.Credential})
	}
	if err == nil {
		err = draft.CloseAtomicallyReplace()
	}
	if err != nil {
		return joined, fmt.Errorf("the credential could not be saved: %w\nhint: on the server, revoke %s and invite it again", err, joined.Host)
	}
	return joined, nil
}
