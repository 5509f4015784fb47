package mousetest

import (
	"math"
	"math/cmplx"
	"slices"

	"github.com/tacit-auth/tacit/plugins/sdk"
)

// Moved returns the events scaled and turned, in radians, about the origin, then
// shifted so that none is off the screen, in whole pixels.
func Moved(events []sdk.MouseEvent, scale, turn float64) []sdk.MouseEvent {
	const margin = 37.3
	moved := slices.Clone(events)
	var left, top float64
	for i, e := range moved {
		p := complex(e.X, e.Y) * cmplx.Rect(scale, turn)
		moved[i].X, moved[i].Y, left, top = real(p), imag(p), min(left, real(p)), min(top, imag(p))
	}
	for i, e := range moved {
		moved[i].X, moved[i].Y = math.Round(e.X-left+margin), math.Round(e.Y-top+margin)
	}
	return moved
}

// Polled returns the same movements as a mouse of another rate reports them: on
// its own clock, in whole pixels, and only when the position has changed.
func Polled(events []sdk.MouseEvent, hertz float64) (polled []sdk.MouseEvent) {
	// After a longer silence the pointer is taken to have rested until one poll before.
	const silenceMs = 50
	step := 1000 / hertz
	var at sdk.MouseEvent
	report := func(e sdk.MouseEvent) {
		if e.X, e.Y = math.Round(e.X), math.Round(e.Y); e.Action != sdk.Move || e.X != at.X || e.Y != at.Y {
			polled, at = append(polled, e), e
		}
	}
	for i, to := range events {
		from := events[max(i-1, 0)]
		began := from.T
		if to.T-from.T > silenceMs {
			began = to.T - pollMs
		}
		for poll := math.Floor(from.T/step) + 1; poll*step <= to.T; poll++ {
			share := max(0, (poll*step-began)/(to.T-began))
			report(sdk.MouseEvent{T: poll * step, X: from.X + share*(to.X-from.X), Y: from.Y + share*(to.Y-from.Y), Action: sdk.Move})
		}
		if to.Action != sdk.Move || i == 0 {
			report(to)
		}
	}
	return polled
}

// Jittered returns the events with each timestamp off by up to ms, in their order.
func Jittered(events []sdk.MouseEvent, ms float64) []sdk.MouseEvent {
	rng, jittered, last := newRand(1), slices.Clone(events), math.Inf(-1)
	for i, e := range jittered {
		last = max(last, e.T+ms*(2*rng.Float64()-1))
		jittered[i].T = last
	}
	return jittered
}

// Stuttering returns the events as a busy browser with a coarse timer reports
// them: in ticks of tickMs, and without the moves of a stall of up to 150 ms in
// every second or so.
func Stuttering(events []sdk.MouseEvent, tickMs float64) (kept []sdk.MouseEvent) {
	rng, stalledUntil := newRand(1), math.Inf(-1)
	for _, e := range events {
		if e.T >= stalledUntil || e.Action != sdk.Move {
			if rng.IntN(40) == 0 {
				stalledUntil = e.T + 150*rng.Float64()
			}
			e.T = math.Floor(e.T/tickMs) * tickMs
			kept = append(kept, e)
		}
	}
	return kept
}

// TaskOf returns a task with a target wherever the left button was pressed.
func TaskOf(events []sdk.MouseEvent) *sdk.Task {
	var task sdk.Task
	for _, e := range events {
		if e.Action == sdk.Down && e.Button == sdk.Left {
			task.Targets = append(task.Targets, sdk.Target{X: e.X, Y: e.Y, Radius: 24})
		}
	}
	return &task
}
