package oidc

import (
	"time"

	"github.com/zitadel/oidc/v3/pkg/oidc"

	"github.com/tacit-auth/tacit/core/challenge"
)

var scopes = []string{oidc.ScopeOpenID, oidc.ScopeProfile}

// request is an authorization request as the library wants it: an op.AuthRequest.
type request struct {
	ClientID      string   `json:"client_id"`
	RedirectURI   string   `json:"redirect_uri"`
	State         string   `json:"state"`
	Nonce         string   `json:"nonce"`
	Scopes        []string `json:"scopes"`
	CodeChallenge string   `json:"code_challenge"`

	// Proof and Code are set once the challenge is passed.
	Proof challenge.Proof `json:"proof"`
	Code  string          `json:"code"`
}

func (r request) GetID() string                      { return r.Code }
func (r request) GetACR() string                     { return acr(r.Proof.Level) }
func (r request) GetAMR() []string                   { return amr(r.Proof.Method) }
func (r request) GetAudience() []string              { return []string{r.ClientID} }
func (r request) GetAuthTime() time.Time             { return r.Proof.At }
func (r request) GetClientID() string                { return r.ClientID }
func (r request) GetNonce() string                   { return r.Nonce }
func (r request) GetRedirectURI() string             { return r.RedirectURI }
func (r request) GetResponseType() oidc.ResponseType { return oidc.ResponseTypeCode }
func (r request) GetResponseMode() oidc.ResponseMode { return oidc.ResponseModeQuery }
func (r request) GetScopes() []string                { return r.Scopes }
func (r request) GetState() string                   { return r.State }
func (r request) GetSubject() string                 { return r.Proof.UserID }
func (r request) Done() bool                         { return r.Proof.UserID != "" }

func (r request) GetCodeChallenge() *oidc.CodeChallenge {
	if r.CodeChallenge == "" {
		return nil
	}
	return &oidc.CodeChallenge{Challenge: r.CodeChallenge, Method: oidc.CodeChallengeMethodS256}
}
