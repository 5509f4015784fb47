package server

import (
	"context"
	"crypto/sha256"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/tacit-auth/tacit/core/fleet"
	"github.com/tacit-auth/tacit/core/store"
	"github.com/tacit-auth/tacit/pam/api"
	"github.com/tacit-auth/tacit/web"
)

// seenEvery keeps a host's calls from each costing a write.
const seenEvery = 10 * time.Minute

// Fleet serves joined hosts, and those that come to join, on every path under /v1/.
// It knows each by its credential, and limits the rate of each. The caller must
// see to TLS, and to RemoteAddr being the caller's own.
func (s *Server) Fleet() http.Handler {
	limits := newLimits()
	mux := s.calls(func(r *http.Request) (*caller, error) { return s.authenticate(r, limits) })
	mux.Handle("POST "+api.JoinPath, s.respond(func(r *http.Request) (any, error) { return s.join(r, limits) }))
	return mux
}

// authenticate asks the store at every call, so a revocation holds at once on every replica.
func (s *Server) authenticate(r *http.Request, limits *limits) (*caller, error) {
	credential, _ := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	id := sha256.Sum256([]byte(credential))
	if !limits.admit(id, r) {
		return nil, errTooMany
	}
	var host store.Host
	err := s.Challenges.Store.Read(r.Context(), func(tx *store.Tx) (err error) {
		host, err = tx.HostWith(credential)
		return err
	})
	if errors.Is(err, store.ErrNotFound) || err == nil && host.Name == s.Desktops.Host {
		limits.fail(id, r)
		return nil, errStranger
	} else if err != nil {
		return nil, err
	}
	limits.know(id)
	return s.callerAt(host), nil
}

// see notes that a host is alive. That may fail, as on a full disk, and its check-in still be answered.
func (c *caller) see(ctx context.Context) {
	if c.Challenges.Store.Now().Sub(c.host.SeenAt) < seenEvery {
		return
	}
	if err := c.Challenges.Store.Write(ctx, func(tx *store.Tx) error { return tx.SeeHost(c.host.Name) }); err != nil && ctx.Err() == nil {
		c.Challenges.Log.Warn("a host's check-in was not noted", "host", c.host.Name, "error", err)
	}
}

func (s *Server) join(r *http.Request, limits *limits) (joined api.Joined, err error) {
	if !limits.admit(credentialID{}, r) {
		return joined, errTooMany
	}
	var call api.Join
	if err = decode(r, maxJoin, &call); err == nil {
		// A stranger's guess must not queue among the writers.
		err = s.Challenges.Store.Read(r.Context(), func(tx *store.Tx) error {
			_, err := fleet.Invited(tx, call.Token)
			return err
		})
	}
	if err != nil {
		limits.fail(credentialID{}, r)
		return joined, err
	}
	err = s.Challenges.Store.Write(r.Context(), func(tx *store.Tx) error {
		host, credential, err := fleet.Join(tx, call.Token, s.Desktops.Host, web.Address(r))
		joined = api.Joined{Host: host.Name, Groups: host.Groups, Credential: credential}
		return err
	})
	return joined, err
}
