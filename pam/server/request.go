package server

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tacit-auth/tacit/core/audit"
	"github.com/tacit-auth/tacit/core/challenge"
	"github.com/tacit-auth/tacit/core/desktop"
	"github.com/tacit-auth/tacit/core/factor"
	"github.com/tacit-auth/tacit/core/policy"
	"github.com/tacit-auth/tacit/core/refusal"
	"github.com/tacit-auth/tacit/core/store"
	"github.com/tacit-auth/tacit/pam/api"
)

// maxLogin bounds the bytes of an ssh key's fingerprint and an address, which a prompt stores.
const maxAnswers, maxLogin = 3, 512

// prompt is a request that waits for an answer. Its token is known to the agent
// alone, so whoever sees the link cannot answer in its place.
type prompt struct {
	Challenge string `json:"challenge"`
	Host      string `json:"host"`
	Answers   int    `json:"answers"`
	// Seat is where a fallback factor would be passing.
	Seat *desktop.Seat `json:"seat,omitempty"`
	// Scope is what else passing it approves, and Request its id in the audit log.
	Scope   *scope `json:"scope,omitempty"`
	Request string `json:"request"`
}

const prompts store.Kind[prompt] = "pam prompt"

// request is one call of pam_authenticate, with what is known of it.
type request struct {
	api.Begin
	user store.User
	// ambiguous says why there is no one user, if the account has several.
	ambiguous error
	rule      policy.Rule
	// unlock says that it would open a session that exists.
	unlock bool
	// seat is the user's own desktop, if the request is made there.
	seat *desktop.Visit
}

type decision struct {
	verdict api.Verdict
	event   audit.Event
	reason  string
	by      audit.Means
}

func deny(verdict api.Verdict, reason string) decision {
	return decision{verdict: verdict, event: audit.Denied, reason: reason}
}

func ignore(reason string) decision {
	return decision{verdict: api.Ignore, event: audit.Ignored, reason: reason}
}

func ask(reason string) decision {
	return decision{verdict: api.Prompt, event: audit.Asked, reason: reason}
}

func (c *caller) describe(tx *store.Tx, b api.Begin) (r request, err error) {
	if r = (request{Begin: b}); len(b.Login.Key)+len(b.Login.Origin) > maxLogin {
		return r, refusal.New("a login's key and address may take %d bytes", maxLogin)
	}
	r.Service = strings.ToLower(b.Service)
	if r.user, err = c.desktops.UserOf(tx, b.User); errors.Is(err, desktop.ErrAmbiguous) {
		r.ambiguous = err
	} else if err != nil {
		return r, err
	}
	r.rule = c.desktops.Rule(r.Service, r.user, b.User, b.Groups)
	r.unlock = b.IsUnlock(c.desktops.Config.UnlockServices)
	at := b.Seat
	if r.unlock {
		at = cmp.Or(b.Locked, b.Seat, &desktop.Seat{Account: b.User, Groups: b.Groups})
	}
	if at == nil {
		return r, nil
	}
	// Under su the account is the target's, and the seat may be someone else's.
	if r.seat, err = c.desktops.Visit(tx, *at); errors.Is(err, desktop.ErrAmbiguous) || err == nil && r.seat.User.ID != r.user.ID {
		r.seat, err = nil, nil
	}
	return r, err
}

// enforce returns what the request gets where its rule is enforced.
func (c *caller) enforce(tx *store.Tx, r request) (decision, error) {
	factors, err := tx.Factors(r.user.ID)
	switch {
	case err != nil:
		return decision{}, err
	case r.ambiguous != nil:
		return deny(api.Deny, r.ambiguous.Error()), nil
	case r.user.Suspended:
		return deny(api.Deny, "the user is suspended"), nil
	case r.Unprivileged && !r.unlock:
		return deny(api.Deny, "the caller is not root, and the service is not among desktop.unlock_services"), nil
	case r.unlock && (r.seat == nil || !r.seat.Alarmed()):
		return ignore("an unlock with no alarm"), nil
	case r.user.ID == "":
		return deny(api.NoFactor, "the account is linked to no user"), nil
	case !factors.Any():
		return deny(api.NoFactor, "the user has no fallback factor"), nil
	case r.seat != nil && r.seat.Alarmed():
		return ask("the desktop's alarm needs a fallback factor"), nil
	case r.seat != nil && !r.Tainted && slices.Contains(c.desktops.Config.Services, r.Service):
		if reason, err := r.seat.StandsIn(r.rule); err != nil || reason != "" {
			return decision{api.Allow, audit.Granted, reason, audit.ByDesktop}, err
		}
	}
	if reason, err := c.scopeOf(r).covered(tx); err != nil || reason != "" {
		return decision{api.Allow, audit.Granted, reason, audit.ByApproval}, err
	}
	return ask("a second factor is needed"), nil
}

func (c *caller) logged(service, account string, callerUID uint32, origin string) audit.Request {
	return audit.Request{
		ID: store.NewID(), Service: audit.Plain(service), Host: c.host.Name, Account: audit.Plain(account), CallerUID: &callerUID, Origin: audit.Plain(origin),
	}
}

