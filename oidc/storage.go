package oidc

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"slices"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/zitadel/oidc/v3/pkg/oidc"
	"github.com/zitadel/oidc/v3/pkg/op"

	"github.com/tacit-auth/tacit/core/config"
	"github.com/tacit-auth/tacit/core/store"
)

const (
	codeLife  = time.Minute
	tokenLife = 10 * time.Minute

	codes store.Kind[request] = "oidc code"
	// The state of an access token is its scopes.
	accessTokens store.Kind[[]string] = "oidc access token"
)

// storage is the part of op.Storage that the token, userinfo and key endpoints use.
type storage struct {
	unused
	store   *store.Store
	clients []config.Client
	key     signingKey
}

// AuthRequestByCode spends the code, whatever becomes of the exchange.
func (s *storage) AuthRequestByCode(ctx context.Context, code string) (req op.AuthRequest, err error) {
	err = s.store.Write(ctx, func(tx *store.Tx) error {
		t, err := codes.Take(tx, code)
		if err == nil {
			req = t.State
		}
		return err
	})
	return req, err
}

// DeleteAuthRequest has nothing left to do after AuthRequestByCode.
func (s *storage) DeleteAuthRequest(context.Context, string) error { return nil }

func (s *storage) CreateAccessToken(ctx context.Context, req op.TokenRequest) (string, time.Time, error) {
	t := &store.Ticket[[]string]{Token: store.NewToken(), UserID: req.GetSubject(), State: req.GetScopes()}
	err := s.store.Write(ctx, func(tx *store.Tx) error {
		if user, err := tx.User(t.UserID); err != nil || user.Suspended {
			return oidc.ErrInvalidGrant().WithParent(err)
		}
		t.Expires = tx.Now.Add(tokenLife)
		return accessTokens.Add(tx, t)
	})
	return t.Token, t.Expires, err
}

func (s *storage) SetUserinfoFromScopes(ctx context.Context, info *oidc.UserInfo, userID, _ string, scopes []string) error {
	return s.store.Read(ctx, func(tx *store.Tx) error { return describe(tx, info, userID, scopes) })
}

func (s *storage) SetUserinfoFromToken(ctx context.Context, info *oidc.UserInfo, tokenID, _, _ string) error {
	return s.store.Read(ctx, func(tx *store.Tx) error {
		t, err := accessTokens.Get(tx, tokenID)
		if err != nil {
			return &oidc.Error{ErrorType: "invalid_token", Parent: err}
		}
		return describe(tx, info, t.UserID, t.State)
	})
}

func describe(tx *store.Tx, info *oidc.UserInfo, userID string, scopes []string) error {
	user, err := tx.User(userID)
	if info.Subject = user.ID; slices.Contains(scopes, oidc.ScopeProfile) {
		info.PreferredUsername = user.Name
	}
	return err
}

func (s *storage) client(id string) (client, error) {
	i := slices.IndexFunc(s.clients, func(c config.Client) bool { return c.ID == id })
	if i < 0 {
		return client{}, oidc.ErrInvalidClient()
	}
	return client{s.clients[i]}, nil
}

func (s *storage) GetClientByClientID(_ context.Context, id string) (op.Client, error) {
	return s.client(id)
}

func (s *storage) AuthorizeClientIDSecret(_ context.Context, id, secret string) error {
	c, err := s.client(id)
	want, got := sha256.Sum256([]byte(c.config.Secret)), sha256.Sum256([]byte(secret))
	if err != nil || c.config.Secret == "" || subtle.ConstantTimeCompare(want[:], got[:]) != 1 {
		return errors.New("wrong client secret")
	}
	return nil
}

func (s *storage) SigningKey(context.Context) (op.SigningKey, error) { return s.key, nil }

func (s *storage) KeySet(context.Context) ([]op.Key, error) { return []op.Key{publicKey{s.key}}, nil }

func (s *storage) SignatureAlgorithms(context.Context) ([]jose.SignatureAlgorithm, error) {
	return []jose.SignatureAlgorithm{algorithm}, nil
}
