package oidc

import (
	"crypto/subtle"
	"errors"
	"net"
	"net/http"
	"slices"
	"strings"

	"github.com/zitadel/oidc/v3/pkg/oidc"
	"github.com/zitadel/oidc/v3/pkg/op"

	"github.com/tacit-auth/tacit/core/audit"
	"github.com/tacit-auth/tacit/core/challenge"
	"github.com/tacit-auth/tacit/core/store"
)

// pending is a request whose challenge is under way.
type pending struct {
	Request   request `json:"request"`
	Challenge string  `json:"challenge"`
	// Cookie ties the request to the browser that made it.
	Cookie string `json:"cookie"`
	// HintUserID is the subject of the id_token_hint.
	HintUserID string `json:"hint_user_id"`
}

const (
	requests   store.Kind[pending] = "oidc request"
	cookieName                     = "tacit_flow"
)

// authorize checks a request and sends the browser to a challenge. There are no
// sessions: each request takes an active step, which meets any max_age.
func (p *Provider) authorize(w http.ResponseWriter, r *http.Request) {
	if len(r.URL.RawQuery) > maxRequestBytes {
		http.Error(w, "The request is too long.", http.StatusRequestURITooLong)
		return
	}
	req, err := op.ParseAuthorizeRequest(r, p.op.Decoder())
	if err != nil {
		http.Error(w, "The application's request is malformed.", http.StatusBadRequest)
		return
	}
	c, err := p.op.Storage().GetClientByClientID(r.Context(), req.ClientID)
	if err != nil || !slices.Contains(c.RedirectURIs(), req.RedirectURI) {
		http.Error(w, "The application's client_id or redirect_uri is not registered.", http.StatusBadRequest)
		return
	}
	asked := request{
		ClientID: req.ClientID, RedirectURI: req.RedirectURI, State: req.State, Nonce: req.Nonce, CodeChallenge: req.CodeChallenge,
		Scopes: slices.DeleteFunc(slices.Clone(scopes), func(s string) bool { return !slices.Contains(req.Scopes, s) }),
	}
	if err := p.begin(w, r, req, c, asked); err != nil {
		p.fail(w, r, asked, err)
	}
}

func (p *Provider) begin(w http.ResponseWriter, r *http.Request, req *oidc.AuthRequest, c op.Client, asked request) error {
	hint, err := op.ValidateAuthRequestClient(r.Context(), req, c, p.op.IDTokenHintVerifier(r.Context()))
	if err != nil {
		return err
	}
	level, err := wantedLevel(req.ACRValues, r.Form.Get("claims"))
	if err != nil {
		return err
	}
	if err := checkSupported(r, req, c); err != nil {
		return err
	}

	t := &store.Ticket[pending]{Token: store.NewToken(), State: pending{Request: asked, Cookie: store.NewToken(), HintUserID: hint}}
	if cookie, err := r.Cookie(p.cookieName()); err == nil && len(cookie.Value) == len(t.State.Cookie) {
		t.State.Cookie = cookie.Value // so that requests in other tabs stay good
	}
	origin, _, _ := net.SplitHostPort(r.RemoteAddr)
	if err := p.challenges.Store.Write(r.Context(), func(tx *store.Tx) (err error) {
		t.Expires = tx.Now.Add(challenge.Life)
		if t.State.Challenge, err = challenge.Begin(tx, challenge.Demand{
			Purpose: challenge.SignIn, Level: level, Return: callbackPath + "?id=" + t.Token,
			Request: audit.Request{ID: store.NewID(), Client: req.ClientID, Origin: origin},
		}); err != nil {
			return err
		}
		return requests.Add(tx, t)
	}); err != nil {
		return err
	}
	http.SetCookie(w, &http.Cookie{ //nolint:gosec // Secure is off only for an http issuer, which is on loopback.
		Name: p.cookieName(), Value: t.State.Cookie, Path: "/", MaxAge: int(challenge.Life.Seconds()),
		HttpOnly: true, Secure: p.secure(), SameSite: http.SameSiteLaxMode,
	})
	http.Redirect(w, r, challenge.Path(t.State.Challenge), http.StatusSeeOther)
	return nil
}

