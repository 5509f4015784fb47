package challenge

import (
	"context"
	"errors"

	"github.com/tacit-auth/tacit/core/audit"
	"github.com/tacit-auth/tacit/core/pairing"
	"github.com/tacit-auth/tacit/core/passkey"
	"github.com/tacit-auth/tacit/core/policy"
	"github.com/tacit-auth/tacit/core/refusal"
)

// identifiesByPasskey reports whether a passkey may say who is there.
func (v *visit) identifiesByPasskey() bool {
	return v.Passkeys != nil && v.First != FirstUpstream && v.Purpose != Teach
}

func (v *visit) ask() passkey.Ask {
	if v.Level == policy.Strong {
		return passkey.Ask{UserID: v.user.ID, Verify: true}
	}
	return passkey.Ask{UserID: v.user.ID, Except: v.FirstPasskey}
}

// BeginPasskey returns, in the view, the options for asking a passkey.
func (c *Challenges) BeginPasskey(ctx context.Context, token string, caller pairing.Caller) (View, error) {
	var options any
	view, err := c.update(ctx, token, caller, func(v *visit) (err error) {
		if err := v.expect(caller, Identify, Ready, Code); err != nil {
			return err
		}
		if v.screen() != Identify {
			err = v.allow(func(f Fallbacks) bool { return f.Passkey })
		} else if !v.identifiesByPasskey() {
			err = refusal.OutOfTurn
		}
		if err == nil {
			options, v.Ceremony, err = c.Passkeys.Begin(v.tx, v.ask())
		}
		return err
	})
	view.PasskeyOptions = options
	return view, err
}

// UsePasskey takes a passkey as a fallback factor.
func (c *Challenges) UsePasskey(ctx context.Context, token string, caller pairing.Caller, response []byte, teach bool) (View, error) {
	return c.fallback(ctx, token, caller, teach, func(v *visit) (*Proof, error) {
		if err := v.allow(func(f Fallbacks) bool { return f.Passkey }); err != nil {
			return nil, err
		}
		proof, err := v.checkPasskey(response)
		if proof == nil || proof.Passkey != v.FirstPasskey {
			return proof, err
		}
		// The first factor again can meet the strong level, but vouches for nothing.
		v.pass(*proof)
		return nil, err
	})
}

// SignInByPasskey takes a passkey as the first factor.
func (c *Challenges) SignInByPasskey(ctx context.Context, token string, caller pairing.Caller, response []byte) (View, error) {
	return c.update(ctx, token, caller, func(v *visit) error {
		if err := v.expect(caller, Identify); err != nil {
			return err
		}
		proof, err := v.checkPasskey(response)
		if proof == nil || err != nil {
			return err
		}
		user, err := v.tx.User(proof.UserID)
		if err != nil {
			return err
		}
		v.FirstPasskey = proof.Passkey
		return v.identify(user, *proof)
	})
}

// checkPasskey spends the ceremony. It sets the problem if it returns no proof.
func (v *visit) checkPasskey(response []byte) (*Proof, error) {
	ceremony := v.Ceremony
	if v.Ceremony = nil; ceremony == nil {
		return nil, refusal.OutOfTurn
	}
	used, err := v.Passkeys.Check(v.tx, v.ask(), *ceremony, response)
	if errors.Is(err, passkey.ErrWrong) {
		v.problem = "That passkey does not work here."
		return nil, v.record(audit.Record{Event: audit.Failed, Reason: err.Error()})
	} else if err != nil {
		return nil, err
	}
	// Without attestation nothing says that the key is in hardware, so it is no "hwk".
	proof := &Proof{UserID: used.UserID, Method: Passkey, AMR: []string{"swk", "user"}, Passkey: used.ID, Verified: used.Verified}
	return proof, v.record(audit.Record{Event: audit.Passed, Reason: "a passkey passed"})
}