func (c *caller) begin(tx *store.Tx, b api.Begin) (api.Reply, error) {
	r, err := c.describe(tx, b)
	if err != nil {
		return api.Reply{}, err
	}
	d, err := c.enforce(tx, r)
	if err != nil {
		return api.Reply{}, err
	}
	record := audit.Record{User: r.user.Name, Policy: r.rule.Name, Request: c.logged(b.Service, b.User, b.CallerUID, cmp.Or(b.Login.Origin, b.RemoteHost, b.TTY))}
	switch {
	case r.rule.Mode == policy.Observe:
		record.Would = d.event
		d = ignore(fmt.Sprintf("observe mode: enforcing would have %s, as %s", d.event, d.reason))
	case r.rule.Mode == policy.Exempt && !r.user.Suspended && r.ambiguous == nil: // It waives the second factor, and undoes no suspension.
		d = ignore("exempt")
	}
	record.Event, record.Reason, record.By, record.Request.Key = d.event, d.reason, d.by, audit.Plain(b.Login.Key)
	if err := tx.Audit(record); err != nil || d.verdict != api.Prompt {
		return api.Reply{Verdict: d.verdict, Covered: d.by == audit.ByApproval}, err
	}
	return c.prompt(tx, r, record.Request)
}

func (c *caller) prompt(tx *store.Tx, r request, logged audit.Request) (reply api.Reply, err error) {
	demand := challenge.Demand{Purpose: challenge.Prompt, Request: logged, UserID: r.user.ID, Rule: r.rule}
	t := &store.Ticket[prompt]{Token: store.NewToken(), UserID: r.user.ID, Expires: tx.Now.Add(challenge.Life), State: prompt{Host: c.host.Name, Request: logged.ID}}
	if scope := c.scopeOf(r); scope != nil && r.Service == "sshd" {
		t.State.Scope, demand.Request.Covers = scope, scope.String()
	}
	if r.seat != nil {
		demand.Alarmed, t.State.Seat = r.seat.Alarmed(), &desktop.Seat{Account: r.seat.Account, Stint: r.seat.Stint, Attached: r.seat.Attached}
	}
	if r.Unprivileged {
		demand.Channel = factor.Desktop
	}
	if t.State.Challenge, err = challenge.Begin(tx, demand); err != nil {
		return reply, err
	}
	link := c.Issuer + challenge.Path(t.State.Challenge)
	reply = api.Reply{Verdict: api.Prompt, Request: t.Token}
	if r.unlock { // A locker has room for one line, and no browser.
		reply.Prompt = "Tacit one-time code: "
	} else {
		reply.Prompt = "Tacit: open this link, and type the code that it ends with.\n  " + link + "\nOr type a one-time code.\n"
		if scope := t.State.Scope; scope != nil {
			reply.Prompt += fmt.Sprintf("It covers this key and address across the host's group for %d min.\n", scope.Minutes)
		}
		reply.Prompt += "Code: "
		if c.Challenges.Phones {
			reply.Link = link
		}
	}
	return reply, prompts.Add(tx, t)
}

func (c *caller) answer(tx *store.Tx, a api.Answer) (api.Reply, error) {
	t, err := prompts.Get(tx, a.Request)
	if err == nil && t.State.Host == c.host.Name { // Another host cannot even end it.
		t, err = prompts.Take(tx, a.Request)
	}
	if errors.Is(err, store.ErrNotFound) || err == nil && t.State.Host != c.host.Name {
		return api.Reply{Verdict: api.Deny}, tx.Audit(audit.Record{
			Event: audit.Denied, Request: audit.Request{ID: store.NewID(), Host: c.host.Name},
			Reason: "an answer came for a prompt that had expired or been ended",
		})
	} else if err != nil {
		return api.Reply{}, err
	}
	t.State.Answers++
	last := t.State.Answers >= maxAnswers
	answered, err := c.Challenges.Answer(tx, t.State.Challenge, a.Text, last)
	switch {
	case errors.Is(err, challenge.ErrNotPassed):
		return api.Reply{Verdict: api.Deny}, nil
	case err != nil:
		return api.Reply{}, err
	case answered.Problem == "":
		return c.allow(tx, t.State, answered.Fallback)
	case last:
		return api.Reply{Verdict: api.Deny}, nil
	}
	return api.Reply{Verdict: api.Prompt, Prompt: answered.Problem + "\nCode: ", Request: t.Token}, prompts.Add(tx, t)
}

// allow does what follows from a prompt that was passed.
func (c *caller) allow(tx *store.Tx, p prompt, byFallback bool) (api.Reply, error) {
	reply := api.Reply{Verdict: api.Allow, Covered: p.Scope != nil}
	if p.Scope != nil {
		if err := p.Scope.open(tx, approval{Host: p.Host, Request: p.Request, At: tx.Now}); err != nil {
			return reply, err
		}
	}
	if !byFallback || p.Seat == nil {
		return reply, nil
	}
	reply.Vouched = p.Seat
	visit, err := c.desktops.Visit(tx, *p.Seat)
	if err == nil {
		err = visit.Vouch()
	}
	return reply, err
}
