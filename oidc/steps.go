package oidc

import (
	"github.com/tacit-auth/tacit/core/audit"
	"github.com/tacit-auth/tacit/core/challenge"
	"github.com/tacit-auth/tacit/core/freeuse"
	"github.com/tacit-auth/tacit/core/policy"
	"github.com/tacit-auth/tacit/core/session"
)

// accept adds the proof of a challenge to the session.
func (t *turn) accept(proof challenge.Proof) error {
	step := session.Step{At: proof.At, Since: proof.At, Methods: proof.AMR}
	if t.Level == policy.Basic {
		if err := t.signInAs(proof.UserID, step); err != nil {
			return err
		}
		// What was confirmed by this passkey would otherwise rest on it twice.
		if t.who.State.FirstPasskey != proof.Passkey {
			delete(t.who.State.Steps, policy.Confirmed)
		}
		t.who.State.FirstPasskey = proof.Passkey
	}
	if t.who == nil || t.who.UserID != proof.UserID {
		return nil // The session ended, or changed hands in another tab.
	}
	s := &t.who.State
	if t.By = audit.ByFactor; proof.Method == challenge.Behaviour {
		t.By = audit.ByBehaviour
	}
	if proof.Fallback {
		s.Alarmed, s.Window = false, freeuse.Window{Vouched: proof.At, Active: proof.At}
	}
	if proof.Fallback || s.Device == "" {
		s.Device = proof.Device
	}
	if t.Level != policy.Basic && !s.Alarmed && (proof.Passkey == "" || proof.Passkey != s.FirstPasskey) {
		t.note(policy.Confirmed, step)
	}
	if proof.Verified {
		t.note(policy.Strong, step)
	}
	return t.save()
}

// signInAs notes a first factor. The session carries on if it is that user's.
func (t *turn) signInAs(userID string, step session.Step) error {
	if t.who == nil || t.who.UserID != userID {
		if t.who != nil {
			t.leaving = t.who
			if err := t.who.End(t.tx); err != nil {
				return err
			}
		}
		s, err := session.New(t.tx, userID)
		if err != nil {
			return err
		}
		t.who, t.Reached = &person{Session: s}, nil
	}
	life := t.sessionClass().Lifetime
	if t.upstream != nil {
		life = min(life, t.config.Upstream.MaxAge.Duration)
	}
	t.who.Expires = t.tx.Now.Add(life)
	t.note(policy.Basic, step)
	var err error
	t.who, err = t.person(t.tx, t.who.Session)
	return err
}

func (t *turn) note(level policy.Level, step session.Step) {
	t.who.Reach(level, step)
	t.Reached = append(t.Reached, level)
}

func (t *turn) save() error {
	t.sessionCookie = t.who.Cookie()
	return t.who.Save(t.tx)
}
