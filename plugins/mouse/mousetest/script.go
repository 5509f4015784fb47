package mousetest

import (
	"math"
	"math/cmplx"
	"math/rand/v2"

	"github.com/tacit-auth/tacit/plugins/sdk"
)

// Style is a way in which a script moves the pointer.
type Style string

// The styles.
const (
	Straight Style = "straight"
	Eased    Style = "eased"
	Bezier   Style = "Bézier with jitter"
	Walk     Style = "random walk"
	Repeated Style = "one gesture repeated"
)

// Styles lists them all.
var Styles = []Style{Straight, Eased, Bezier, Walk, Repeated}

// Script clicks targets as automation tools do. Its seed picks its pace, its
// easing and its jitter, and its delays vary about times that are usual for people.
type Script struct {
	style                             Style
	rng                               *rand.Rand
	duration, rest, dwell, hold, vary float64
	jitter, bend                      float64
	ease                              func(float64) float64
	// gesture is the one that is repeated, from 0 to 1, a point for each poll.
	gesture []complex128
}

var easings = []func(float64) float64{
	func(u float64) float64 { return u * u * (3 - 2*u) },
	func(u float64) float64 { return u * u * u * (10 - 15*u + 6*u*u) }, // least jerk
	func(u float64) float64 { return 1 - (1-u)*(1-u) },
	func(u float64) float64 { return 1 - math.Pow(1-u, 4) },
	func(u float64) float64 { return 1 - math.Pow(1-u, 4)*(1+4*u) }, // a throw, then a long approach
}

// NewScript returns the same script for the same style and seed.
func NewScript(style Style, seed uint64) *Script {
	rng := newRand(seed)
	between := func(low, high float64) float64 { return low + (high-low)*rng.Float64() }
	s := &Script{
		style: style, rng: rng, duration: between(350, 900), rest: between(80, 350), dwell: between(20, 160), hold: between(60, 130),
		vary: between(0, 0.3), jitter: between(0.2, 1.5), bend: between(0.04, 0.25), ease: easings[rng.IntN(len(easings))],
	}
	for _, e := range NewPerson(seed).Click(sdk.MouseEvent{X: 300, Y: 300}, []sdk.Target{{X: 700, Y: 300, Radius: 4}}) {
		if e.Action == sdk.Move {
			s.gesture = append(s.gesture, complex(e.X-300, e.Y-300)/400)
		}
	}
	return s
}

// Click is as [Person.Click].
func (s *Script) Click(from sdk.MouseEvent, targets []sdk.Target) []sdk.MouseEvent {
	pen := pen{t: from.T, at: complex(from.X, from.Y)}
	about := func(usual float64) float64 { return usual * math.Exp(s.vary*s.rng.NormFloat64()) }
	for _, target := range targets {
		origin, began, centre := pen.at, pen.t+about(s.rest), complex(target.X, target.Y)
		path := s.path(centre-origin, int(about(s.duration)/pollMs)+2)
		for i, p := range path {
			pen.move(began+float64(i)*pollMs, origin+p)
		}
		pen.move(began+float64(len(path))*pollMs, centre)
		pen.click(about(s.dwell), about(s.hold))
	}
	return pen.events
}

// path returns a point for each poll on the way from 0 to end.
func (s *Script) path(end complex128, polls int) (path []complex128) {
	noise := func(size float64) complex128 { return complex(size*s.rng.NormFloat64(), size*s.rng.NormFloat64()) }
	first, second := end*(1.0/3+noise(s.bend)), end*(2.0/3+noise(s.bend))
	if s.style == Repeated {
		polls = len(s.gesture)
	}
	var at, velocity complex128
	for i := range polls {
		share := float64(i+1) / float64(polls)
		u := complex(s.ease(share), 0)
		switch s.style {
		case Straight:
			at = end * complex(share, 0)
		case Eased:
			at = end * u
		case Bezier:
			at = 3*(1-u)*u*((1-u)*first+u*second) + u*u*u*end + noise(s.jitter)
		case Walk:
			velocity = 0.6*velocity + noise(s.bend*cmplx.Abs(end)/10)
			at += velocity + (end-at)/complex(float64(polls-i), 0)
		case Repeated:
			at = end * s.gesture[i]
		}
		path = append(path, at)
	}
	return path
}
