package enrolment

import (
	"context"

	"github.com/pquerna/otp"

	"github.com/tacit-auth/tacit/core/audit"
	"github.com/tacit-auth/tacit/core/factor"
	"github.com/tacit-auth/tacit/core/pairing"
	"github.com/tacit-auth/tacit/core/refusal"
	"github.com/tacit-auth/tacit/core/store"
)

// Invite returns the token of a new invitation, and voids the user's earlier
// ones. The user must have no fallback factor.
func Invite(tx *store.Tx, user store.User) (string, error) {
	if err := tx.DeleteTickets(user.ID); err != nil {
		return "", err
	}
	t := &ticket{Token: store.NewToken(), UserID: user.ID, Expires: tx.Now.Add(InvitationLife)}
	if err := tickets.Add(tx, t); err != nil {
		return "", err
	}
	return t.Token, tx.Audit(audit.Record{Event: audit.Invited, User: user.Name, Reason: "an admin made an invitation"})
}

func (e *Enrolments) offerSecret(tx *store.Tx, t *ticket) error {
	user, err := tx.User(t.UserID)
	if err != nil {
		return err
	}
	key, err := factor.NewTOTP(e.Site, user.Name)
	if err != nil {
		return err
	}
	t.State.TOTPURL = key.URL()
	return nil
}

func (v *View) showSecret(totpURL string) error {
	key, err := otp.NewKeyFromURL(totpURL)
	if err != nil {
		return err
	}
	v.Secret, v.TOTPURL = key.Secret(), totpURL
	return nil
}

// Confirm takes the first code from the person's app. That spends the
// invitation, pairs the browser, and opens a window under a new token.
func (e *Enrolments) Confirm(ctx context.Context, token string, caller pairing.Caller, code string) (View, error) {
	return e.step(ctx, token, caller, Factor, func(tx *store.Tx, t *ticket) error {
		key, err := otp.NewKeyFromURL(t.State.TOTPURL)
		if err != nil {
			return err
		}
		user, err := tx.User(t.UserID)
		if err != nil {
			return err
		}
		codes, err := factor.Adopt(tx, user.ID, key.Secret(), code)
		if err != nil {
			return err
		}
		if codes == nil {
			return refusal.New("That code is not right. Type the 6 digits that your app shows now, and check the clock of its device.")
		}
		if err := recordConsent(tx, t); err != nil {
			return err
		}
		if err := tx.Audit(audit.Record{Event: audit.FactorAdded, User: user.Name, Reason: "set up TOTP and recovery codes by invitation"}); err != nil {
			return err
		}
		if _, err := pairing.Pair(tx, user, caller.Device, t.State.Kind); err != nil {
			return err
		}
		if _, err := tickets.Take(tx, token); err != nil {
			return err
		}
		window := newWindow(tx, user.ID, state{Device: caller.Device, Kind: t.State.Kind, Answered: true, Consents: t.State.Consents, RecoveryCodes: codes})
		*t = *window
		return tickets.Add(tx, t)
	})
}

// Acknowledge forgets the recovery codes, once the person has saved them.
func (e *Enrolments) Acknowledge(ctx context.Context, token string, caller pairing.Caller) (View, error) {
	return e.step(ctx, token, caller, Recovery, func(tx *store.Tx, t *ticket) error {
		t.State.RecoveryCodes = nil
		keepOpen(tx, t)
		return nil
	})
}
