// Package watch scores a signed-in person's free browsing. An application's page
// sends the evidence, and any script there could forge it, so it can lower a
// session's level and never raise it.
package watch

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tacit-auth/tacit/core/audit"
	"github.com/tacit-auth/tacit/core/enrolment"
	"github.com/tacit-auth/tacit/core/fusion"
	"github.com/tacit-auth/tacit/core/policy"
	"github.com/tacit-auth/tacit/core/profile"
	"github.com/tacit-auth/tacit/core/refusal"
	"github.com/tacit-auth/tacit/core/scoring"
	"github.com/tacit-auth/tacit/core/session"
	"github.com/tacit-auth/tacit/core/store"
	"github.com/tacit-auth/tacit/core/task"
	"github.com/tacit-auth/tacit/plugins/sdk"
)

// Watcher watches all sessions.
type Watcher struct {
	Store    *store.Store
	Profiles *profile.Keeper
}

// state is one session's evidence of one capture kind.
type state struct {
	Basis    string             `json:"basis"`
	Progress []scoring.Progress `json:"progress"`
	// Events counts those of the running test.
	Events int `json:"events"`
	// ClockMs is the time of the last event.
	ClockMs float64 `json:"clock_ms"`
	Window  window  `json:"window"`
}

const tickets store.Kind[state] = "watch"

const maxPieceMs = 60_000

// Evidence is one piece from a page.
type Evidence struct {
	SessionID string
	Request   audit.Request
	Rule      policy.Rule
	Kind      sdk.CaptureKind
	Events    sdk.Events
}

// visit is what one piece is judged with.
type visit struct {
	Evidence
	now    time.Time
	user   store.User
	ticket *store.Ticket[state]
	source store.Source
	panel  profile.Panel
}

// Applies reports whether a session's free browsing may be recorded at all.
func Applies(s session.Session, user store.User, rule policy.Rule) bool {
	return s.State.Device != "" && !s.State.Alarmed && user.Consent == enrolment.ConsentVersion && rule.Mode != policy.Exempt
}

var errUnwatched = errors.New("the session is not watched")

// Submit scores a piece or learns from it, and reports whether it dropped the
// session to the basic level. Evidence that can be of no use is dropped unread.
func (w *Watcher) Submit(ctx context.Context, e Evidence) (dropped bool, err error) {
	if piece, err := (task.Stream{}).Extend(e.Kind, e.Events, task.MaxPiece); err != nil {
		return false, err
	} else if piece.EndMs() > maxPieceMs {
		return false, refusal.New("One piece of evidence may span a minute at most.")
	}
	v := &visit{Evidence: e}
	if err := w.Store.Write(ctx, func(tx *store.Tx) error { return w.load(tx, v) }); errors.Is(err, errUnwatched) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	if v.panel.Outdated {
		return false, w.Profiles.Refresh(ctx, v.source)
	}

	v.joinUp()
	var verdict *fusion.Fused
	if v.panel.Enrolled() {
		verdict = v.test(ctx)
	}
	var drafts []profile.Draft
	if verdict == nil {
		if drafts, err = w.learn(ctx, v); err != nil {
			return false, err
		}
	}
	err = w.Store.Write(ctx, func(tx *store.Tx) error {
		if verdict != nil {
			dropped = e.Rule.Mode == policy.Enforce
			return v.alarm(tx, verdict, dropped)
		}
		_, err := profile.Keep(tx, drafts)
		return errors.Join(err, tickets.Save(tx, v.ticket))
	})
	if errors.Is(err, store.ErrChanged) {
		return false, nil // Another tab's piece came first.
	}
	return dropped && err == nil, err
}

func (w *Watcher) load(tx *store.Tx, v *visit) error {
	s, err := session.Get(tx, v.SessionID)
	if err != nil {
		return err
	}
	if v.user, err = tx.User(s.UserID); err != nil {
		return err
	}
	plugins := w.Profiles.Heeded(v.Kind, v.Rule)
	if !Applies(s, v.user, v.Rule) || len(plugins) == 0 {
		return errUnwatched
	}
	v.now = tx.Now
	token := v.SessionID + " " + string(v.Kind)
	if v.ticket, err = tickets.Get(tx, token); errors.Is(err, store.ErrNotFound) {
		v.ticket = &store.Ticket[state]{Token: token, UserID: s.UserID, Expires: s.Expires}
		err = errors.Join(tickets.Delete(tx, token), tickets.Add(tx, v.ticket))
	}
	if err != nil {
		return err
	}
	v.ticket.Expires = s.Expires
	window := &v.ticket.State.Window
	window.follow(s.State.Vouched)

	v.source, err = tx.FreeSource(s.UserID, s.State.Device, v.Kind)
	if errors.Is(err, store.ErrNotFound) {
		if !window.open(tx.Now) {
			return errUnwatched
		}
		v.source = store.Source{ID: store.NewID(), UserID: s.UserID, Device: s.State.Device, CaptureKind: v.Kind, Free: true, PairedAt: tx.Now}
		err = tx.AddSource(v.source)
	}
	if err == nil {
		v.panel, err = profile.NewPanel(tx, v.source, plugins, noReplays)
	}
	return err
}

// joinUp puts a piece after the one before, with a pause between them. Each page
// and each tab has a clock of its own.
func (v *visit) joinUp() {
	const pauseMs = 5000
	start := v.ticket.State.ClockMs + pauseMs
	shift := func(t *float64) {
		*t += start
		v.ticket.State.ClockMs = max(v.ticket.State.ClockMs, *t)
	}
	for i := range v.Events.Mouse {
		shift(&v.Events.Mouse[i].T)
	}
	for i := range v.Events.Touch {
		shift(&v.Events.Touch[i].T)
	}
	for i := range v.Events.Motion {
		shift(&v.Events.Motion[i].T)
	}
}

// noReplays has nothing to find: evidence that cannot raise a level is not worth replaying.
func noReplays(context.Context, string, []uint64) (int, error) { return 0, nil }

func (v *visit) alarm(tx *store.Tx, verdict *fusion.Fused, enforced bool) error {
	record := audit.Record{
		Event: audit.Alarm, User: v.user.Name, Source: v.source.ID, Request: v.Request, Policy: v.Rule.Name, Behaviour: verdict,
		Reason: fmt.Sprintf("free browsing fell to %.1f; the session is dropped to the basic level", Rates.MismatchAt()),
	}
	// The window ends too, with what it held: the time before an alarm teaches nothing.
	v.ticket.State = state{Window: window{Vouched: v.ticket.State.Window.Vouched}}
	if !enforced {
		record.Reason = "observe mode: enforcing would have dropped the session to the basic level"
		return errors.Join(tickets.Save(tx, v.ticket), tx.Audit(record))
	}
	s, err := session.Get(tx, v.SessionID)
	if err != nil {
		return err
	}
	s.Alarm()
	return errors.Join(tickets.Save(tx, v.ticket), s.Save(tx), tx.SetAlarm(v.user.ID, v.source.Device, true), tx.Audit(record))
}
