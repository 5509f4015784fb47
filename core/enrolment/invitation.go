package enrolment

import (
	"context"
	"errors"

	"github.com/tacit-auth/tacit/core/audit"
	"github.com/tacit-auth/tacit/core/factor"
	"github.com/tacit-auth/tacit/core/pairing"
	"github.com/tacit-auth/tacit/core/refusal"
	"github.com/tacit-auth/tacit/core/store"
)

// Invite returns the token of a new invitation, and voids the user's earlier
// ones. The user must have no fallback factor.
func Invite(tx *store.Tx, user store.User, local bool) (string, error) {
	if err := tx.DeleteTickets(user.ID); err != nil {
		return "", err
	}
	t := &ticket{Token: store.NewToken(), UserID: user.ID, Expires: tx.Now.Add(InvitationLife), State: state{terms: terms{Local: local}}}
	return t.Token, errors.Join(tickets.Add(tx, t), tx.Audit(audit.Record{Event: audit.Invited, User: user.Name, Reason: "an admin made an invitation"}))
}

// InviteSelf is [Invite] for someone who has just signed in upstream, while the
// admin allows that. Afterwards they are offered the way back.
func InviteSelf(tx *store.Tx, user store.User, back string) (string, error) {
	t := &ticket{Token: store.NewToken(), UserID: user.ID, Expires: tx.Now.Add(longPause), State: state{terms: terms{Return: back}}}
	return t.Token, errors.Join(tickets.Add(tx, t), tx.Audit(audit.Record{Event: audit.Invited, User: user.Name, Reason: "self-enrolment after an upstream sign-in"}))
}

// findGuest works out whether an invitation still needs an upstream identity, and
// whether the browser's session brings one.
func (e *Enrolments) findGuest(tx *store.Tx, t *ticket, signedIn string) error {
	s := &t.State
	if s.Guest, s.Unlinked = "", false; e.Upstream == "" || s.Local || !s.Deadline.IsZero() {
		return nil
	}
	if _, err := tx.Identity(t.UserID, e.Upstream); !errors.Is(err, store.ErrNotFound) {
		return err
	}
	if s.Unlinked = signedIn == ""; s.Unlinked {
		return nil
	}
	s.Guest = signedIn
	return checkGuest(tx, signedIn)
}

// checkGuest refuses to take the identity of a user who is more than that identity.
func checkGuest(tx *store.Tx, id string) error {
	guest, err := tx.User(id)
	if err != nil {
		return err
	}
	sources, err := tx.Sources(id)
	if err != nil {
		return err
	}
	accounts, err := tx.UnixAccounts(id)
	if err == nil && (!guest.IsGuest() || guest.Suspended || len(sources)+len(accounts)+len(guest.Groups) > 0) {
		return refusal.New("You are signed in as %s, who is a user here already. Sign out, or ask your admin.", guest.Display())
	}
	return err
}

func (e *Enrolments) link(tx *store.Tx, user store.User, guestID string) error {
	if err := checkGuest(tx, guestID); err != nil {
		return err
	}
	identity, err := tx.Identity(guestID, e.Upstream)
	if err != nil {
		return err
	}
	identity.UserID = user.ID
	return errors.Join(tx.DeleteUser(guestID), tx.SaveIdentity(identity),
		tx.Audit(audit.Record{Event: audit.Linked, User: user.Name, Reason: "an invitation linked upstream subject " + identity.Subject}))
}

func (e *Enrolments) offerSecret(tx *store.Tx, t *ticket) error {
	user, err := tx.User(t.UserID)
	if err == nil {
		t.State.Offer, err = factor.NewOffer(e.Site, user.Display())
	}
	return err
}

// Confirm takes the first code from the person's app. That spends the
// invitation, pairs the browser, and opens a window under a new token.
func (e *Enrolments) Confirm(ctx context.Context, token string, caller pairing.Caller, code string) (View, error) {
	return e.step(ctx, token, caller, Factor, func(tx *store.Tx, t *ticket) error {
		user, err := tx.User(t.UserID)
		if err != nil {
			return err
		}
		if factors, err := tx.Factors(user.ID); err != nil {
			return err
		} else if factors.TOTP || factors.Passkeys > 0 {
			return store.ErrNotFound // Another invitation came first.
		}
		if err := factor.AdoptTOTP(tx, user.ID, t.State.Offer.Secret, code); err != nil {
			return err
		}
		codes, err := factor.NewRecoveryCodes(tx, user.ID)
		if err == nil && t.State.Guest != "" {
			err = e.link(tx, user, t.State.Guest)
		}
		if err != nil {
			return err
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
		window := newWindow(tx, user.ID, state{
			terms: t.State.terms, Device: caller.Device, Kind: t.State.Kind, Answered: true, Consents: t.State.Consents, RecoveryCodes: codes,
		})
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
