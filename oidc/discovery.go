package oidc

import (
	"net/http"
	"slices"
	"strings"

	"github.com/go-jose/go-jose/v4"
	httphelper "github.com/zitadel/oidc/v3/pkg/http"

	"github.com/tacit-auth/tacit/oidc/signing"
)

func (p *Provider) discovery(w http.ResponseWriter, _ *http.Request) {
	var acrs []string
	for _, class := range p.classes {
		acrs = append(acrs, class.Values...)
	}
	claims := strings.Fields("iss sub aud exp iat auth_time nonce acr amr sid groups preferred_username")
	if p.upstream != nil {
		claims = append(claims, p.config.Upstream.Kept()...)
	}
	slices.Sort(claims)
	issuer, withSecret := p.config.Issuer, []string{"client_secret_basic", "client_secret_post"}
	anyClient := append([]string{"none"}, withSecret...)
	httphelper.MarshalJSON(w, map[string]any{
		"issuer":                 issuer,
		"authorization_endpoint": issuer + authorizePath,
		"token_endpoint":         issuer + tokenPath,
		"userinfo_endpoint":      issuer + userinfoPath,
		"introspection_endpoint": issuer + introspectPath,
		"revocation_endpoint":    issuer + revokePath,
		"end_session_endpoint":   issuer + logoutPath,
		"jwks_uri":               issuer + keysPath,

		"scopes_supported":                      p.scopes(),
		"acr_values_supported":                  acrs,
		"claims_supported":                      slices.Compact(claims),
		"response_types_supported":              []string{"code"},
		"response_modes_supported":              []string{"query", "form_post"},
		"grant_types_supported":                 []string{"authorization_code", "refresh_token"},
		"subject_types_supported":               []string{"public"},
		"id_token_signing_alg_values_supported": []jose.SignatureAlgorithm{signing.Algorithm},
		"code_challenge_methods_supported":      []string{"S256"},
		"prompt_values_supported":               prompts,

		"token_endpoint_auth_methods_supported":          anyClient,
		"revocation_endpoint_auth_methods_supported":     anyClient,
		"introspection_endpoint_auth_methods_supported":  withSecret,
		"claims_parameter_supported":                     true,
		"request_uri_parameter_supported":                false,
		"authorization_response_iss_parameter_supported": true,
		"backchannel_logout_supported":                   true,
		"backchannel_logout_session_supported":           true,
	})
}

func (p *Provider) publishKeys(w http.ResponseWriter, r *http.Request) {
	keys, err := p.publicKeys(r.Context())
	p.reply(w, keys, err)
}
