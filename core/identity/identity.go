// Package identity ties accounts at the upstream provider to users. An account is
// known by its issuer and subject, and by nothing that its holder can edit.
package identity

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tacit-auth/tacit/core/account"
	"github.com/tacit-auth/tacit/core/audit"
	"github.com/tacit-auth/tacit/core/config"
	"github.com/tacit-auth/tacit/core/refusal"
	"github.com/tacit-auth/tacit/core/store"
)

// Seen is a verified upstream sign-in.
type Seen struct {
	Subject string
	Claims  map[string]any
	// WithFactor says that its acr counts as a fallback factor.
	WithFactor bool
}

// Record brings an identity up to date, and returns its user. A stranger becomes
// the user whom the name claim names or, without that setting, a guest.
func Record(tx *store.Tx, upstream *config.Upstream, host string, seen Seen) (store.User, error) {
	identity, err := tx.IdentityOf(upstream.Issuer, seen.Subject)
	if errors.Is(err, store.ErrNotFound) {
		identity = store.Identity{Issuer: upstream.Issuer, Subject: seen.Subject}
		identity.UserID, err = welcome(tx, upstream, host, seen)
	}
	if err != nil {
		return store.User{}, err
	}
	identity.CheckedAt, identity.HasFactor = tx.Now, identity.HasFactor || seen.WithFactor
	identity.Statement = store.Statement{Groups: Values(seen.Claims[upstream.GroupsClaim]), Claims: map[string]any{}}
	for _, claim := range upstream.Kept() {
		if value := seen.Claims[claim]; value != nil {
			identity.Claims[claim] = value
		}
	}
	user, err := tx.User(identity.UserID)
	if err != nil {
		return user, err
	}
	if user.IsGuest() {
		user.Label = audit.Plain(slices.Concat(Values(seen.Claims["preferred_username"]), Values(seen.Claims["email"]), []string{seen.Subject})[0])
	}
	return user, errors.Join(tx.SaveUser(user), tx.SaveIdentity(identity))
}

func welcome(tx *store.Tx, upstream *config.Upstream, host string, seen Seen) (string, error) {
	user, err := userFor(tx, upstream, seen)
	if err != nil {
		return "", err
	}
	reason := "first sign-in of upstream subject " + seen.Subject
	if name, ok := trusted(seen, upstream.UnixClaim); ok {
		unix, err := account.ParseUnix(name+"@"+host, host)
		if err != nil {
			return "", refusal.New("Your %s is not the name of a Unix account. Tell your admin.", upstream.UnixClaim)
		}
		// An account that an admin has linked stays as it is.
		if _, err := tx.UserOf(unix); errors.Is(err, store.ErrNotFound) {
			accounts, err := tx.UnixAccounts(user.ID)
			if err := errors.Join(err, tx.SetUnixAccounts(user.ID, append(accounts, unix))); err != nil {
				return "", err
			}
			reason += ", with Unix account " + unix.String()
		} else if err != nil {
			return "", err
		}
	}
	return user.ID, tx.Audit(audit.Record{Event: audit.Linked, User: user.Name, Reason: reason})
}

func userFor(tx *store.Tx, upstream *config.Upstream, seen Seen) (store.User, error) {
	if upstream.NameClaim == "" {
		id := store.NewID()
		guest := store.User{ID: id, Name: store.GuestPrefix + id, CreatedAt: tx.Now}
		return guest, tx.SaveUser(guest)
	}
	unusable := refusal.New("Your account has no %s that can serve as a user name here. Tell your admin.", upstream.NameClaim)
	name, ok := trusted(seen, upstream.NameClaim)
	if !ok || strings.HasPrefix(strings.ToLower(name), store.GuestPrefix) {
		return store.User{}, unusable
	}
	user, err := account.FindOrAdd(tx, name)
	if errors.Is(err, account.ErrBadName) {
		return user, unusable
	} else if err != nil {
		return user, err
	}
	if _, err = tx.Identity(user.ID, upstream.Issuer); err == nil {
		return user, refusal.New("The user name %s belongs to another account. Tell your admin.", user.Name)
	} else if errors.Is(err, store.ErrNotFound) {
		err = nil
	}
	return user, err
}

// trusted returns a claim that the admin has named, unless it is an e-mail
// address that the upstream has not verified.
func trusted(seen Seen, claim string) (string, bool) {
	value, _ := seen.Claims[claim].(string)
	return value, claim != "" && value != "" && (claim != "email" || seen.Claims["email_verified"] == true)
}

// Values returns a claim as the words that policy compares: one, or one for each item of a list.
func Values(claim any) []string {
	values := []string{}
	switch claim := claim.(type) {
	case []any:
		for _, item := range claim {
			values = append(values, Values(item)...)
		}
	case float64:
		values = append(values, strconv.FormatFloat(claim, 'f', -1, 64))
	case string, bool:
		values = append(values, fmt.Sprint(claim))
	}
	return values
}
