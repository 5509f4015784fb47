package curve

import (
	"math"

	"github.com/tacit-auth/tacit/plugins/sdk"
)

const (
	// pauseMs without movement ends a curve.
	pauseMs = 500
	// longestMs ends a curve that never pauses. With finestMs it bounds the
	// points of a curve, and so the state and the cost of quadratic features.
	longestMs = 5000
	// finestMs holds two points at most.
	finestMs = 4
	// MaxPoints is the most that a curve holds.
	MaxPoints = 2*longestMs/finestMs + 4
	// A button that is down for longer than longestHoldMs is not a click. Nor
	// is one that is down for dragMs and moves dragPixels.
	longestHoldMs = 1000
	dragMs        = 200
	dragPixels    = 16
	// A clock that steps back by more than wrapMs has wrapped or been set.
	wrapMs = 250
	// Remote desktops report a pointer that left the screen at about 65535.
	offScreen = 1 << 15
)

// Cutter turns events into curves. It gives the same curves however the events
// are divided among calls. The zero value is ready.
type Cutter struct {
	Pointer
	// Approach is the path to a press whose release has not come yet.
	Approach []Point
	// Path is the movement since the last curve or press.
	Path []Point
}

// Pointer is the part of a Cutter that has a fixed size.
type Pointer struct {
	// Started is set once At holds a position.
	Started bool
	// Now is the latest time so far.
	Now float64
	// At is the last believable position, and Reported the last of any kind.
	At, Reported Point
	From         Point
	AfterButton  bool
	// Held is the button that is down, if any, and Press is where it went down.
	Held  sdk.Button
	Press Point
	// Undecided is set while the press may still turn out to be a click.
	Undecided bool
}

// Sound reports whether a cutter that was read from bytes is one that events could
// have left, as far as those who measure its curves rely on that.
func (c *Cutter) Sound() bool {
	placed := func(p Point) bool {
		return max(math.Abs(p.X), math.Abs(p.Y)) < offScreen && p.T <= c.Now && p.T >= -sdk.MaxMagnitude
	}
	if !c.Started {
		return !c.Undecided && len(c.Approach)+len(c.Path) == 0
	}
	if sound := c.Now <= sdk.MaxMagnitude && placed(c.At) && placed(c.From) && (!c.Undecided || placed(c.Press)); !sound {
		return false
	}
	for _, path := range [][]Point{c.Approach, c.Path} {
		for i, p := range path {
			before := path[max(i-1, 0)]
			if !placed(p) || p.T < before.T || p.T-path[0].T > longestMs || i > 0 && p.X == before.X && p.Y == before.Y {
				return false
			}
		}
	}
	return true
}

// Feed calls emit for each curve that the events finish. The curve is valid
// during that call alone.
func (c *Cutter) Feed(events []sdk.MouseEvent, emit func(*Curve)) {
	for _, e := range events {
		if e.Action == sdk.Wheel {
			continue
		}
		believable := c.believe(e)
		if !believable && (e.Action == sdk.Move || !c.Started) {
			continue
		}
		if c.Started && e.T < c.Now-wrapMs {
			c.Flush(emit)
			c.Now, c.At.T, c.From.T, c.AfterButton = e.T, e.T, e.T, false
		}
		if !c.Started {
			c.Started, c.Now = true, e.T
			c.At = Point{e.T, e.X, e.Y}
			c.From = c.At
			if e.Action == sdk.Move {
				c.Path = append(c.Path, c.At)
			}
		}
		c.Now = max(c.Now, e.T)
		at := Point{c.Now, c.At.X, c.At.Y}
		if believable {
			at.X, at.Y = e.X, e.Y
		}
		if c.Undecided && c.Now-c.Press.T > longestHoldMs {
			c.endApproach(0, 0, emit)
		}
		if at.X != c.At.X || at.Y != c.At.Y {
			c.move(at, emit)
		}
		button := max(e.Button, sdk.Left) // a trace need not name its buttons
		if e.Action == sdk.Down {
			c.press(at, button, emit)
		} else if e.Action == sdk.Up && button == c.Held {
			c.release(at, emit)
		}
	}
}

// Flush ends the gesture under way.
func (c *Cutter) Flush(emit func(*Curve)) {
	if c.Undecided {
		c.endApproach(0, 0, emit)
	}
	if len(c.Path) > 0 {
		c.endPath(Move, c.Path[len(c.Path)-1], emit)
	}
	c.Held = sdk.NoButton
}

// believe tells a position from a placeholder. One below zero is real when the
// pointer goes on moving there, as it does on a screen to the left or above.
func (c *Cutter) believe(e sdk.MouseEvent) bool {
	if math.Abs(e.X) >= offScreen || math.Abs(e.Y) >= offScreen {
		return false
	}
	before := c.Reported
	c.Reported = Point{X: e.X, Y: e.Y}
	if min(e.X, e.Y) >= 0 {
		return true
	}
	return min(before.X, before.Y) < 0 && before != c.Reported
}

func (c *Cutter) move(to Point, emit func(*Curve)) {
	if n := len(c.Path); n > 0 && !c.Undecided && (to.T-c.Path[n-1].T > pauseMs || to.T-c.Path[0].T > longestMs) {
		c.endPath(Move, c.Path[n-1], emit)
	}
	c.At = to
	if n := len(c.Path); n >= 2 && to.T-c.Path[n-2].T < finestMs {
		c.Path = c.Path[:n-1]
		if to.X == c.Path[n-2].X && to.Y == c.Path[n-2].Y {
			return
		}
	}
	c.Path = append(c.Path, to)
}

func (c *Cutter) press(at Point, button sdk.Button, emit func(*Curve)) {
	if c.Undecided {
		c.endApproach(0, 0, emit)
	}
	c.Approach, c.Path = c.Path, c.Approach[:0]
	c.Held, c.Press, c.Undecided = button, at, true
}

func (c *Cutter) release(at Point, emit func(*Curve)) {
	hold, slip := at.T-c.Press.T, c.Press.To(at)
	if c.Undecided && (hold < dragMs || slip < dragPixels) {
		c.endApproach(hold, slip, emit)
		c.Path = c.Path[:0]
	} else {
		if c.Undecided {
			c.endApproach(0, 0, emit)
		}
		c.endPath(Drag, at, emit)
	}
	c.Held, c.From, c.AfterButton = sdk.NoButton, at, true
}

func (c *Cutter) endApproach(hold, slip float64, emit func(*Curve)) {
	emit(&Curve{
		Kind: Click, From: c.From, AfterButton: c.AfterButton, Points: c.Approach,
		End: c.Press, Button: c.Held, Hold: hold, Slip: slip,
	})
	c.Approach, c.Undecided = c.Approach[:0], false
	c.From, c.AfterButton = c.Press, false
}

func (c *Cutter) endPath(kind Kind, end Point, emit func(*Curve)) {
	if curve := (Curve{Kind: kind, From: c.From, AfterButton: c.AfterButton, Points: c.Path, End: end}); curve.Travels() {
		emit(&curve)
	}
	c.Path, c.From, c.AfterButton = c.Path[:0], end, false
}
