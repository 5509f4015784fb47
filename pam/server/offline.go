package server

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tacit-auth/tacit/core/audit"
	"github.com/tacit-auth/tacit/core/desktop"
	"github.com/tacit-auth/tacit/core/refusal"
	"github.com/tacit-auth/tacit/core/store"
	"github.com/tacit-auth/tacit/pam/api"
)

// reported are the offline uses that have been audited. A host that missed the reply sends them again.
const reported store.Kind[struct{}] = "offline use"

const reportedLife = 365 * 24 * time.Hour

// checkIn tells a host who it is, and what it may do while it cannot reach the server.
func (c *caller) checkIn(ctx context.Context, call api.CheckIn) (m api.Membership, err error) {
	if len(call.Accounts) > api.MaxAccounts {
		return m, refusal.New("a check-in names %d accounts at most", api.MaxAccounts)
	}
	m = api.Membership{Host: c.host.Name, Groups: c.host.Groups}
	if c.host.Status == store.HostJoined {
		c.see(ctx)
		offline := c.Config.OfflineFor(c.host.Groups)
		m.Offline = api.Allowance{Services: offline.Services, For: offline.For.Duration}
	}
	if len(call.Accounts) == 0 {
		return m, nil
	}
	err = c.Challenges.Store.Read(ctx, func(tx *store.Tx) error {
		for _, account := range call.Accounts {
			if ready, err := c.ready(tx, account); err != nil {
				return err
			} else if ready {
				m.Ready = append(m.Ready, account)
			}
		}
		return nil
	})
	return m, err
}

// ready reports whether an account could pass a prompt here, and has no alarm to clear.
func (c *caller) ready(tx *store.Tx, account string) (bool, error) {
	v, err := c.desktops.Visit(tx, desktop.Seat{Account: account})
	if errors.Is(err, desktop.ErrAmbiguous) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	factors, err := tx.Factors(v.User.ID)
	return factors.Any() && !v.User.Suspended && !v.Alarmed(), err
}

// report audits, once each, what a host let in while it could not reach the server.
func (c *caller) report(tx *store.Tx, uses []api.OfflineUse) (none struct{}, err error) {
	if len(uses) > api.MaxUses {
		return none, refusal.New("a report holds %d uses at most", api.MaxUses)
	}
	for _, use := range uses {
		token := c.host.Name + " " + use.ID
		if _, err := reported.Get(tx, token); err == nil {
			continue
		} else if !errors.Is(err, store.ErrNotFound) {
			return none, err
		}
		user, err := c.desktops.UserOf(tx, use.Account)
		if err != nil && !errors.Is(err, desktop.ErrAmbiguous) {
			return none, err
		}
		if err := errors.Join(reported.Delete(tx, token), reported.Add(tx, &store.Ticket[struct{}]{Token: token, Expires: tx.Now.Add(reportedLife)}),
			tx.Audit(audit.Record{
				Event: audit.Granted, By: audit.ByOffline, User: user.Name, Request: c.logged(use.Service, use.Account, use.CallerUID, use.TTY),
				Reason: fmt.Sprintf("by the password alone, offline, at %s by the host's clock", use.At.UTC().Format(time.RFC3339)),
			})); err != nil {
			return none, err
		}
	}
	return none, nil
}
