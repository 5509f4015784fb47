package oidc

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/zitadel/oidc/v3/pkg/oidc"

	"github.com/tacit-auth/tacit/core/config"
	"github.com/tacit-auth/tacit/core/session"
	"github.com/tacit-auth/tacit/core/store"
	"github.com/tacit-auth/tacit/internal/admission"
	"github.com/tacit-auth/tacit/oidc/signing"
)

const (
	logoutTokenLife = 2 * time.Minute
	logoutPatience  = 5 * time.Second
)

var backChannel = &http.Client{
	Timeout: logoutPatience, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// SendLogouts tells clients of the logouts that they are still owed (Back-Channel
// Logout 1.0). Every replica may call it at once. It finishes what it has begun, even if ctx ends.
func (p *Provider) SendLogouts(ctx context.Context) error {
	return p.sendLogouts(ctx, p.config.Clients, "")
}

// tellClients sends a session's logouts at once, so that an application has heard before the browser is back there.
func (p *Provider) tellClients(ctx context.Context, who *person) {
	admission.Leave(ctx)
	listeners := slices.DeleteFunc(slices.Clone(p.config.Clients), func(c config.Client) bool { return who.State.Listeners[c.ID] == "" })
	if err := p.sendLogouts(ctx, listeners, who.ID()); err != nil {
		p.log.Warn("a logout is left for later", "error", err)
	}
}

func (p *Provider) sendLogouts(ctx context.Context, clients []config.Client, sessionID string) error {
	ctx = context.WithoutCancel(ctx)
	var owed []config.Client
	if clients = slices.DeleteFunc(slices.Clone(clients), func(c config.Client) bool { return c.BackchannelLogoutURI == "" }); len(clients) == 0 {
		return nil
	}
	if err := p.store.Read(ctx, func(tx *store.Tx) error {
		for _, client := range clients {
			if is, err := session.Owed(tx, client.ID, sessionID); err != nil {
				return err
			} else if is {
				owed = append(owed, client)
			}
		}
		return nil
	}); err != nil {
		return err
	}
	var sent sync.WaitGroup
	failures := make([]error, len(owed))
	for i, client := range owed {
		sent.Go(func() { failures[i] = p.sendTo(ctx, client, sessionID) })
	}
	sent.Wait()
	return errors.Join(failures...)
}

func (p *Provider) sendTo(ctx context.Context, client config.Client, sessionID string) error {
	var logouts []session.Logout
	var ring signing.Ring
	if err := p.store.Write(ctx, func(tx *store.Tx) (err error) {
		if ring, err = p.keys.Ring(tx); err == nil {
			logouts, err = session.Claim(tx, client.ID, sessionID)
		}
		return err
	}); err != nil {
		return err
	}
	var sent sync.WaitGroup
	settled := make([]string, len(logouts))
	for i, logout := range logouts {
		sent.Go(func() {
			if p.tell(ctx, client, ring, logout) {
				settled[i] = logout.ID
			}
		})
	}
	sent.Wait()
	return p.store.Write(ctx, func(tx *store.Tx) error { return session.Settle(tx, client.ID, settled) })
}

// tell reports whether the client's answer is its last word.
func (p *Provider) tell(ctx context.Context, client config.Client, ring signing.Ring, logout session.Logout) bool {
	token, err := ring.Sign("logout+jwt", oidc.NewLogoutTokenClaims(
		p.config.Issuer, logout.Subject, oidc.Audience{client.ID}, p.store.Now().Add(logoutTokenLife), store.NewToken(), logout.SessionID, 0))
	var status int
	if err == nil {
		status, err = post(ctx, client.BackchannelLogoutURI, url.Values{"logout_token": {token}})
	}
	switch {
	case err != nil:
		p.log.Warn("a client was not told of a logout, and is tried again", "client", client.ID, "error", err)
	case status >= http.StatusInternalServerError || status == http.StatusTooManyRequests:
		p.log.Warn("a client was not told of a logout, and is tried again", "client", client.ID, "status", status)
	case status != http.StatusOK && status != http.StatusNoContent:
		p.log.Error("a client refused a logout", "client", client.ID, "status", status)
		return true
	default:
		return true
	}
	return false
}

func post(ctx context.Context, uri string, form url.Values) (status int, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, uri, strings.NewReader(form.Encode()))
	if err != nil {
		return 0, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := backChannel.Do(request)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}
