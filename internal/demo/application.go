package demo

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"html/template"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/tacit-auth/tacit/core/store"
	"github.com/tacit-auth/tacit/web"
)

//go:embed assets
var assets embed.FS

const (
	clientID     = "demo"
	homePath     = "/demo/"
	payrollPath  = "/demo/payroll"
	callbackPath = "/demo/callback"
	cookieName   = "demo_session"

	basic     = "urn:tacit:acr:basic"
	confirmed = "urn:tacit:acr:confirmed"
	// The payroll wants a step-up that is no older than this.
	confirmedLife = 5 * time.Minute
	sessionLife   = time.Hour
)

var applicationPage = template.Must(web.Layout().ParseFS(assets, "assets/application.html"))

// application is an ordinary relying party. Apart from the demo's panel of codes
// and scores, it knows Tacit through OpenID Connect alone.
type application struct {
	issuer string
	client *http.Client
	store  *store.Store
	log    *slog.Logger

	mu       sync.Mutex
	sessions map[string]session
}

type session struct {
	made time.Time
	// Claims are those of the last ID token.
	Claims claims
	// The rest belongs to a sign-in that is under way.
	state, nonce, verifier, next string
}

type claims struct {
	Name     string   `json:"preferred_username"`
	ACR      string   `json:"acr"`
	AMR      []string `json:"amr"`
	AuthTime int64    `json:"auth_time"`
}

func newApplication(r Running, address net.Addr, log *slog.Logger) *application {
	// Straight to the listener, whatever proxy the environment names.
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, address.Network(), address.String())
	}
	return &application{
		issuer: r.Issuer, store: r.Server.Store, log: log, sessions: map[string]session{},
		client: &http.Client{Transport: &http.Transport{DialContext: dial}, Timeout: 30 * time.Second},
	}
}

func (a *application) register(mux *http.ServeMux, admit func(http.Handler) http.Handler) {
	mux.HandleFunc("GET "+homePath+"{$}", func(w http.ResponseWriter, r *http.Request) { a.show(w, r, http.StatusOK, "") })
	mux.Handle("GET "+payrollPath, admit(http.HandlerFunc(a.payroll)))
	mux.Handle("GET /demo/sign-in", admit(a.signIn(basic, homePath)))
	mux.Handle("GET /demo/step-up", admit(a.signIn(confirmed, payrollPath)))
	mux.HandleFunc("GET "+callbackPath, a.callback)
	mux.HandleFunc("POST /demo/code", a.code)
	mux.HandleFunc("GET "+scriptPath, func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, assets, "assets/panel.js") })
}

func (a *application) payroll(w http.ResponseWriter, r *http.Request) {
	if c := a.session(r).Claims; c.ACR != confirmed || time.Since(time.Unix(c.AuthTime, 0)) > confirmedLife {
		a.signIn(confirmed, payrollPath)(w, r)
		return
	}
	a.show(w, r, http.StatusOK, "")
}

func (a *application) signIn(acr, next string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, oauth, err := a.discover(r.Context())
		if err != nil {
			a.show(w, r, http.StatusBadGateway, err.Error())
			return
		}
		s := session{state: store.NewToken(), nonce: store.NewToken(), verifier: oauth2.GenerateVerifier(), next: next}
		a.replaceSession(w, r, s)
		http.Redirect(w, r, oauth.AuthCodeURL(s.state, oidc.Nonce(s.nonce), oauth2.S256ChallengeOption(s.verifier),
			oauth2.SetAuthURLParam("acr_values", acr)), http.StatusSeeOther)
	}
}

func (a *application) callback(w http.ResponseWriter, r *http.Request) {
	s := a.session(r)
	c, err := a.exchange(r, s)
	if err != nil {
		a.show(w, r, http.StatusBadRequest, fmt.Sprintf("The sign-in failed: %v.", err))
		return
	}
	a.replaceSession(w, r, session{Claims: c})
	http.Redirect(w, r, s.next, http.StatusSeeOther)
}

func (a *application) exchange(r *http.Request, s session) (c claims, err error) {
	query := r.URL.Query()
	if s.state == "" || query.Get("state") != s.state || query.Get("iss") != a.issuer {
		return c, errors.New("this browser did not begin it")
	}
	if query.Has("error") {
		return c, errors.New(query.Get("error"))
	}
	provider, oauth, err := a.discover(r.Context())
	if err != nil {
		return c, err
	}
	ctx := oidc.ClientContext(r.Context(), a.client)
	tokens, err := oauth.Exchange(ctx, query.Get("code"), oauth2.VerifierOption(s.verifier))
	if err != nil {
		return c, err
	}
	raw, _ := tokens.Extra("id_token").(string)
	token, err := provider.Verifier(&oidc.Config{ClientID: clientID}).Verify(ctx, raw)
	if err != nil {
		return c, err
	}
	if token.Nonce != s.nonce {
		return c, errors.New("the ID token is for another sign-in")
	}
	return c, token.Claims(&c)
}

func (a *application) discover(ctx context.Context) (*oidc.Provider, *oauth2.Config, error) {
	provider, err := oidc.NewProvider(oidc.ClientContext(ctx, a.client), a.issuer)
	if err != nil {
		return nil, nil, err
	}
	endpoint := provider.Endpoint()
	endpoint.AuthStyle = oauth2.AuthStyleInParams
	return provider, &oauth2.Config{
		ClientID: clientID, Endpoint: endpoint, RedirectURL: a.issuer + callbackPath, Scopes: []string{oidc.ScopeOpenID, "profile"},
	}, nil
}

func (a *application) session(r *http.Request) session {
	cookie, err := r.Cookie(cookieName)
	if err != nil {
		return session{}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.sessions[cookie.Value]
}

func (a *application) replaceSession(w http.ResponseWriter, r *http.Request, s session) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if cookie, err := r.Cookie(cookieName); err == nil {
		delete(a.sessions, cookie.Value)
	}
	maps.DeleteFunc(a.sessions, func(_ string, s session) bool { return time.Since(s.made) > sessionLife })
	id := store.NewToken()
	s.made = time.Now()
	a.sessions[id] = s
	http.SetCookie(w, &http.Cookie{Name: cookieName, Value: id, Path: homePath, HttpOnly: true, SameSite: http.SameSiteLaxMode}) //nolint:gosec // Loopback has no TLS.
}

func (a *application) show(w http.ResponseWriter, r *http.Request, status int, problem string) {
	scores, err := a.scores(r.Context())
	if err != nil {
		a.log.Error("the demo could not read its scores", "error", err)
	}
	web.Render(w, a.log, status, applicationPage, map[string]any{
		"Payroll": r.URL.Path == payrollPath && problem == "", "Claims": a.session(r).Claims, "Problem": problem, "Scores": scores,
	})
}
