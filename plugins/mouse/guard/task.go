// Package guard tells an honest answer from a replay, a script or movement that
// was aimed at something else. None of it depends on who the owner is.
package guard

import (
	"fmt"

	"github.com/tacit-auth/tacit/plugins/mouse/curve"
	"github.com/tacit-auth/tacit/plugins/sdk"
)

// Course follows a stream through the targets of a task. The zero value is the start.
type Course struct {
	// Reached is the number of targets that have been pressed.
	Reached int64
	// Answers reached a target the way a hand does. Astray counts jumps there, and
	// presses far from any target that was on show.
	Answers, Astray int64
	// Walked is the length of the path since the last button, which began at Start.
	Walked float64
	Start  curve.Point
	// Left is where the last curve ended, and Slip how far its click moved on from
	// there. Begun is set once there has been a curve.
	Left  curve.Point
	Slip  float64
	Begun bool
	// Jumped is set when the pointer has leapt since the last button.
	Jumped bool
}

// Follow reports whether the curve answers the target on show. No other counts
// as evidence, so a miss costs the owner nothing but time.
func (c *Course) Follow(targets []sdk.Target, gesture *curve.Curve) bool {
	c.walk(gesture)
	if gesture.Kind == curve.Move {
		return false
	}
	const detour, detourPixels = 2, 200
	jumped, direct := c.Jumped, c.Walked <= detour*c.Start.To(gesture.End)+detourPixels
	c.Start, c.Walked, c.Jumped = gesture.End, 0, false
	if gesture.Kind != curve.Click || gesture.Button != sdk.Left || c.Reached >= int64(len(targets)) {
		return false
	}
	// Erring towards a hit is safe: if the page saw a miss, the next press there
	// is passed over below. The other error would lose track for good.
	const slackPixels, nearMissPixels = 1, 60
	outside := beyond(targets[c.Reached], gesture.End)
	if outside > slackPixels {
		again := c.Reached > 0 && beyond(targets[c.Reached-1], gesture.End) <= nearMissPixels
		if outside > nearMissPixels && !again {
			c.Astray++
		}
		return false
	}
	c.Reached++
	// A jump or a detour can bring a recorded movement to end on any target. People
	// make detours too, so one is passed over but not held against them.
	if jumped {
		c.Astray++
	} else if direct && gesture.Travels() {
		c.Answers++
	}
	return direct && !jumped
}

func (c *Course) walk(gesture *curve.Curve) {
	if !c.Begun {
		c.Start, c.Left, c.Begun = gesture.From, gesture.From, true
	}
	// What lies between two curves was too brief to be one.
	between := c.Left.To(gesture.From)
	c.Walked += between
	if len(gesture.Points) > 0 {
		c.Walked += gesture.From.To(gesture.Points[0]) + curve.Length(gesture.Points)
	}
	c.Jumped = c.Jumped || between > c.Slip+leapPixels || leaps(gesture)
	c.Left, c.Slip = gesture.End, gesture.Slip
}

// Invalid says why the stream is no answer to the task, or is empty. What goes
// astray is no evidence in any case, so this can wait until there is no doubt.
func (c *Course) Invalid() string {
	const leastAstray = 8
	if c.Astray < leastAstray || c.Astray < 3*c.Answers {
		return ""
	}
	return fmt.Sprintf("the task was not answered: %d of %d presses were far from the target, or got there by a jump",
		c.Astray, c.Astray+c.Answers)
}

func beyond(target sdk.Target, p curve.Point) float64 {
	return p.To(curve.Point{X: target.X, Y: target.Y}) - target.Radius
}

// leapPixels is the shortest step that can be a leap.
const leapPixels = 60

// leaps reports whether the pointer crossed a distance without speeding up to
// it or slowing down after it. Dropped frames seldom stand out so far.
func leaps(c *curve.Curve) bool {
	const contrast = 8
	var before, step float64
	at := c.From
	for _, p := range c.Points {
		after := at.To(p)
		if step > leapPixels && step > contrast*(before+after) {
			return true
		}
		before, step, at = step, after, p
	}
	return step > leapPixels && step > contrast*before
}
