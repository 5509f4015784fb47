package oidc

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/zitadel/oidc/v3/pkg/oidc"

	"github.com/tacit-auth/tacit/core/config"
	"github.com/tacit-auth/tacit/core/store"
)

const (
	logoutTokenLife = 2 * time.Minute
	logoutPatience  = 5 * time.Second
	logoutPause     = time.Second
)

var backChannel = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// tellClients sends a logout token to each client of a session that takes them
// (Back-Channel Logout 1.0). It carries on if the browser hangs up.
func (p *Provider) tellClients(ctx context.Context, who *person) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), logoutPatience)
	defer cancel()
	var sent sync.WaitGroup
	for _, id := range who.State.Clients {
		if client, _ := p.client(id); client.BackchannelLogoutURI != "" {
			sent.Go(func() {
				if err := p.tell(ctx, client, who); err != nil {
					p.log.Error("a client was not told of a logout", "client", id, "error", err)
				}
			})
		}
	}
	sent.Wait()
}

// tell tries until ctx ends, or the client has answered with anything but a server error.
func (p *Provider) tell(ctx context.Context, client config.Client, who *person) error {
	var token string
	if err := p.store.Read(ctx, func(tx *store.Tx) error {
		ring, err := p.keys.Ring(tx)
		if err == nil {
			token, err = ring.Sign("logout+jwt", oidc.NewLogoutTokenClaims(
				p.config.Issuer, who.subject, oidc.Audience{client.ID}, tx.Now.Add(logoutTokenLife), store.NewToken(), who.ID(), 0))
		}
		return err
	}); err != nil {
		return err
	}
	for {
		status, err := post(ctx, client.BackchannelLogoutURI, url.Values{"logout_token": {token}})
		if err == nil && status != http.StatusOK && status != http.StatusNoContent {
			err = fmt.Errorf("it answered with status %d", status)
		}
		if status != 0 && status < http.StatusInternalServerError {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(logoutPause):
		}
	}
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
