package guard

import (
	"fmt"
	"math"
	"slices"

	"github.com/tacit-auth/tacit/plugins/sdk"
	"github.com/tacit-auth/tacit/plugins/swipe/stroke"
)

// Remembered is how many fingerprints a [Watch] keeps: those of 40 swipes or more.
const Remembered = 40 * (shapeGrids + timingGrids)

// Watch looks for a script among the swipes of a stream. People make a
// mechanical swipe now and then, so only their share tells.
type Watch struct {
	Swipes, Scripted uint32
	Recent           []uint64
}

// Take reports whether a swipe, which has these fingerprints, is new to the stream.
func (w *Watch) Take(s stroke.Stroke, fingerprints []uint64) bool {
	if w.Refusal() != "" {
		return false
	}
	repeated := slices.ContainsFunc(fingerprints, func(f uint64) bool { return slices.Contains(w.Recent, f) })
	w.Swipes++
	if repeated || Mechanical(s) {
		w.Scripted++
	}
	w.Recent = append(w.Recent, fingerprints...)
	w.Recent = w.Recent[max(0, len(w.Recent)-Remembered):]
	return !repeated
}

// Doubtful reports whether most swipes so far look scripted.
func (w *Watch) Doubtful() bool { return 2*w.Scripted > w.Swipes }

// Refusal says why the swipes are a script's, and is otherwise empty. Once
// given, it stays.
func (w *Watch) Refusal() string {
	if w.Scripted < 6 || 4*w.Scripted < 3*w.Swipes {
		return ""
	}
	return fmt.Sprintf("a script: %d of %d swipes were mechanical or repeated", w.Scripted, w.Swipes)
}

// Mechanical reports whether a swipe is a jump, ruler-straight, or at one speed
// by the clock or by its steps.
func Mechanical(s stroke.Stroke) bool {
	points := shape(s)
	steps := float64(len(points) - 1)
	var bow, byClock, bySteps float64
	for i, p := range points {
		bow = max(bow, math.Abs(p.across))
		byClock = max(byClock, math.Abs(p.along-p.ms/points[len(points)-1].ms))
		bySteps = max(bySteps, math.Abs(p.along-float64(i)/steps))
	}
	// Many points can be judged through the rounding to pixels; a few must fit exactly.
	straight, steady := 1e-4, 1e-3
	if len(points) >= 7 {
		straight, steady = min(0.8/math.Hypot(s.Chord()), 0.004), 0.02
	}
	fractional := func(p sdk.TouchEvent) bool { return p.X != math.Trunc(p.X) || p.Y != math.Trunc(p.Y) }
	if len(points) >= 5 && !slices.ContainsFunc(s.Points, fractional) {
		straight = min(1/math.Hypot(s.Chord()), 0.008)
	}
	return bow <= straight || min(byClock, bySteps) <= steady
}
