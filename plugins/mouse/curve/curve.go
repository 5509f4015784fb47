// Package curve cuts a stream of mouse events into curves: one move,
// point-and-click or drag, ended by a button or a pause.
package curve

import (
	"math"
	"slices"

	"github.com/tacit-auth/tacit/plugins/sdk"
)

// Point is a position in pixels at a time in milliseconds.
type Point struct {
	T, X, Y float64
}

// To is the distance to q.
func (p Point) To(q Point) float64 {
	dx, dy := q.X-p.X, q.Y-p.Y
	return math.Sqrt(dx*dx + dy*dy)
}

// Towards is the point that lies the given share of the way to q.
func (p Point) Towards(q Point, share float64) Point {
	return Point{p.T + share*(q.T-p.T), p.X + share*(q.X-p.X), p.Y + share*(q.Y-p.Y)}
}

// Kind says what ended a curve.
type Kind uint8

// The kinds of curve.
const (
	Move  Kind = iota // a pause
	Click             // a press; the pointer need not have moved
	Drag              // a release
)

// Curve is one gesture. Its times never step back.
type Curve struct {
	Kind Kind
	// From is where the pointer rested, and since when.
	From Point
	// AfterButton is set when that rest began with a release.
	AfterButton bool
	// Points is the path. Neighbours differ in position.
	Points []Point
	// End is the press of a Click, the release of a Drag or the last point of a Move.
	End    Point
	Button sdk.Button
	// Hold is how long a Click's button stayed down, and 0 when a drag followed
	// or the release was lost.
	Hold float64
	// Slip is how far the pointer moved meanwhile.
	Slip float64
}

// minTravel is the shortest path, in pixels, whose shape is more than rounding.
const minTravel = 12

// Travels reports whether the curve has a path worth measuring.
func (c *Curve) Travels() bool {
	return len(c.Points) >= 3 && c.Points[len(c.Points)-1].T > c.Points[0].T && Length(c.Points) >= minTravel
}

// Clone returns a curve that shares no memory with c.
func (c *Curve) Clone() Curve {
	clone := *c
	clone.Points = slices.Clone(c.Points)
	return clone
}

// Length is the length of a path.
func Length(path []Point) float64 {
	var length float64
	for i := 1; i < len(path); i++ {
		length += path[i-1].To(path[i])
	}
	return length
}

// Resample appends to dst the positions along a path at every step from its
// start, and its last point. Of points with one timestamp, the last counts.
func Resample(dst, path []Point, step float64) []Point {
	first, last := path[0], path[len(path)-1]
	dst = append(dst, first)
	from, next := first, 1
	for k := 1.0; first.T+k*step < last.T; k++ {
		t := first.T + k*step
		for path[next].T <= t {
			from = path[next]
			next++
		}
		for next+1 < len(path) && path[next+1].T == path[next].T {
			next++
		}
		dst = append(dst, from.Towards(path[next], (t-from.T)/(path[next].T-from.T)))
	}
	return append(dst, last)
}

// All returns the curves of a whole recording.
func All(events []sdk.MouseEvent) []Curve {
	var curves []Curve
	keep := func(c *Curve) { curves = append(curves, c.Clone()) }
	var cutter Cutter
	cutter.Feed(events, keep)
	cutter.Flush(keep)
	return curves
}
