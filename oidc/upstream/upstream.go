// Package upstream signs people in at the identity provider that a company already has.
package upstream

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/tacit-auth/tacit/core/config"
	"github.com/tacit-auth/tacit/core/identity"
	"github.com/tacit-auth/tacit/core/store"
)

const (
	patience = 10 * time.Second
	// AnyAge is sent as max_age where none is wanted, because only max_age obliges a
	// provider to say when the person signed in.
	AnyAge = 365 * 24 * time.Hour
)

// ErrDown means that the upstream gave no usable answer.
var ErrDown = errors.New("the upstream cannot be reached")

// DeniedError is the OAuth error with which the upstream sent the browser back.
type DeniedError string

func (e DeniedError) Error() string { return fmt.Sprintf("the upstream answered %.64q", string(e)) }

// Client is Tacit as a relying party.
type Client struct {
	Config      *config.Upstream
	RedirectURI string
	Now         func() time.Time
}

// Ask is what one sign-in is asked for.
type Ask struct {
	MaxAge    time.Duration
	Prompt    string
	LoginHint string
	// Factor asks for an acr that counts as a fallback factor.
	Factor bool
}

// Secrets are kept from [Client.Begin] until [Client.Finish].
type Secrets struct {
	Nonce    string `json:"nonce"`
	Verifier string `json:"verifier"`
}

// SignIn is what the upstream has vouched for.
type SignIn struct {
	identity.Seen
	AMR []string
	// At is when the person signed in, on our clock. It is zero if the upstream does not say.
	At time.Time
}

// discover asks every time, so that an outage shows on Tacit's page rather than as
// a browser's error, and so that the upstream may be down when Tacit starts.
func (c *Client) discover(ctx context.Context) (*oidc.Provider, *oauth2.Config, error) {
	provider, err := oidc.NewProvider(ctx, c.Config.Issuer)
	if err != nil {
		return nil, nil, fmt.Errorf("%w: %w", ErrDown, err)
	}
	return provider, &oauth2.Config{
		ClientID: c.Config.ClientID, ClientSecret: c.Config.ClientSecret, Endpoint: provider.Endpoint(),
		RedirectURL: c.RedirectURI, Scopes: c.Config.Scopes,
	}, nil
}

func bounded(ctx context.Context) context.Context {
	return oidc.ClientContext(ctx, &http.Client{Timeout: patience})
}

// Begin returns where to send the browser.
func (c *Client) Begin(ctx context.Context, state string, ask Ask) (string, Secrets, error) {
	_, oauth, err := c.discover(bounded(ctx))
	if err != nil {
		return "", Secrets{}, err
	}
	secrets := Secrets{Nonce: store.NewToken(), Verifier: oauth2.GenerateVerifier()}
	options := []oauth2.AuthCodeOption{oidc.Nonce(secrets.Nonce), oauth2.S256ChallengeOption(secrets.Verifier)}
	parameters := map[string]string{"max_age": strconv.Itoa(int(ask.MaxAge.Seconds())), "prompt": ask.Prompt, "login_hint": ask.LoginHint}
	if ask.Factor {
		parameters["acr_values"] = strings.Join(c.Config.FallbackACR, " ")
	}
	for name, value := range parameters {
		if value != "" {
			options = append(options, oauth2.SetAuthURLParam(name, value))
		}
	}
	return oauth.AuthCodeURL(state, options...), secrets, nil
}

// Finish checks the answer that the browser brought back. The caller has checked its state.
func (c *Client) Finish(ctx context.Context, answer url.Values, secrets Secrets) (SignIn, error) {
	if answer.Has("iss") && answer.Get("iss") != c.Config.Issuer {
		return SignIn{}, errors.New("the answer is from another issuer")
	}
	if answer.Has("error") {
		return SignIn{}, DeniedError(answer.Get("error"))
	}
	ctx = bounded(ctx)
	provider, oauth, err := c.discover(ctx)
	if err != nil {
		return SignIn{}, err
	}
	tokens, err := oauth.Exchange(ctx, answer.Get("code"), oauth2.VerifierOption(secrets.Verifier))
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refused.ErrorCode != "" {
		return SignIn{}, fmt.Errorf("the upstream refused the code: %w", err)
	} else if err != nil {
		return SignIn{}, fmt.Errorf("%w: %w", ErrDown, err)
	}
	received := c.Now()
	raw, _ := tokens.Extra("id_token").(string)
	token, err := provider.VerifierContext(ctx, &oidc.Config{ClientID: c.Config.ClientID, Now: c.Now}).Verify(ctx, raw)
	if err != nil {
		return SignIn{}, err
	}
	in, err := c.read(token, secrets, received)
	if err != nil || provider.UserInfoEndpoint() == "" {
		return in, err
	}

	// Many providers give groups here alone, and a policy must not miss them.
	info, err := provider.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
	if err != nil {
		return SignIn{}, fmt.Errorf("%w: userinfo: %w", ErrDown, err)
	}
	if info.Subject != in.Subject {
		return SignIn{}, errors.New("userinfo is about someone else")
	}
	signed := in.Claims
	in.Claims = map[string]any{}
	err = info.Claims(&in.Claims)
	maps.Copy(in.Claims, signed)
	return in, err
}

func (c *Client) read(token *oidc.IDToken, secrets Secrets, received time.Time) (in SignIn, err error) {
	if err := token.Claims(&in.Claims); err != nil {
		return in, err
	}
	if party, named := in.Claims["azp"]; token.Nonce != secrets.Nonce || token.Subject == "" || named && party != c.Config.ClientID {
		return in, errors.New("the ID token is for another sign-in")
	}
	acr, _ := in.Claims["acr"].(string)
	in.Subject, in.WithFactor, in.AMR = token.Subject, slices.Contains(c.Config.FallbackACR, acr), identity.Values(in.Claims["amr"])
	if at, _ := in.Claims["auth_time"].(float64); at > 0 && !token.IssuedAt.IsZero() {
		skew := received.Sub(token.IssuedAt).Truncate(time.Second)
		in.At = time.Unix(min(int64(at), token.IssuedAt.Unix()), 0).Add(skew)
	}
	return in, nil
}
