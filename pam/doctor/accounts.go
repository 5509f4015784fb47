package doctor

import (
	"context"
	"errors"
	"os/exec"
	"os/user"
	"slices"
	"strings"

	"github.com/tacit-auth/tacit/core/store"
	"github.com/tacit-auth/tacit/pam/stack"
)

var adminGroups = []string{"sudo", "wheel", "admin"}

// withFallback lists this host's Unix accounts whose users could type a code now.
// A passkey does not count, since it needs a browser that can reach the server.
func (m Machine) withFallback(ctx context.Context) (names []string, err error) {
	s, err := store.Open(ctx, m.Config.Store())
	if err != nil {
		return nil, err
	}
	err = s.Read(ctx, func(tx *store.Tx) error {
		users, err := tx.Users()
		for _, u := range users {
			factors, noFactors := tx.Factors(u.ID)
			accounts, noAccounts := tx.UnixAccounts(u.ID)
			if err := errors.Join(noFactors, noAccounts); err != nil {
				return err
			}
			for _, account := range accounts {
				if account.Host == m.Config.Host && !u.Suspended && (factors.TOTP || factors.RecoveryCodes > 0) {
					names = append(names, account.Name)
				}
			}
		}
		return err
	})
	return names, errors.Join(err, s.Close())
}

func isAdmin(name string) bool {
	account, err := user.Lookup(name)
	if err != nil {
		return false
	}
	ids, _ := account.GroupIds() // An account whose groups are unknown is no admin.
	return account.Uid == "0" || slices.ContainsFunc(ids, func(id string) bool {
		group, err := user.LookupGroupId(id)
		return err == nil && slices.Contains(adminGroups, group.Name)
	})
}

func adminHasFallback(ctx context.Context, m Machine) []error {
	return m.findAdmin(ctx, isAdmin)
}

// findAdmin wants a fallback for whoever is asking through sudo, who would be the
// first to be shut out, or else for any account that counts.
func (m Machine) findAdmin(ctx context.Context, counts func(name string) bool) []error {
	switch names, err := m.withFallback(ctx); {
	case err != nil:
		return []error{err}
	case m.Admin != "" && !slices.Contains(names, m.Admin):
		return found("%s has no one-time or recovery code, or is suspended\nhint: run `tacit setup --user %[1]s`", m.Admin)
	case m.Admin == "" && !slices.ContainsFunc(names, counts):
		return found("no admin who could sign in has a one-time or recovery code\nhint: run `tacit setup --user NAME` for a member of the group sudo or wheel")
	}
	return nil
}

func breakGlassExists(ctx context.Context, _ Machine) []error {
	// os/user cannot list a group's members.
	entry, _ := exec.CommandContext(ctx, "getent", "group", stack.BreakGlass).Output() //nolint:gosec // a constant
	members := strings.TrimSpace(string(entry[strings.LastIndexByte(string(entry), ':')+1:]))
	if slices.ContainsFunc(strings.Split(members, ","), isAdmin) {
		return nil
	}
	return found("no admin is in the group %s, so an enforcing service refuses everybody while Tacit is down\n"+
		"hint: make an emergency admin account, and run `usermod -aG %[1]s NAME`", stack.BreakGlass)
}
