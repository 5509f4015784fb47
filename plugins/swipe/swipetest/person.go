// Package swipetest generates people who swipe. They test plumbing, and say
// nothing about accuracy.
package swipetest

import (
	"math"
	"math/rand/v2"

	"github.com/tacit-auth/tacit/plugins/sdk"
)

// Surface is the size of a touch surface.
type Surface struct{ Width, Height float64 }

// Phone is a viewport in portrait, in CSS pixels.
var Phone = Surface{Width: 390, Height: 664}

// Person is a generated person, with a habit for each direction. The same seed
// and calls give the same events, and no two swipes are alike.
type Person struct {
	// Hz is the touchscreen's rate.
	Hz float64

	habits [4]habit
	random *rand.Rand
	clock  float64
}

// habit has places and lengths as shares of the surface.
type habit struct {
	along, across float64 // where the middle of a swipe lies
	length, slant float64
	bow           float64
	ms            float64
	// The finger gathers speed for longer as push rises, and lifts while still moving as flick does.
	push, flick float64
}

// NewPerson returns the generated person of a seed.
func NewPerson(seed uint64) *Person {
	p := &Person{Hz: 60, random: rand.New(rand.NewPCG(seed, 0x5717e))} //nolint:gosec // seeded on purpose
	between := func(low, high float64) float64 { return low + (high-low)*p.random.Float64() }
	ms, push, flick := 110*math.Exp(between(0, 1.2)), between(1.1, 2), between(0.55, 0.95)
	for i := range p.habits {
		p.habits[i] = habit{
			along: between(0.42, 0.62), across: between(0.35, 0.85), length: between(0.22, 0.5),
			slant: between(-0.25, 0.25), bow: math.Copysign(between(0.03, 0.09), between(-1, 1)),
			ms: ms * between(0.85, 1.15), push: push, flick: flick,
		}
	}
	return p
}

// Swipes returns strokes that answer the directions, a little under one a
// second. The clock starts at zero, and runs on from call to call.
func (p *Person) Swipes(directions []sdk.Direction, on Surface) []sdk.TouchEvent {
	var events []sdk.TouchEvent
	for _, direction := range directions {
		events = append(events, p.swipe(direction, on)...)
	}
	return events
}

func (p *Person) swipe(direction sdk.Direction, on Surface) []sdk.TouchEvent {
	vary := func(deviation float64) float64 { return deviation * max(-2.5, min(p.random.NormFloat64(), 2.5)) }
	h := p.habits[direction-sdk.Leftward]
	long, wide := on.Width, on.Height
	vertical := direction == sdk.Upward || direction == sdk.Downward
	if vertical {
		long, wide = wide, long
	}
	length := max(h.length*long*(1+vary(0.1)), 1.5*sdk.MinSwipe)
	if direction == sdk.Leftward || direction == sdk.Upward {
		length = -length
	}
	along, across := (h.along+vary(0.02))*long-length/2, (h.across+vary(0.015))*wide
	slant, bow, push, flick := h.slant+vary(0.04), h.bow*(1+vary(0.25)), h.push*(1+vary(0.08)), h.flick+vary(0.02)
	steps := max(5, int(h.ms*(1+vary(0.12))*p.Hz/1000))

	p.clock += 750 + vary(100)
	events := make([]sdk.TouchEvent, steps+1)
	for i := range events {
		// A sensor is read at its own moments, which wander against the events' times.
		phase := max(0, float64(i)+vary(0.12)) / float64(steps)
		done := (1 - math.Cos(math.Pi*flick*math.Pow(phase, push/1.5))) / (1 - math.Cos(math.Pi*flick))
		x := along + length*done + vary(0.4)
		y := across + length*(slant*(done-0.5)+4*bow*done*(1-done)) + vary(0.4)
		if vertical {
			x, y = y, x
		}
		p.clock += 1000 / p.Hz
		events[i] = sdk.TouchEvent{
			T: p.clock, X: max(0, min(x, on.Width-1)), Y: max(0, min(y, on.Height-1)),
			Width: on.Width, Height: on.Height, Action: sdk.Move,
		}
	}
	events[0].Action, events[steps].Action = sdk.Down, sdk.Up
	return events
}

// Directions returns a task of n swipes, in runs of one to three.
func Directions(seed uint64, n int) []sdk.Direction {
	random := rand.New(rand.NewPCG(seed, 0xd17)) //nolint:gosec // seeded on purpose
	var directions []sdk.Direction
	for len(directions) < n {
		direction := sdk.Leftward + sdk.Direction(random.Int32N(4))
		for range 1 + random.IntN(3) {
			directions = append(directions, direction)
		}
	}
	return directions[:n]
}
