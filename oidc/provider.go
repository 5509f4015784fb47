// Package oidc is the OpenID Connect provider: the code flow, with the level that
// a challenge reached as the acr. Its first factor is a paired browser, which is
// enough for the demo alone.
package oidc

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/zitadel/oidc/v3/pkg/oidc"
	"github.com/zitadel/oidc/v3/pkg/op"

	"github.com/tacit-auth/tacit/core/challenge"
	"github.com/tacit-auth/tacit/core/config"
)

const (
	authorizePath = "/authorize"
	callbackPath  = "/authorize/callback"
	tokenPath     = "/oauth/token" //nolint:gosec // A path, not a credential.
	userinfoPath  = "/userinfo"
	keysPath      = "/keys"

	maxRequestBytes = 16 << 10
)

// Provider serves the endpoints.
type Provider struct {
	issuer     string
	challenges *challenge.Challenges
	op         *op.Provider
}

// New makes a provider, and its signing key on first use.
func New(ctx context.Context, issuer string, clients []config.Client, challenges *challenge.Challenges) (*Provider, error) {
	key, err := loadSigningKey(ctx, challenges.Store)
	if err != nil {
		return nil, err
	}
	secret, err := challenges.Store.Secret(ctx, "oidc token key", func() ([]byte, error) {
		secret := make([]byte, 32)
		_, err := rand.Read(secret)
		return secret, err
	})
	if err != nil {
		return nil, err
	}
	options := []op.Option{
		op.WithCORSOptions(nil),
		// The library's default would also accept tokens in an unauthenticated format.
		op.WithCrypto(op.NewAES256GCMCrypto([32]byte(secret), "1")),
	}
	if strings.HasPrefix(issuer, "http://") {
		options = append(options, op.WithAllowInsecure())
	}
	provider, err := op.NewProvider(
		&op.Config{CodeMethodS256: true, AuthMethodPost: true, AuthorizationResponseIssParameterSupported: true},
		&storage{store: challenges.Store, clients: clients, key: key}, op.StaticIssuer(issuer), options...)
	return &Provider{issuer: issuer, challenges: challenges, op: provider}, err
}

// Register adds the endpoints that work, and none of the library's others. Admit
// guards the one that stores something for a stranger.
func (p *Provider) Register(mux *http.ServeMux, admit func(http.Handler) http.Handler) {
	withIssuer := op.NewIssuerInterceptor(p.op.IssuerFromRequest).HandlerFunc
	limit := func(h http.Handler) http.Handler { return http.MaxBytesHandler(h, maxRequestBytes) }
	mux.HandleFunc("GET "+oidc.DiscoveryEndpoint, p.discovery)
	mux.Handle("GET "+callbackPath, withIssuer(http.HandlerFunc(p.callback)))
	mux.Handle("POST "+tokenPath, limit(p.op))
	mux.Handle("GET "+keysPath, p.op)
	for _, method := range []string{"GET ", "POST "} {
		mux.Handle(method+authorizePath, admit(limit(withIssuer(http.HandlerFunc(p.authorize)))))
		mux.Handle(method+userinfoPath, limit(p.op))
	}
}

func (p *Provider) discovery(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string]any{ // Nothing can be done for a client that has gone.
		"issuer":                                         p.issuer,
		"authorization_endpoint":                         p.issuer + authorizePath,
		"token_endpoint":                                 p.issuer + tokenPath,
		"userinfo_endpoint":                              p.issuer + userinfoPath,
		"jwks_uri":                                       p.issuer + keysPath,
		"scopes_supported":                               scopes,
		"acr_values_supported":                           []string{acr(levels[0]), acr(levels[1])},
		"response_types_supported":                       []string{"code"},
		"response_modes_supported":                       []string{"query"},
		"grant_types_supported":                          []string{"authorization_code"},
		"subject_types_supported":                        []string{"public"},
		"id_token_signing_alg_values_supported":          []string{string(algorithm)},
		"token_endpoint_auth_methods_supported":          []string{"none", "client_secret_basic", "client_secret_post"},
		"code_challenge_methods_supported":               []string{"S256"},
		"claims_supported":                               []string{"iss", "sub", "aud", "exp", "iat", "auth_time", "nonce", "acr", "amr", "preferred_username"},
		"request_uri_parameter_supported":                false,
		"authorization_response_iss_parameter_supported": true,
	})
}
