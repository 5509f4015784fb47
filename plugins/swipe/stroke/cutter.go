package stroke

import (
	"cmp"
	"slices"
	"sort"

	"github.com/tacit-auth/tacit/plugins/sdk"
)

const (
	// MaxPoints bounds a stroke: eight seconds at 240 Hz.
	MaxPoints = 2048
	// MaxReadings bounds the motion readings of a stroke. The latest are kept.
	MaxReadings = 2048
)

// Cutter finds the strokes of a stream. Its fields are all that it carries from
// one piece to the next.
type Cutter struct {
	Open     []sdk.TouchEvent
	Overlong bool
	Motion   []sdk.MotionEvent
}

// Cut returns the strokes of a whole recording.
func Cut(events sdk.Events) []Stroke {
	return new(Cutter).Feed(events, true)
}

// Feed returns the strokes that end in this piece. A down abandons the stroke
// before it, whose up was lost; the end of the stream finishes one.
func (c *Cutter) Feed(events sdk.Events, last bool) []Stroke {
	motion := slices.Concat(c.Motion, events.Motion)
	slices.SortStableFunc(motion, func(a, b sdk.MotionEvent) int { return cmp.Compare(a.T, b.T) })
	var strokes []Stroke
	finish := func() {
		s := Stroke{Points: slices.Clone(c.Open), Overlong: c.Overlong}
		from := sort.Search(len(motion), func(i int) bool { return motion[i].T >= s.first().T })
		to := sort.Search(len(motion), func(i int) bool { return motion[i].T >= s.last().T })
		s.Motion = motion[max(from, to-MaxReadings):to]
		strokes, c.Open, c.Overlong = append(strokes, s), c.Open[:0], false
	}
	for _, event := range events.Touch {
		switch n := len(c.Open); {
		case event.Action == sdk.Down:
			c.Open, c.Overlong = append(c.Open[:0], event), false
		case n > 0:
			event.T = max(event.T, c.Open[n-1].T)
			c.Open, c.Overlong = append(c.Open[:min(n, MaxPoints-1)], event), n == MaxPoints
			if event.Action == sdk.Up {
				finish()
			}
		}
	}
	if last && len(c.Open) > 0 {
		finish()
	}
	c.Motion = motion[max(0, len(motion)-MaxReadings):]
	return strokes
}
