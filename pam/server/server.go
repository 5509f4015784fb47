// Package server decides the PAM requests that host agents bring.
package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/tacit-auth/tacit/core/audit"
	"github.com/tacit-auth/tacit/core/challenge"
	"github.com/tacit-auth/tacit/core/policy"
	"github.com/tacit-auth/tacit/core/store"
	"github.com/tacit-auth/tacit/pam/api"
)

const (
	maxAnswers = 3
	// maxBody leaves room for an account in thousands of groups.
	maxBody = 1 << 20
)

// Server speaks for one host.
type Server struct {
	Challenges *challenge.Challenges
	Policy     policy.Policy
	Issuer     string
	Host       string
}

// prompt is a request that waits for an answer. Its token is known to the agent
// alone, so whoever sees the link cannot answer in its place.
type prompt struct {
	Challenge string `json:"challenge"`
	Host      string `json:"host"`
	Answers   int    `json:"answers"`
}

const prompts store.Kind[prompt] = "pam prompt"

// Handler serves the calls of package api. The caller must let none but that
// host's agent reach it.
func (s *Server) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST "+api.BeginPath, handle(s, s.begin))
	mux.Handle("POST "+api.AnswerPath, handle(s, s.answer))
	return mux
}

func handle[T any](s *Server, decide func(*store.Tx, T) (api.Reply, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var call T
		if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBody)).Decode(&call); err != nil {
			http.Error(w, "malformed call", http.StatusBadRequest)
			return
		}
		var reply api.Reply
		if err := s.Challenges.Store.Write(r.Context(), func(tx *store.Tx) (err error) {
			reply, err = decide(tx, call)
			return err
		}); err != nil {
			if !errors.Is(err, context.Canceled) {
				s.Challenges.Log.Error("a PAM request could not be decided", "error", err)
			}
			http.Error(w, "no decision", http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(reply) // An agent that misses the reply fails closed.
	}
}

func (s *Server) begin(tx *store.Tx, b api.Begin) (api.Reply, error) {
	user, err := tx.UserOf(store.UnixAccount{Name: b.User, Host: s.Host})
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return api.Reply{}, err
	}
	factors, err := tx.Factors(user.ID)
	if err != nil {
		return api.Reply{}, err
	}
	rule := s.Policy.For(policy.Request{
		Service: strings.ToLower(b.Service), User: user.Name, Groups: user.Groups, UnixUser: b.User, UnixGroups: b.Groups,
	})
	request := audit.Request{
		ID: store.NewID(), Service: audit.Plain(b.Service), Host: s.Host, Account: audit.Plain(b.User), CallerUID: &b.CallerUID, Origin: audit.Plain(b.RemoteHost),
	}
	if request.Origin == "" {
		request.Origin = audit.Plain(b.TTY)
	}

	verdict, event, reason := api.Prompt, audit.Asked, "a second factor is needed"
	switch {
	case user.ID == "":
		verdict, event, reason = api.NoFactor, audit.Denied, "the account is linked to no user"
	case user.Suspended:
		verdict, event, reason = api.Deny, audit.Denied, "the user is suspended"
	case !factors.Any():
		verdict, event, reason = api.NoFactor, audit.Denied, "the user has no fallback factor"
	}
	switch rule.Mode {
	case policy.Observe:
		verdict, event, reason = api.Ignore, audit.Ignored, fmt.Sprintf("observe mode: enforcing would have %s, as %s", event, reason)
	case policy.Exempt:
		// An exemption waives the second factor. It does not undo a suspension.
		if verdict != api.Deny {
			verdict, event, reason = api.Ignore, audit.Ignored, "exempt"
		}
	case policy.Enforce:
	}
	if err := tx.Audit(audit.Record{Event: event, User: user.Name, Request: request, Policy: rule.Name, Reason: reason}); err != nil || verdict != api.Prompt {
		return api.Reply{Verdict: verdict}, err
	}

	token, err := challenge.Begin(tx, challenge.Demand{Purpose: challenge.Prompt, Request: request, UserID: user.ID, Rule: rule})
	if err != nil {
		return api.Reply{}, err
	}
	t := &store.Ticket[prompt]{Token: store.NewToken(), UserID: user.ID, Expires: tx.Now.Add(challenge.Life), State: prompt{Challenge: token, Host: s.Host}}
	text := "Tacit: open this link, and type the code that it ends with.\n  " + s.Issuer + challenge.Path(token) + "\nOr type a one-time code.\nCode: "
	return api.Reply{Verdict: api.Prompt, Prompt: text, Request: t.Token}, prompts.Add(tx, t)
}

func (s *Server) answer(tx *store.Tx, a api.Answer) (api.Reply, error) {
	t, err := prompts.Take(tx, a.Request)
	if errors.Is(err, store.ErrNotFound) || err == nil && t.State.Host != s.Host {
		return api.Reply{Verdict: api.Deny}, tx.Audit(audit.Record{
			Event: audit.Denied, Request: audit.Request{ID: store.NewID(), Host: s.Host},
			Reason: "an answer came for a prompt that had expired or been ended",
		})
	} else if err != nil {
		return api.Reply{}, err
	}
	t.State.Answers++
	last := t.State.Answers >= maxAnswers
	problem, err := s.Challenges.Answer(tx, t.State.Challenge, a.Text, last)
	switch {
	case errors.Is(err, challenge.ErrNotPassed):
		return api.Reply{Verdict: api.Deny}, nil
	case err != nil:
		return api.Reply{}, err
	case problem == "":
		return api.Reply{Verdict: api.Allow}, nil
	case last:
		return api.Reply{Verdict: api.Deny}, nil
	}
	return api.Reply{Verdict: api.Prompt, Prompt: problem + "\nCode: ", Request: t.Token}, prompts.Add(tx, t)
}
