package challenge

import (
	"context"
	"errors"
	"slices"

	"github.com/tacit-auth/tacit/core/audit"
	"github.com/tacit-auth/tacit/core/pairing"
	"github.com/tacit-auth/tacit/core/refusal"
	"github.com/tacit-auth/tacit/core/store"
)

// First is what meets the basic level.
type First string

// The first factors.
const (
	FirstUpstream First = "upstream"
	FirstPasskey  First = "passkey"
	// FirstBrowser takes a paired browser as well as a passkey. It is for the demo alone.
	FirstBrowser First = "browser"
)

// pairedUsers returns those whom this browser may continue as. Outside a sign-in
// it always may, since a fallback factor follows.
func (v *visit) pairedUsers() ([]store.User, error) {
	if v.Purpose == SignIn && v.First != FirstBrowser {
		return nil, nil
	}
	return v.tx.UsersAt(v.Device)
}

func byBrowser() Proof { return Proof{Method: Browser, AMR: []string{"swk"}} }

// Choose says which of the users who paired this browser is there.
func (c *Challenges) Choose(ctx context.Context, token string, caller pairing.Caller, name string) (View, error) {
	return c.update(ctx, token, caller, func(v *visit) error {
		if err := v.expect(caller, Identify); err != nil {
			return err
		}
		users, err := v.pairedUsers()
		if err != nil {
			return err
		}
		i := slices.IndexFunc(users, func(u store.User) bool { return u.Name == name })
		if i < 0 {
			return refusal.New("That user has not paired this browser.")
		}
		return v.identify(users[i], byBrowser())
	})
}

func (v *visit) pairsByName() bool { return v.Purpose == SignIn && v.First == FirstBrowser }

// Pair pairs the browser where that is the first factor. The code has then met
// the basic level, so it does not also count towards a higher one.
func (c *Challenges) Pair(ctx context.Context, token string, caller pairing.Caller, name, code string) (View, error) {
	return c.update(ctx, token, caller, func(v *visit) error {
		if err := v.expect(caller, Identify); err != nil {
			return err
		}
		if !v.pairsByName() {
			return refusal.OutOfTurn
		}
		user, err := v.tx.UserNamed(name)
		if errors.Is(err, store.ErrNotFound) {
			return refusal.New("There is no such user.")
		} else if err != nil {
			return err
		}
		if v.user = user; !user.Suspended {
			kind, err := v.checkCode(code, true)
			if kind == "" || err != nil {
				v.user = store.User{}
				return err
			}
			if err := v.adoptBrowser(); err != nil {
				return err
			}
		}
		return v.identify(user, byBrowser())
	})
}

// identify continues as a user who has met the first factor.
func (v *visit) identify(user store.User, by Proof) error {
	if v.user = user; user.Suspended {
		err := v.record(audit.Record{Event: audit.Denied, Reason: "the user is suspended"})
		v.user, v.FirstPasskey, v.problem = store.User{}, "", "This account is suspended. Ask your admin."
		return err
	}
	if v.ticket.UserID, v.Bound = user.ID, true; v.Purpose != SignIn {
		return v.assess()
	}
	v.pass(by)
	return nil
}
