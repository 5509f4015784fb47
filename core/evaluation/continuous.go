package evaluation

import (
	"context"
	"time"

	"github.com/tacit-auth/tacit/core/fusion"
	"github.com/tacit-auth/tacit/core/lock"
	"github.com/tacit-auth/tacit/core/policy"
)

// sendEvery is how long a desktop holds its events.
const sendEvery = 5 * time.Second

// Watched is a recording that was streamed through the lock rule.
type Watched struct {
	// Active is its active time, and Trusted the part in which sudo would need no code.
	Active, Trusted time.Duration
	Alarms          int
	// FirstAlarmMs is on the recording's clock, and ToFirstAlarm is the active time before it.
	FirstAlarmMs float64
	ToFirstAlarm time.Duration

	windows []window
}

type window struct {
	judge  int
	ratio  float64
	active time.Duration
}

func defaultRule() lock.Rule { return lock.For(policy.Policy{}.For(policy.Request{}).FalseLocks) }

// watch streams a recording in pieces, as a desktop would send it.
func (p *panel) watch(ctx context.Context, play *player) *Watched {
	w, stream := &Watched{}, lock.Stream{Whole: p.start}
	_, last, more := play.next()
	for more {
		piece := lock.Piece{Kind: p.kind, Rule: defaultRule(), Rates: fusion.Default}
		for held := time.Duration(0); !play.full(); {
			var source int
			var t float64
			if source, t, more = play.next(); !more {
				break
			}
			gap := lock.Gap(last, t)
			if play.count == 0 {
				piece.Idle = gap
			} else if held += gap; held > sendEvery {
				break
			}
			if gap <= lock.ActiveGap {
				piece.Active += gap
			}
			play.pass(source)
			last = t
		}
		piece.Events = play.piece()
		// The server has not seen this piece while it is made.
		if w.Active += piece.Active; stream.Trusted() && piece.Idle < lock.Lapse {
			w.Trusted += piece.Active
		}
		if stream.Feed(ctx, p.judges, piece) != nil {
			if w.Alarms++; w.Alarms == 1 {
				w.FirstAlarmMs, w.ToFirstAlarm = last, w.Active
			}
		}
		for i, progress := range stream.Whole {
			for _, finished := range progress.Windows {
				w.windows = append(w.windows, window{judge: i, ratio: finished.Ratio, active: w.Active})
			}
		}
	}
	return w
}

// under returns the alarms that another rule would have raised.
func (w *Watched) under(rule lock.Rule) *Watched {
	other, doubt := &Watched{Active: w.Active}, map[int]float64{}
	for _, window := range w.windows {
		var alarm bool
		if doubt[window.judge], alarm = rule.Weigh(doubt[window.judge], window.ratio); alarm {
			if other.Alarms++; other.Alarms == 1 {
				other.ToFirstAlarm = window.active
			}
		}
	}
	return other
}