// checkSupported refuses what the library would let through.
func checkSupported(r *http.Request, req *oidc.AuthRequest, c op.Client) error {
	switch {
	case !slices.Contains(req.Scopes, oidc.ScopeOpenID):
		return oidc.ErrInvalidScope().WithDescription("the scope must include openid")
	case req.RequestParam != "":
		return oidc.ErrRequestNotSupported()
	case r.Form.Has("request_uri"):
		return &oidc.Error{ErrorType: "request_uri_not_supported"}
	case req.ResponseMode != "" && req.ResponseMode != oidc.ResponseModeQuery:
		return oidc.ErrInvalidRequest().WithDescription("the only response_mode is query")
	case req.CodeChallenge == "" && c.AuthMethod() == oidc.AuthMethodNone:
		return oidc.ErrInvalidRequest().WithDescription("a public client must use PKCE")
	case req.CodeChallenge != "" && req.CodeChallengeMethod != oidc.CodeChallengeMethodS256:
		return oidc.ErrInvalidRequest().WithDescription("the only code_challenge_method is S256")
	case slices.Contains(req.Prompt, oidc.PromptNone):
		return oidc.ErrLoginRequired()
	}
	return nil
}

// callback ends a request, with a code if its challenge was passed.
func (p *Provider) callback(w http.ResponseWriter, r *http.Request) {
	var asked request
	passed := false
	err := p.challenges.Store.Write(r.Context(), func(tx *store.Tx) error {
		t, err := requests.Take(tx, r.URL.Query().Get("id"))
		if err != nil {
			return err
		}
		cookie, err := r.Cookie(p.cookieName())
		if err != nil || subtle.ConstantTimeCompare([]byte(cookie.Value), []byte(t.State.Cookie)) != 1 {
			return store.ErrNotFound
		}
		asked = t.State.Request
		asked.Proof, err = p.challenges.Redeem(tx, t.State.Challenge, t.State.HintUserID)
		if errors.Is(err, challenge.ErrNotPassed) {
			return nil
		} else if err != nil {
			return err
		}
		passed, asked.Code = true, store.NewToken()
		return codes.Add(tx, &store.Ticket[request]{Token: asked.Code, UserID: asked.Proof.UserID, Expires: tx.Now.Add(codeLife), State: asked})
	})
	switch {
	case errors.Is(err, store.ErrNotFound):
		http.Error(w, "This sign-in has ended, or began in another browser. Go back to the application and start again.", http.StatusBadRequest)
	case err != nil:
		p.challenges.Log.Error("a sign-in could not be finished", "error", err)
		http.Error(w, "The sign-in could not be finished. Try again later.", http.StatusInternalServerError)
	case !passed:
		p.fail(w, r, asked, oidc.ErrAccessDenied().WithDescription("the sign-in was not completed"))
	default:
		p.respond(w, r, asked, op.CodeResponseType{Code: asked.Code, State: asked.State})
	}
}

func (p *Provider) fail(w http.ResponseWriter, r *http.Request, asked request, err error) {
	response := oidc.DefaultToServerError(err, "the request could not be stored")
	if response.ErrorType == oidc.ServerError {
		p.challenges.Log.Error("an authorization request failed", "error", err)
	}
	response.State = asked.State
	p.respond(w, r, asked, response)
}

// respond sends the browser back to the client, with iss (RFC 9207).
func (p *Provider) respond(w http.ResponseWriter, r *http.Request, asked request, response any) {
	target, err := op.AuthResponseURLWithIssuer(asked.RedirectURI, oidc.ResponseTypeCode, oidc.ResponseModeQuery, response, p.op.Encoder(), p.issuer)
	if err != nil {
		http.Error(w, "The application's redirect_uri is malformed.", http.StatusInternalServerError)
		return
	}
	http.Redirect(w, r, target, http.StatusSeeOther) //nolint:gosec // The redirect URI is one that the client registered.
}

func (p *Provider) secure() bool { return strings.HasPrefix(p.issuer, "https://") }

// cookieName has the prefix that keeps other subdomains from setting it, where that works.
func (p *Provider) cookieName() string {
	if p.secure() {
		return "__Host-" + cookieName
	}
	return cookieName
}
