package oidc

import (
	"context"
	"errors"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/zitadel/oidc/v3/pkg/oidc"
	"github.com/zitadel/oidc/v3/pkg/op"
)

// unused refuses the rest of op.Storage: the grants and endpoints that Tacit does
// not offer, and the library's own way of keeping authorization requests.
type unused struct{}

var errUnused = errors.ErrUnsupported

func (unused) CreateAuthRequest(context.Context, *oidc.AuthRequest, string) (op.AuthRequest, error) {
	return nil, errUnused
}

func (unused) AuthRequestByID(context.Context, string) (op.AuthRequest, error) { return nil, errUnused }
func (unused) SaveAuthCode(context.Context, string, string) error              { return errUnused }
func (unused) TerminateSession(context.Context, string, string) error          { return errUnused }
func (unused) Health(context.Context) error                                    { return errUnused }

func (unused) CreateAccessAndRefreshTokens(context.Context, op.TokenRequest, string) (string, string, time.Time, error) {
	return "", "", time.Time{}, errUnused
}

func (unused) TokenRequestByRefreshToken(context.Context, string) (op.RefreshTokenRequest, error) {
	return nil, errUnused
}

func (unused) GetRefreshTokenInfo(context.Context, string, string) (string, string, error) {
	return "", "", errUnused
}

func (unused) RevokeToken(context.Context, string, string, string) *oidc.Error {
	return oidc.ErrServerError().WithParent(errUnused)
}

func (unused) SetIntrospectionFromToken(context.Context, *oidc.IntrospectionResponse, string, string, string) error {
	return errUnused
}

func (unused) GetPrivateClaimsFromScopes(context.Context, string, string, []string) (map[string]any, error) {
	return nil, errUnused
}

func (unused) GetKeyByIDAndClientID(context.Context, string, string) (*jose.JSONWebKey, error) {
	return nil, errUnused
}

func (unused) ValidateJWTProfileScopes(context.Context, string, []string) ([]string, error) {
	return nil, errUnused
}
