package watch

import (
	"context"
	"time"

	"github.com/tacit-auth/tacit/core/profile"
	"github.com/tacit-auth/tacit/core/store"
	"github.com/tacit-auth/tacit/plugins/sdk"
)

const (
	windowLife = 30 * time.Minute
	longPause  = 5 * time.Minute
	// maxHeld caps an update, at about a minute and a half of unbroken movement.
	maxHeld = 200 << 10
)

// window is the time after a fallback factor in which free browsing is learnt.
type window struct {
	Vouched time.Time `json:"vouched"`
	// Active is when evidence last came in time. It is zero once the window has closed.
	Active      time.Time `json:"active"`
	RecordingID string    `json:"recording_id"`
	// Held are encoded events that update the profile if the window closes with no alarm.
	Held []byte `json:"held,omitempty"`
}

// follow opens a new window if a fallback factor has passed since the last.
func (w *window) follow(vouched time.Time) {
	if vouched.After(w.Vouched) {
		*w = window{Vouched: vouched, Active: vouched, RecordingID: store.NewID()}
	}
}

func (w *window) open(now time.Time) bool {
	return now.Before(w.Vouched.Add(windowLife)) && now.Before(w.Active.Add(longPause))
}

// learn gives a piece to the profiles that are unfinished, or holds it for an
// update of those that are not.
func (w *Watcher) learn(ctx context.Context, v *visit) ([]profile.Draft, error) {
	window := &v.ticket.State.Window
	if !window.open(v.now) {
		var held sdk.Events
		err := held.UnmarshalBinary(window.Held)
		window.Active, window.Held = time.Time{}, nil
		for i, profiles := range v.panel.Profiles {
			if err == nil && held.Len() > 0 && len(profiles) > 0 {
				err = w.Profiles.Learn(ctx, v.panel.Judges[i].Plugin, profiles[0], held, v.now)
			}
		}
		return nil, err
	}
	window.Active = v.now

	var done []string
	for _, profiles := range v.panel.Profiles {
		if len(profiles) > 0 {
			done = append(done, profiles[0].Plugin)
		}
	}
	for _, plugin := range w.Profiles.Pending(v.Kind, done) {
		if name := plugin.Description().Name; !v.Rule.Heeds(name) {
			done = append(done, name)
		}
	}
	if v.panel.Enrolled() && len(window.Held) < maxHeld {
		encoded, err := v.Events.MarshalBinary()
		if err != nil {
			return nil, err
		}
		window.Held = append(window.Held, encoded...)
	}
	return w.Profiles.Extend(ctx, v.source, done, window.RecordingID, v.Events)
}
