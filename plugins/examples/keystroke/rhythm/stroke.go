// Package rhythm compares how long keys are held, and how long the flights
// between them take, with an owner's.
package rhythm

import (
	"math"
	"slices"
	"strings"

	"github.com/tacit-auth/tacit/plugins/sdk"
)

const (
	// Times are clipped to this range, in milliseconds. A longer flight is a pause.
	shortest, longest = 10, 2000
	// maxHeld forgets a key whose release was lost.
	maxHeld = 8
	maxName = 32
)

// Stroke is one press and release of a key.
type Stroke struct {
	Key, Previous string
	Down          float64
	// Hold ends at the release. Flight begins at the press of the previous key, and is
	// 0 after a pause.
	Hold, Flight float64
}

// Cutter pairs presses with releases. It can be stored as JSON between pieces.
type Cutter struct {
	Held []Stroke
	Last Stroke
}

// Feed returns the strokes that the events finish.
func (c *Cutter) Feed(events []sdk.KeyEvent) (strokes []Stroke) {
	for _, e := range events {
		i := slices.IndexFunc(c.Held, func(s Stroke) bool { return s.Key == e.Key })
		switch {
		case len(e.Key) > maxName:
		case e.Action == sdk.Up && i >= 0:
			stroke := c.Held[i]
			stroke.Hold, c.Held = e.T-stroke.Down, slices.Delete(c.Held, i, i+1)
			if stroke.Hold >= 0 {
				strokes = append(strokes, stroke)
			}
		case e.Action == sdk.Down && i < 0: // A held key repeats its press.
			stroke := Stroke{Key: e.Key, Down: e.T}
			if flight := e.T - c.Last.Down; c.Last.Key != "" && flight > 0 && flight <= longest {
				stroke.Previous, stroke.Flight = c.Last.Key, flight
			}
			c.Last, c.Held = stroke, append(c.Held[max(len(c.Held)+1-maxHeld, 0):], stroke)
		}
	}
	return strokes
}

// Strokes returns those of a whole recording.
func Strokes(events []sdk.KeyEvent) []Stroke { return new(Cutter).Feed(events) }

// The channels.
const (
	hold = iota
	flight
	channels
)

// reading is one logarithm of a time. Its class pools contexts that behave alike.
type reading struct {
	channel        int
	context, class string
	value          float64
}

func (s Stroke) readings() []reading {
	log := func(ms float64) float64 { return math.Log(min(max(ms, shortest), longest)) }
	all := []reading{{hold, "hold " + s.Key, "hold " + class(s.Key), log(s.Hold)}}
	if s.Flight > 0 {
		all = append(all, reading{flight, "flight " + s.Previous + " " + s.Key, "flight " + class(s.Previous) + " " + class(s.Key), log(s.Flight)})
	}
	return all
}

func class(key string) string {
	switch {
	case len(key) == 1 && key >= "0" && key <= "9" || strings.HasPrefix(key, "numpad"):
		return "digit"
	case len([]rune(key)) == 1:
		return "letter"
	case strings.HasSuffix(key, "shift"):
		return "shift"
	case key == "spacebar":
		return key
	}
	return "other"
}

// habit names the way to a digit or a capital that a key stands for, if any.
func habit(key string) string {
	switch {
	case strings.HasPrefix(key, "numpad"):
		return "numpad"
	case class(key) == "digit":
		return "top row"
	case class(key) == "shift" || key == "capslock":
		return key
	}
	return ""
}
