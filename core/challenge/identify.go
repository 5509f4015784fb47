package challenge

import (
	"context"
	"errors"
	"slices"

	"github.com/tacit-auth/tacit/core/audit"
	"github.com/tacit-auth/tacit/core/pairing"
	"github.com/tacit-auth/tacit/core/policy"
	"github.com/tacit-auth/tacit/core/refusal"
	"github.com/tacit-auth/tacit/core/store"
)

// Choose says which of the users who paired this browser is there.
func (c *Challenges) Choose(ctx context.Context, token string, caller pairing.Caller, name string) (View, error) {
	return c.update(ctx, token, caller, func(v *visit) error {
		if err := v.expect(caller, Identify); err != nil {
			return err
		}
		users, err := v.tx.UsersAt(v.Device)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(users, func(u store.User) bool { return u.Name == name })
		if i < 0 {
			return refusal.New("That user has not paired this browser.")
		}
		return v.identify(users[i])
	})
}

// Pair pairs the browser during a SignIn, for a fallback factor. That factor has
// then met the basic level, so it does not also count towards a higher one.
func (c *Challenges) Pair(ctx context.Context, token string, caller pairing.Caller, name, code string) (View, error) {
	return c.update(ctx, token, caller, func(v *visit) error {
		if err := v.expect(caller, Identify); err != nil {
			return err
		}
		if v.Purpose != SignIn {
			return refusal.OutOfTurn
		}
		user, err := v.tx.UserNamed(name)
		if errors.Is(err, store.ErrNotFound) {
			return refusal.New("There is no such user.")
		} else if err != nil {
			return err
		}
		v.user = user
		if !user.Suspended {
			if kind, err := v.checkCodeInBrowser(code); kind == "" {
				v.user = store.User{}
				return err
			}
		}
		return v.identify(user)
	})
}

// identify continues as a user whose paired browser has met the first factor.
func (v *visit) identify(user store.User) error {
	v.user = user
	if user.Suspended {
		err := v.record(audit.Record{Event: audit.Denied, Reason: "the user is suspended"})
		v.user, v.problem = store.User{}, "This account is suspended. Ask your admin."
		return err
	}
	v.ticket.UserID, v.Bound = user.ID, true
	if v.Purpose == Teach {
		return v.assess()
	}

	v.Rule = v.Policy.For(policy.Request{Client: v.Request.Client, User: user.Name, Groups: user.Groups})
	// The mode governs policy's own demand alone. What a client asks for is met
	// or refused, since anything else would put a false acr in a token.
	reason := "the client asks for the confirmed level"
	if v.Level == policy.Basic && v.Rule.ACR == policy.Confirmed {
		switch v.Rule.Mode {
		case policy.Enforce:
			v.Level, reason = policy.Confirmed, "policy wants the confirmed level"
		case policy.Observe:
			if err := v.record(audit.Record{Event: audit.Ignored, Reason: "observe mode: enforcing would have asked for the confirmed level"}); err != nil {
				return err
			}
		case policy.Exempt:
		}
	}
	if v.Level == policy.Basic {
		v.pass(Browser)
		return nil
	}
	if err := v.record(audit.Record{Event: audit.Asked, Reason: reason}); err != nil {
		return err
	}
	return v.assess()
}
