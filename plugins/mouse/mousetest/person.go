// Package mousetest generates mouse input. Generated people test plumbing, never
// accuracy: they are far easier to tell apart than real ones.
package mousetest

import (
	"math"
	"math/bits"
	"math/cmplx"
	"math/rand/v2"

	"github.com/tacit-auth/tacit/plugins/sdk"
)

// Person is a generated person, who throws the pointer at a target and corrects
// it in smaller strokes. No two of their movements are the same.
type Person struct {
	rng *rand.Rand
	// The person's habits. Times are in milliseconds.
	hold, dwell, reaction, throw, skew, overlap, reach, bow, tremor float64
}

// NewPerson returns the same generated person for the same seed. There are eight
// sets of habits, so seeds that differ by a multiple of 8 are one person making
// other movements, and any other two are different people.
func NewPerson(seed uint64) *Person {
	// A Hadamard code: any two people differ in four of the seven masks.
	habit := func(mask uint64, one, other float64) float64 {
		if bits.OnesCount64(seed&mask)%2 == 0 {
			return one
		}
		return other
	}
	return &Person{
		rng:  newRand(seed),
		hold: habit(1, 55, 150), dwell: habit(2, 25, 220), reaction: habit(4, 60, 330), throw: habit(3, 280, 140),
		tremor: habit(5, 0.1, 0.2), overlap: habit(6, 0.75, 1.15), reach: habit(6, 0.9, 0.76),
		skew: habit(7, 0.25, 0.33), bow: habit(7, 0.2, 0.43),
	}
}

func newRand(seed uint64) *rand.Rand {
	return rand.New(rand.NewPCG(seed, 0)) //nolint:gosec // Test input has to be repeatable.
}

// Targets returns n random targets of radius 24 in an area of 900 by 550 pixels,
// each at least 150 pixels from the one before.
func Targets(seed uint64, n int) []sdk.Target {
	rng := newRand(seed)
	var targets []sdk.Target
	for last := (sdk.Target{}); len(targets) < n; {
		next := sdk.Target{X: math.Round(50 + 800*rng.Float64()), Y: math.Round(50 + 450*rng.Float64()), Radius: 24}
		if math.Hypot(next.X-last.X, next.Y-last.Y) >= 150 {
			targets, last = append(targets, next), next
		}
	}
	return targets
}

// Click returns fresh events, at 60 Hz and in whole pixels, that click each target
// in turn. The pointer starts at the time and position of from, so the last event
// of one call can start the next.
func (p *Person) Click(from sdk.MouseEvent, targets []sdk.Target) []sdk.MouseEvent {
	pen := pen{t: from.T, at: complex(from.X, from.Y)}
	for _, target := range targets {
		pen.t += p.about(p.reaction, 0.15)
		p.move(&pen, target)
		pen.click(p.about(p.dwell, 0.25), p.about(p.hold, 0.07))
	}
	return pen.events
}

// about draws a value that is log-normal around the usual one.
func (p *Person) about(usual, spread float64) float64 {
	return usual * math.Exp(spread*p.rng.NormFloat64())
}

// stroke is one push of the hand, with a log-normal speed (Plamondon 1995).
type stroke struct {
	start, median, skew, bow float64
	by                       complex128
}

func (s stroke) done(t float64) float64 {
	if t <= s.start {
		return 0
	}
	return math.Erfc(-math.Log((t-s.start)/s.median)/s.skew/math.Sqrt2) / 2
}

func (s stroke) at(t float64) complex128 {
	done := s.done(t)
	return s.by * complex(done, s.bow*done*(1-done))
}

func (p *Person) move(pen *pen, target sdk.Target) {
	centre := complex(target.X, target.Y)
	var strokes []stroke
	var start, end float64
	for aimed := pen.at; cmplx.Abs(centre-aimed) > target.Radius/2+0.1; {
		left := centre - aimed
		s := stroke{
			median: p.about(p.throw, 0.4) * math.Pow((cmplx.Abs(left)+30)/400, 0.15), skew: p.about(p.skew, 0.15),
			bow: p.bow * p.rng.NormFloat64(), by: left * cmplx.Rect(p.about(p.reach, 0.3), 0.09*p.rng.NormFloat64()),
		}
		s.start = start - s.median*math.Exp(-4.5*s.skew)
		strokes, aimed = append(strokes, s), aimed+s.by
		start, end = start+s.median*p.about(p.overlap, 0.4), max(end, s.start+s.median*math.Exp(2.3*s.skew))
	}
	// The hand is unsteady in proportion to its speed, and makes up for it later.
	origin, began, before := pen.at, pen.t, complex(0, 0)
	var drift complex128
	for t := pollMs; t < end+pollMs; t += pollMs {
		var planned complex128
		for _, s := range strokes {
			planned += s.at(t)
		}
		drift = 0.88*drift + (planned-before)*complex(p.tremor*p.rng.NormFloat64(), 0.3*p.tremor*p.rng.NormFloat64())
		before = planned
		pen.move(began+t, origin+planned+drift)
	}
	if cmplx.Abs(pen.at-centre) > max(target.Radius-1, 1) {
		pen.move(pen.t+pollMs, centre)
	}
}
