package demo

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"html/template"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"net/url"
	"regexp"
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

	sessionLife = time.Hour
)

var (
	applicationPage = template.Must(web.Layout().ParseFS(assets, "assets/application.html"))
	acrParameter    = regexp.MustCompile(`acr_values="([^"]+)"`)
)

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
	Claims               claims
	idToken, accessToken string
	// Refusal is the API's answer that led to the last step-up.
	Refusal string
	// The rest belongs to a sign-in that is under way.
	state, nonce, verifier, next string
}

type claims struct {
	Name string   `json:"preferred_username"`
	ACR  string   `json:"acr"`
	AMR  []string `json:"amr"`
}

func newApplication(issuer string, s *store.Store, address net.Addr, log *slog.Logger) *application {
	// Straight to the listener, whatever proxy the environment names.
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, address.Network(), address.String())
	}
	return &application{
		issuer: issuer, store: s, log: log, sessions: map[string]session{},
		client: &http.Client{Transport: &http.Transport{DialContext: dial}, Timeout: 30 * time.Second},
	}
}

func (a *application) register(mux *http.ServeMux, admit func(http.Handler) http.Handler) {
	mux.HandleFunc("GET "+homePath+"{$}", func(w http.ResponseWriter, r *http.Request) { a.show(w, r, http.StatusOK, "", nil) })
	mux.Handle("GET "+payrollPath, admit(http.HandlerFunc(a.payroll)))
	mux.Handle("GET /demo/sign-in", admit(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { a.signIn(w, r, session{next: homePath}) })))
	mux.Handle("GET /demo/step-up", admit(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		a.signIn(w, r, session{next: payrollPath}, oauth2.SetAuthURLParam("acr_values", confirmed), oauth2.SetAuthURLParam("prompt", "login"))
	})))
	mux.HandleFunc("GET /demo/sign-out", a.signOut)
	mux.HandleFunc("GET "+apiPath, a.api)
	mux.HandleFunc("GET "+callbackPath, a.callback)
	mux.HandleFunc("POST /demo/code", a.code)
	mux.HandleFunc("GET "+scriptPath, func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, assets, "assets/panel.js") })
}

// payroll is the client's half of RFC 9470: it calls the API, and asks Tacit for
// whatever the API's refusal names.
func (a *application) payroll(w http.ResponseWriter, r *http.Request) {
	s := a.session(r)
	salaries, challenge, err := a.callAPI(r.Context(), s.accessToken)
	switch demanded := acrParameter.FindStringSubmatch(challenge); {
	case err != nil:
		a.show(w, r, http.StatusBadGateway, err.Error(), nil)
	case demanded != nil:
		a.signIn(w, r, session{next: payrollPath, Refusal: challenge}, oauth2.SetAuthURLParam("acr_values", demanded[1]))
	case challenge != "":
		a.signIn(w, r, session{next: payrollPath})
	default:
		a.show(w, r, http.StatusOK, "", salaries)
	}
}

func (a *application) signIn(w http.ResponseWriter, r *http.Request, s session, options ...oauth2.AuthCodeOption) {
	_, oauth, err := a.discover(r.Context())
	if err != nil {
		a.show(w, r, http.StatusBadGateway, err.Error(), nil)
		return
	}
	s.state, s.nonce, s.verifier = store.NewToken(), store.NewToken(), oauth2.GenerateVerifier()
	a.replaceSession(w, r, s)
	http.Redirect(w, r, oauth.AuthCodeURL(s.state, append(options, oidc.Nonce(s.nonce), oauth2.S256ChallengeOption(s.verifier))...), http.StatusSeeOther)
}

func (a *application) signOut(w http.ResponseWriter, r *http.Request) {
	query := url.Values{"client_id": {clientID}, "id_token_hint": {a.session(r).idToken}, "post_logout_redirect_uri": {a.issuer + homePath}}
	a.replaceSession(w, r, session{})
	http.Redirect(w, r, "/logout?"+query.Encode(), http.StatusSeeOther)
}

func (a *application) callback(w http.ResponseWriter, r *http.Request) {
	s := a.session(r)
	signedIn := session{Refusal: s.Refusal}
	if err := a.exchange(r, s, &signedIn); err != nil {
		a.show(w, r, http.StatusBadRequest, fmt.Sprintf("The sign-in failed: %v.", err), nil)
		return
	}
	a.replaceSession(w, r, signedIn)
	http.Redirect(w, r, s.next, http.StatusSeeOther)
}

func (a *application) exchange(r *http.Request, s session, into *session) error {
	query := r.URL.Query()
	if s.state == "" || query.Get("state") != s.state || query.Get("iss") != a.issuer {
		return errors.New("this browser did not begin it")
	}
	if query.Has("error") {
		return errors.New(cmp.Or(query.Get("error_description"), query.Get("error")))
	}
	provider, oauth, err := a.discover(r.Context())
	if err != nil {
		return err
	}
	ctx := oidc.ClientContext(r.Context(), a.client)
	tokens, err := oauth.Exchange(ctx, query.Get("code"), oauth2.VerifierOption(s.verifier))
	if err != nil {
		return err
	}
	into.accessToken = tokens.AccessToken
	into.idToken, _ = tokens.Extra("id_token").(string)
	token, err := provider.Verifier(&oidc.Config{ClientID: clientID}).Verify(ctx, into.idToken)
	if err != nil {
		return err
	}
	if token.Nonce != s.nonce {
		return errors.New("the ID token is for another sign-in")
	}
	return token.Claims(&into.Claims)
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

func (a *application) show(w http.ResponseWriter, r *http.Request, status int, problem string, salaries []salary) {
	scores, err := a.scores(r.Context())
	if err != nil {
		a.log.Error("the demo could not read its scores", "error", err)
	}
	web.Render(w, a.log, status, applicationPage, map[string]any{
		"Salaries": salaries, "Session": a.session(r), "Problem": problem, "Scores": scores,
	})
}
