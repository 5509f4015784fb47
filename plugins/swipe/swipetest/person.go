// Package swipetest generates people who swipe. They test plumbing, and say
// nothing about accuracy.
package swipetest

import (
	"math"
	"math/rand/v2"

	"github.com/tacit-auth/tacit/plugins/sdk"
)

// Surface is the size of a touch surface. Its sides must be 200 or more.
type Surface struct{ Width, Height float64 }

// Phone is a viewport in portrait, in CSS pixels.
var Phone = Surface{Width: 390, Height: 664}

// Person is a generated person. All swipe about where and as fast as recorded
// people do, and differ most in the shape of a swipe. The same seed and calls
// give the same events, and no two swipes are alike.
type Person struct {
	// Hz is the touchscreen's rate.
	Hz float64

	habits [4]habit
	// tilt is how the phone is held, as gravity along its axes.
	tilt   [3]float64
	random *rand.Rand
	clock  float64
}

type habit struct {
	place
	bow float64
	// The finger gathers speed for longer as push rises, and lifts while still moving as flick does.
	push, flick float64
}

// place is a start and an end, as shares of the surface, and a duration.
type place struct{ x0, y0, x1, y1, ms float64 }

// usual has a place for each direction, in portrait.
var usual = [4]place{
	{0.70, 0.69, 0.28, 0.76, 110}, {0.37, 0.76, 0.79, 0.72, 110},
	{0.68, 0.72, 0.78, 0.47, 230}, {0.70, 0.56, 0.67, 0.83, 200},
}

// NewPerson returns the generated person of a seed.
func NewPerson(seed uint64) *Person {
	p := &Person{Hz: 60, random: rand.New(rand.NewPCG(seed, 0x5717e))} //nolint:gosec // seeded on purpose
	between := func(low, high float64) float64 { return low + (high-low)*p.random.Float64() }
	right, down, pace := between(-0.05, 0.05), between(-0.06, 0.04), between(0.9, 1.3)
	for i, u := range usual {
		p.habits[i] = habit{
			place: place{u.x0 + right, u.y0 + down, u.x1 + right, u.y1 + down, u.ms * pace},
			bow:   math.Copysign(between(0.05, 0.22), between(-1, 1)), push: between(0.6, 2.2), flick: between(0.5, 1),
		}
	}
	p.tilt = [3]float64{between(-3, 3), between(2, 8), between(3, 9)}
	return p
}

// Swipes returns strokes that answer the directions, about one a second. The
// clock starts at zero, and runs on from call to call.
func (p *Person) Swipes(directions []sdk.Direction, on Surface) []sdk.TouchEvent {
	var events []sdk.TouchEvent
	for _, direction := range directions {
		events = append(events, p.swipe(direction, on)...)
	}
	return events
}

// Motion returns a reading of both sensors for each touch event.
func (p *Person) Motion(touches []sdk.TouchEvent) []sdk.MotionEvent {
	var readings []sdk.MotionEvent
	for _, touch := range touches {
		readings = append(readings,
			sdk.MotionEvent{T: touch.T, Sensor: sdk.Accelerometer, X: p.tilt[0] + p.vary(0.3), Y: p.tilt[1] + p.vary(0.3), Z: p.tilt[2] + p.vary(0.3)},
			sdk.MotionEvent{T: touch.T, Sensor: sdk.Gyroscope, X: p.vary(0.1), Y: p.tilt[0]/10 + p.vary(0.1), Z: p.vary(0.1)})
	}
	return readings
}

func (p *Person) vary(deviation float64) float64 {
	return deviation * max(-2, min(p.random.NormFloat64(), 2))
}

func (p *Person) swipe(direction sdk.Direction, on Surface) []sdk.TouchEvent {
	h := p.habits[direction-sdk.Leftward]
	unsteady := 0.22
	if direction == sdk.Upward || direction == sdk.Downward {
		unsteady = 0.5
	}
	var x0, y0, dx, dy float64
	// The swipe must answer with room to spare.
	for sdk.SwipeDirection(0.8*dx, dy/1.1) != direction || sdk.SwipeDirection(dx/1.1, 0.8*dy) != direction {
		right, down := p.vary(0.03), p.vary(0.03)
		x0, y0 = (h.x0+right+p.vary(0.03))*on.Width, (h.y0+down+p.vary(0.02))*on.Height
		dx, dy = (h.x1+right+p.vary(0.04))*on.Width-x0, (h.y1+down+p.vary(0.025))*on.Height-y0
	}
	bow, push, flick := h.bow*(1+p.vary(0.1)), h.push*(1+p.vary(0.04)), h.flick+p.vary(0.01)
	steps := max(5, int(math.Round(h.ms*math.Exp(p.vary(unsteady))*p.Hz/1000)))

	p.clock += 700 + p.vary(100)
	events := make([]sdk.TouchEvent, steps+1)
	for i := range events {
		// A sensor is read at its own moments, which wander against the events' times.
		phase := max(0, float64(i)+p.vary(0.05)) / float64(steps)
		done := (1 - math.Cos(math.Pi*flick*math.Pow(phase, push/1.5))) / (1 - math.Cos(math.Pi*flick))
		aside := 4 * bow * done * (1 - done)
		x, y := x0+dx*done-dy*aside+p.vary(0.3), y0+dy*done+dx*aside+p.vary(0.3)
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

// Recognised are seeds of people whom the shipped model matches within 25 swipes
// on a [Phone], after an enrolment of 120, and does not take for each other.
var Recognised = []uint64{17, 13, 14}
