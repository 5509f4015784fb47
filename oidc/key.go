package oidc

import (
	"context"
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"

	"github.com/go-jose/go-jose/v4"

	"github.com/tacit-auth/tacit/core/store"
)

// algorithm is the one that every client must support (OIDC Core, section 15.1).
const algorithm = jose.RS256

// signingKey is an op.SigningKey.
type signingKey struct {
	id      string
	private *rsa.PrivateKey
}

func (k signingKey) ID() string                                  { return k.id }
func (k signingKey) Key() any                                    { return k.private }
func (k signingKey) SignatureAlgorithm() jose.SignatureAlgorithm { return algorithm }

// publicKey is an op.Key.
type publicKey struct{ signingKey }

func (k publicKey) Key() any                           { return &k.private.PublicKey }
func (k publicKey) Algorithm() jose.SignatureAlgorithm { return algorithm }
func (k publicKey) Use() string                        { return "sig" }

func loadSigningKey(ctx context.Context, s *store.Store) (signingKey, error) {
	encoded, err := s.Secret(ctx, "oidc signing key", func() ([]byte, error) {
		private, err := rsa.GenerateKey(rand.Reader, 2048)
		if err != nil {
			return nil, err
		}
		return x509.MarshalPKCS1PrivateKey(private), nil
	})
	if err != nil {
		return signingKey{}, err
	}
	private, err := x509.ParsePKCS1PrivateKey(encoded)
	if err != nil {
		return signingKey{}, err
	}
	thumbprint, err := (&jose.JSONWebKey{Key: &private.PublicKey}).Thumbprint(crypto.SHA256)
	return signingKey{id: base64.RawURLEncoding.EncodeToString(thumbprint), private: private}, err
}
