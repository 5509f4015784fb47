package enrolment

import (
	"context"
	"slices"

	"github.com/tacit-auth/tacit/core/pairing"
	"github.com/tacit-auth/tacit/core/profile"
	"github.com/tacit-auth/tacit/core/refusal"
	"github.com/tacit-auth/tacit/core/store"
	"github.com/tacit-auth/tacit/core/task"
	"github.com/tacit-auth/tacit/plugins/sdk"
)

const (
	steps = 600
	// maxEvents of one recording are over 6 minutes of unbroken movement at the page's top rate.
	maxEvents = 200_000
)

// OpenWindow lets the plugins learn from one paired browser for a while, and
// returns the token for it. A fallback factor must just have passed there.
func OpenWindow(tx *store.Tx, user store.User, device string, kind sdk.CaptureKind) (string, error) {
	consents := user.Consent == ConsentVersion
	t := newWindow(tx, user.ID, state{Device: device, Kind: kind, Answered: consents, Consents: consents})
	return t.Token, tickets.Add(tx, t)
}

func newWindow(tx *store.Tx, userID string, s state) *ticket {
	s.Deadline = tx.Now.Add(windowLife)
	t := &ticket{Token: store.NewToken(), UserID: userID, State: s}
	keepOpen(tx, t)
	return t
}

func keepOpen(tx *store.Tx, t *ticket) {
	if t.Expires = tx.Now.Add(longPause); t.Expires.After(t.State.Deadline) {
		t.Expires = t.State.Deadline
	}
}

func (e *Enrolments) showProgress(tx *store.Tx, t *ticket, view *View) error {
	source, err := tx.Source(t.UserID, t.State.Device, t.State.Kind)
	if err != nil {
		return err
	}
	plugins := e.Profiles.For(t.State.Kind)
	view.Motion = task.WantsMotion(plugins)
	for _, plugin := range plugins {
		profiles, err := profile.Complete(tx, source, plugin.Description().Name)
		if err != nil {
			return err
		}
		view.Replaces = view.Replaces || len(profiles) >= profile.MaxProfiles
	}
	view.Progress, err = e.Profiles.Progress(tx, source, t.State.Done)
	return err
}

// Start begins a recording, and returns a task for it.
func (e *Enrolments) Start(ctx context.Context, token string, caller pairing.Caller, area task.Area) (View, error) {
	if err := area.Check(); err != nil {
		return View{}, err
	}
	view, err := e.step(ctx, token, caller, Practice, func(tx *store.Tx, t *ticket) error {
		t.State.RecordingID, t.State.Stream = store.NewID(), task.Stream{}
		keepOpen(tx, t)
		return nil
	})
	if err == nil {
		view.Task = &task.Shown{Task: e.Tasks(task.For(view.Kind), area, steps)}
	}
	return view, err
}

// Submit adds events to the recording. What is stored outlasts the window, so a
// later one continues from there.
func (e *Enrolments) Submit(ctx context.Context, token string, caller pairing.Caller, events sdk.Events) (View, error) {
	var before state
	var source store.Source
	if err := e.Store.Read(ctx, func(tx *store.Tx) error {
		t, err := e.load(tx, token, caller, Practice)
		if err != nil {
			return err
		}
		before = t.State
		source, err = tx.Source(t.UserID, caller.Device, t.State.Kind)
		return err
	}); err != nil {
		return View{}, err
	}
	if before.RecordingID == "" {
		return View{}, refusal.OutOfTurn
	}
	stream, err := before.Stream.Extend(before.Kind, events, maxEvents)
	if err != nil {
		return View{}, err
	}
	drafts, err := e.Profiles.Extend(ctx, source, before.Done, before.RecordingID, events)
	if err != nil {
		return View{}, err
	}
	return e.step(ctx, token, caller, Practice, func(tx *store.Tx, t *ticket) error {
		done, err := profile.Keep(tx, drafts)
		t.State.Stream, t.State.Done = stream, slices.Concat(t.State.Done, done)
		keepOpen(tx, t)
		return err
	})
}
