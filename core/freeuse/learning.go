package freeuse

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tacit-auth/tacit/core/lock"
	"github.com/tacit-auth/tacit/core/profile"
	"github.com/tacit-auth/tacit/core/store"
	"github.com/tacit-auth/tacit/plugins/sdk"
)

const (
	// maxHeld caps an update, at about a minute of unbroken movement.
	maxHeld = 200 << 10
	// An unfinished profile is built again after each enrolEvery of activity.
	enrolEvery = 30 * time.Second
	// maxRecording lets an enrolment that never finishes drop its oldest movement.
	maxRecording = 1 << 20
)

// Window is the time after a fallback factor in which free use is learnt.
type Window struct {
	Vouched time.Time `json:"vouched,omitzero"`
	// Active is when evidence last came in time. It is zero once the window has closed.
	Active time.Time `json:"active,omitzero"`
}

// Bounds say when a window closes by itself.
type Bounds struct{ Life, Pause time.Duration }

// Until returns when the window closes if no more evidence comes.
func (w Window) Until(b Bounds) time.Time {
	return slices.MinFunc([]time.Time{w.Vouched.Add(b.Life), w.Active.Add(b.Pause)}, time.Time.Compare)
}

// Touch notes evidence, and returns [Piece].Vouched for it.
func (w *Window) Touch(now time.Time, b Bounds) time.Time {
	if !now.Before(w.Until(b)) {
		w.Active = time.Time{}
		return time.Time{}
	}
	w.Active = now
	return w.Vouched
}

// lesson is vouched-for movement that no profile has had yet.
type lesson struct {
	Vouched time.Time     `json:"vouched,omitzero"`
	Held    []byte        `json:"held,omitempty"`
	Active  time.Duration `json:"active"`
	// Recorded counts the bytes under RecordingID.
	RecordingID string `json:"recording_id"`
	Recorded    int    `json:"recorded"`
}

// learn holds a piece. Unfinished profiles get it soon. Finished ones get the start
// of a window, once that has closed with no alarm.
func (t *Track) learn(ctx context.Context, piece Piece, pace lock.Pace) error {
	l, vouched := &t.ticket.State.Lesson, piece.Vouched
	if l.Vouched.Before(piece.Doubted) {
		l.Held = nil
	}
	if !l.Vouched.Equal(vouched) {
		if err := t.teach(ctx, true); err != nil {
			return err
		}
		*l = lesson{Vouched: vouched}
	}
	if vouched.IsZero() || len(l.Held) >= maxHeld {
		return nil
	}
	encoded, err := piece.Events.MarshalBinary()
	l.Held, l.Active = append(l.Held, encoded...), l.Active+pace.Active
	if err == nil && t.drafts == nil && (l.Active >= enrolEvery || len(l.Held) >= maxHeld) {
		err = t.teach(ctx, false)
	}
	return err
}

// teach passes over a plugin that is broken, which must not keep the track from being saved.
func (t *Track) teach(ctx context.Context, closed bool) (err error) {
	l, judges := &t.ticket.State.Lesson, t.Panel.Judges
	var done []string
	for _, plugin := range t.keeper.For(t.Source.CaptureKind) {
		if name := plugin.Description().Name; !t.rule.Heeds(name) {
			done = append(done, name)
		}
	}
	unheeded := len(done)
	for _, profiles := range t.Panel.Profiles {
		if len(profiles) > 0 {
			done = append(done, profiles[0].Plugin)
		}
	}
	if finished := len(done)-unheeded == len(judges); len(l.Held) == 0 || finished && !closed {
		return nil
	}
	var held sdk.Events
	if err := held.UnmarshalBinary(l.Held); err != nil {
		return err
	}
	for i, profiles := range t.Panel.Profiles {
		if closed && len(profiles) > 0 {
			if err := t.keeper.Learn(ctx, judges[i].Plugin, profiles[0], held, t.now); err != nil && !errors.Is(err, profile.ErrUnavailable) {
				return err
			}
		}
	}
	if l.RecordingID == "" || l.Recorded > maxRecording {
		l.RecordingID, l.Recorded = store.NewID(), 0
	}
	t.drafts, err = t.keeper.Extend(ctx, t.Source, done, l.RecordingID, held)
	l.Recorded, l.Held, l.Active = l.Recorded+len(l.Held), nil, 0
	if errors.Is(err, profile.ErrUnavailable) {
		return nil
	}
	return err
}
