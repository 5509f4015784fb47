package oidc

import (
	"context"
	"errors"

	"github.com/go-jose/go-jose/v4"
	"github.com/zitadel/oidc/v3/pkg/oidc"
	"github.com/zitadel/oidc/v3/pkg/op"

	"github.com/tacit-auth/tacit/core/store"
)

// idTokenKeys is an oidc.KeySet that takes no other type of token for an ID token.
type idTokenKeys jose.JSONWebKeySet

func (k idTokenKeys) VerifySignature(_ context.Context, token *jose.JSONWebSignature) ([]byte, error) {
	if token.Signatures[0].Protected.ExtraHeaders[jose.HeaderType] != idTokenType {
		return nil, errors.New("not an ID token")
	}
	return token.Verify(jose.JSONWebKeySet(k))
}

// readHint returns the claims of an ID token that Tacit signed, expired or not.
func (p *Provider) readHint(ctx context.Context, token string) (*oidc.IDTokenClaims, error) {
	keys, err := p.publicKeys(ctx)
	if err != nil {
		return nil, err
	}
	claims, err := op.VerifyIDTokenHint[*oidc.IDTokenClaims](ctx, token, op.NewIDTokenHintVerifier(p.config.Issuer, idTokenKeys(keys)))
	if _, expired := errors.AsType[op.IDTokenHintExpiredError](err); err != nil && !expired {
		return nil, invalid("id_token_hint is not an ID token of this issuer")
	}
	return claims, nil
}

func (p *Provider) publicKeys(ctx context.Context) (keys jose.JSONWebKeySet, err error) {
	err = p.store.Read(ctx, func(tx *store.Tx) error {
		ring, err := p.keys.Ring(tx)
		if err == nil {
			keys = ring.Published(tx.Now)
		}
		return err
	})
	return keys, err
}
