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
	"github.com/tacit-auth/tacit/core/store"
	"github.com/tacit-auth/tacit/pam/api"
)

const maxAnswers = 3

// prompt is a request that waits for an answer. Its token is known to the agent
// alone, so whoever sees the link cannot answer in its place.
type prompt struct {
	Challenge string `json:"challenge"`
	Host      string `json:"host"`
	Answers   int    `json:"answers"`
	// Seat is where a fallback factor would be passing.
	Seat *desktop.Seat `json:"seat,omitempty"`
}

const prompts store.Kind[prompt] = "pam prompt"

// request is one call of pam_authenticate, with what is known of it.
type request struct {
	api.Begin
	user store.User
	rule policy.Rule
	// unlock says that it would open a session that exists.
	unlock bool
	// seat is the user's own desktop, if the request is made there.
	seat *desktop.Visit
}

type decision struct {
	verdict api.Verdict
	event   audit.Event
	reason  string
}

func (s *Server) describe(tx *store.Tx, b api.Begin) (r request, err error) {
	r = request{Begin: b}
	r.Service = strings.ToLower(b.Service)
	if r.user, err = tx.UserOf(store.UnixAccount{Name: b.User, Host: s.Desktops.Host}); err != nil && !errors.Is(err, store.ErrNotFound) {
		return r, err
	}
	r.rule = s.Desktops.Policy.For(policy.Request{Service: r.Service, User: r.user.Name, Groups: r.user.Groups, UnixUser: b.User, UnixGroups: b.Groups})
	r.unlock = b.IsUnlock(s.Desktops.Config.UnlockServices)
	at := b.Seat
	if r.unlock {
		at = cmp.Or(b.Locked, b.Seat, &desktop.Seat{Account: b.User, Groups: b.Groups})
	}
	if at == nil {
		return r, nil
	}
	// Under su the account is the target's, and the seat may be someone else's.
	if r.seat, err = s.Desktops.Visit(tx, *at); err == nil && r.seat.User.ID != r.user.ID {
		r.seat = nil
	}
	return r, err
}

// enforce returns what the request gets where its rule is enforced.
func (s *Server) enforce(tx *store.Tx, r request) (decision, error) {
	factors, err := tx.Factors(r.user.ID)
	switch {
	case err != nil:
		return decision{}, err
	case r.user.Suspended:
		return decision{api.Deny, audit.Denied, "the user is suspended"}, nil
	case r.Unprivileged && !r.unlock:
		return decision{api.Deny, audit.Denied, "the caller is not root, and the service is not among desktop.unlock_services"}, nil
	case r.unlock && (r.seat == nil || !r.seat.Alarmed()):
		return decision{api.Ignore, audit.Ignored, "an unlock with no alarm"}, nil
	case r.user.ID == "":
		return decision{api.NoFactor, audit.Denied, "the account is linked to no user"}, nil
	case !factors.Any():
		return decision{api.NoFactor, audit.Denied, "the user has no fallback factor"}, nil
	case r.seat != nil && r.seat.Alarmed():
		return decision{api.Prompt, audit.Asked, "the desktop's alarm needs a fallback factor"}, nil
	case r.seat != nil && !r.Tainted && slices.Contains(s.Desktops.Config.Services, r.Service):
		if reason, err := r.seat.StandsIn(r.rule); err != nil || reason != "" {
			return decision{api.Allow, audit.Granted, reason}, err
		}
	}
	return decision{api.Prompt, audit.Asked, "a second factor is needed"}, nil
}

func (s *Server) begin(tx *store.Tx, b api.Begin) (api.Reply, error) {
	r, err := s.describe(tx, b)
	if err != nil {
		return api.Reply{}, err
	}
	d, err := s.enforce(tx, r)
	if err != nil {
		return api.Reply{}, err
	}
	record := audit.Record{User: r.user.Name, Policy: r.rule.Name, Request: audit.Request{
		ID: store.NewID(), Service: audit.Plain(b.Service), Host: s.Desktops.Host, Account: audit.Plain(b.User), CallerUID: &b.CallerUID,
		Origin: audit.Plain(cmp.Or(b.RemoteHost, b.TTY)),
	}}
	switch {
	case r.rule.Mode == policy.Observe:
		record.Would = d.event
		d = decision{api.Ignore, audit.Ignored, fmt.Sprintf("observe mode: enforcing would have %s, as %s", d.event, d.reason)}
	case r.rule.Mode == policy.Exempt && !r.user.Suspended: // It waives the second factor, and undoes no suspension.
		d = decision{api.Ignore, audit.Ignored, "exempt"}
	}
	record.Event, record.Reason = d.event, d.reason
	if err := tx.Audit(record); err != nil || d.verdict != api.Prompt {
		return api.Reply{Verdict: d.verdict}, err
	}
	return s.ask(tx, r, record.Request)
}

func (s *Server) ask(tx *store.Tx, r request, logged audit.Request) (reply api.Reply, err error) {
	demand := challenge.Demand{Purpose: challenge.Prompt, Request: logged, UserID: r.user.ID, Rule: r.rule}
	t := &store.Ticket[prompt]{Token: store.NewToken(), UserID: r.user.ID, Expires: tx.Now.Add(challenge.Life), State: prompt{Host: s.Desktops.Host}}
	if r.seat != nil {
		demand.Alarmed, t.State.Seat = r.seat.Alarmed(), &r.seat.Seat
	}
	if r.Unprivileged {
		demand.Channel = factor.Desktop
	}
	if t.State.Challenge, err = challenge.Begin(tx, demand); err != nil {
		return reply, err
	}
	link := s.Issuer + challenge.Path(t.State.Challenge)
	reply = api.Reply{Verdict: api.Prompt, Request: t.Token}
	if r.unlock { // A locker has room for one line, and no browser.
		reply.Prompt = "Tacit one-time code: "
	} else {
		reply.Prompt = "Tacit: open this link, and type the code that it ends with.\n  " + link + "\nOr type a one-time code.\nCode: "
		if s.Challenges.Phones {
			reply.Link = link
		}
	}
	return reply, prompts.Add(tx, t)
}

func (s *Server) answer(tx *store.Tx, a api.Answer) (api.Reply, error) {
	t, err := prompts.Take(tx, a.Request)
	if errors.Is(err, store.ErrNotFound) || err == nil && t.State.Host != s.Desktops.Host {
		return api.Reply{Verdict: api.Deny}, tx.Audit(audit.Record{
			Event: audit.Denied, Request: audit.Request{ID: store.NewID(), Host: s.Desktops.Host},
			Reason: "an answer came for a prompt that had expired or been ended",
		})
	} else if err != nil {
		return api.Reply{}, err
	}
	t.State.Answers++
	last := t.State.Answers >= maxAnswers
	answered, err := s.Challenges.Answer(tx, t.State.Challenge, a.Text, last)
	switch {
	case errors.Is(err, challenge.ErrNotPassed):
		return api.Reply{Verdict: api.Deny}, nil
	case err != nil:
		return api.Reply{}, err
	case answered.Fallback && t.State.Seat != nil:
		visit, err := s.Desktops.Visit(tx, *t.State.Seat)
		if err == nil {
			err = visit.Vouch()
		}
		return api.Reply{Verdict: api.Allow, Vouched: t.State.Seat}, err
	case answered.Problem == "":
		return api.Reply{Verdict: api.Allow}, nil
	case last:
		return api.Reply{Verdict: api.Deny}, nil
	}
	return api.Reply{Verdict: api.Prompt, Prompt: answered.Problem + "\nCode: ", Request: t.Token}, prompts.Add(tx, t)
}
