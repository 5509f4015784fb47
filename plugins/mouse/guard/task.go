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
	// Answers reached a target the way a hand does. Astray counts the other
	// ways there, and presses far from any target that was on show.
	Answers, Astray int64
	// Walked is the length of the path since the last button, which began at Start.
	Walked float64
	Start  curve.Point
}

// Follow reports whether the curve answers the target on show. No other counts
// as evidence, so a miss costs the owner nothing but time.
func (c *Course) Follow(targets []sdk.Target, gesture *curve.Curve) bool {
	if c.Walked == 0 {
		c.Start = gesture.From
	}
	if len(gesture.Points) > 0 {
		c.Walked += gesture.From.To(gesture.Points[0]) + curve.Length(gesture.Points)
	}
	if gesture.Kind == curve.Move {
		return false
	}
	walked, distance := c.Walked, c.Start.To(gesture.End)
	c.Walked = 0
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
	const detour, detourPixels = 2, 200
	if leaps(gesture) || walked > detour*distance+detourPixels {
		c.Astray++
		return false
	}
	if gesture.Travels() {
		c.Answers++
	}
	return true
}

// Invalid says why the stream is no answer to the task, or is empty.
func (c *Course) Invalid() string {
	const leastAstray = 5
	if c.Astray < leastAstray || 3*c.Astray < 2*c.Answers {
		return ""
	}
	return fmt.Sprintf("the task was not answered: %d of %d presses were far from the target, or got there by a jump or a detour",
		c.Astray, c.Astray+c.Answers)
}

func beyond(target sdk.Target, p curve.Point) float64 {
	return p.To(curve.Point{X: target.X, Y: target.Y}) - target.Radius
}

// leaps reports whether the pointer crossed a distance without speeding up to
// it or slowing down after it. A dropped frame does not stand out so far.
func leaps(c *curve.Curve) bool {
	const leastPixels, contrast = 60, 8
	var before, step float64
	at := c.From
	for _, p := range c.Points {
		after := at.To(p)
		if step > leastPixels && step > contrast*(before+after) {
			return true
		}
		before, step, at = step, after, p
	}
	return step > leastPixels && step > before
}
